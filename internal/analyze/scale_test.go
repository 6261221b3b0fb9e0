package analyze

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/timeline"
)

// generator writes a journal of three nodes at ten lines a second, without holding it.
type generator struct {
	next, lines, hitEvery int
	pending               []byte
}

func generate(lines, hitEvery int) io.Reader { return &generator{lines: lines, hitEvery: hitEvery} }

func (g *generator) Read(p []byte) (int, error) {
	for ; len(g.pending) < len(p) && g.next < g.lines; g.next++ {
		e := entry{
			at: began.Add(time.Duration(g.next) * 100 * time.Millisecond), host: fmt.Sprint("master-", g.next%3), program: "kubelet",
			text: routine + ` uniqueName="kubernetes.io/projected/3d9d596c-5bbd-4f0e-8a41-0b9e7c1a52d4-kube-api-access-x7k2p" pod="shop/cart-7d9c5b6f4-x7k2p" devicePath=""`,
		}
		if g.next%g.hitEvery == 0 {
			e.text = strings.ReplaceAll(timeout, "master-0", e.host)
		}
		g.pending = append(append(g.pending, short(e)...), '\n')
	}
	if len(g.pending) == 0 {
		return 0, io.EOF
	}
	n := copy(p, g.pending)
	g.pending = g.pending[:copy(g.pending, g.pending[n:])]
	return n, nil
}

// Past the first chunk most lines are never parsed, which must not show.
func TestLongLogKeepsLineNumbersEndsAndBoots(t *testing.T) {
	filler := func(host string, from time.Duration) []entry {
		entries := make([]entry, 3000)
		for i := range entries {
			entries[i] = entry{at: began.Add(from + time.Duration(i)*time.Second), host: host, program: "kubelet", text: routine}
		}
		return entries
	}
	entries := slices.Concat(filler("master-1", 0), filler("master-0", -time.Hour), outage()[:17], filler("master-1", 2*time.Hour))
	split := len(entries) - 1000
	got := analyzeText(t, render(entries[:split], short)+"-- Reboot --\n"+render(entries[split:], short))
	finding := find(t, got, "APIServerTimeout")
	equal(t, "line of the first evidence", finding.Evidence[0].Line, 6005)
	equal(t, "active, since its node's log ends there", finding.Active(), true)
	equal(t, "boots", boots(got), []string{"master-1 12:33:20"})
	equal(t, "lines", got.Input.Lines, int64(len(entries)+1))
	equal(t, "range", []time.Time{got.Input.From, got.Input.To}, []time.Time{began.Add(-time.Hour), entries[len(entries)-1].at})

	hostless := render(filler("", -time.Hour), bare) + "nf_conntrack: table full, dropping packet\n" + render(filler("", 0), bare) + "goroutine 1:\n"
	got = analyzeText(t, hostless)
	equal(t, "inherited time", find(t, got, "ConntrackFull").Since, began.Add(-601*time.Second))
	equal(t, "end", got.Input.To, began.Add(2999*time.Second))
}

func TestFloodIsCountedInFullAndTheSameOnAnyCores(t *testing.T) {
	const lines = timeline.MaxLines * 3 / 4 // Each line shows two problems.
	text, _ := io.ReadAll(generate(lines, 1))
	root := tree{"a.log": string(text), "b.log": "Mar 05 10:10:00 master-1 kernel: nf_conntrack: table full, dropping packet\n"}.write(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	first := run(t, Options{Paths: []string{root}})
	runtime.GOMAXPROCS(8)
	equal(t, "report", run(t, Options{Paths: []string{root}}), first)
	mentions(t, outline(first), "APIServerTimeout on master-0 [127.0.0.1:6443] x5000 from 2024-03-05 10:00:00 to 2024-03-05 10:24:59")
	find(t, first, "ConntrackFull")
}

func BenchmarkRun(b *testing.B) {
	for _, size := range []struct{ lines, hitEvery int }{{100_000, 100}, {1_000_000, 100}, {100_000, 1}} {
		b.Run(fmt.Sprintf("lines=%d/hits=1in%d", size.lines, size.hitEvery), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "journal.log")
			file, err := os.Create(path)
			if err != nil {
				b.Fatal(err)
			}
			defer file.Close()
			written, err := io.Copy(file, generate(size.lines, size.hitEvery))
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(written)
			b.ReportAllocs()
			for b.Loop() {
				run(b, Options{Paths: []string{path}})
			}
			b.ReportMetric(float64(size.lines*b.N)/b.Elapsed().Seconds(), "lines/s")
		})
	}
}
