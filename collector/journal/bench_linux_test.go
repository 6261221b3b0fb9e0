package journal

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/journaltest"
)

func writeBacklog(t testing.TB, count int) Config {
	root, start := t.TempDir(), time.Now()
	journaltest.Write(t, filepath.Join(root, journaltest.PersistentDir, "system.journal"), func(yield func(journaltest.Entry) bool) {
		for i := range count {
			unit := "kubelet"
			if i%10 == 0 {
				unit = fmt.Sprint("application", i/10%20)
			}
			if !yield(journaltest.Service(start.Add(time.Duration(i)*time.Microsecond), unit, fmt.Sprintf("%200d", i))) {
				return
			}
		}
	})
	return Config{Root: hostfs.Root(root)}
}

func allocationsToRead(t *testing.T, count int) float64 {
	config, lines := writeBacklog(t, count), 0
	allocations := testing.AllocsPerRun(5, func() {
		lines = 0
		check(t, Recent(t.Context(), config, func(*model.Line) { lines++ }))
	})
	if want := count * 9 / 10; lines != want {
		t.Fatalf("%d lines, want %d", lines, want)
	}
	return allocations
}

// Two sizes, because opening a journal costs some hundred allocations, and how many varies.
func TestAllocationsDoNotGrowWithEntries(t *testing.T) {
	const few, many = 1_000, 11_000
	base, grown := allocationsToRead(t, few), allocationsToRead(t, many)
	if grown-base > (many-few)/50 {
		t.Errorf("%v allocations for %d entries, and %v for %d", base, few, grown, many)
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkBacklog(b *testing.B) {
	const count = 300_000
	config := writeBacklog(b, count)
	b.ReportAllocs()
	before := cpuTime(b)
	for b.Loop() {
		check(b, Recent(b.Context(), config, func(*model.Line) {}))
	}
	b.ReportMetric(float64(count*b.N)/(cpuTime(b)-before).Seconds(), "entries/cpu-s")
}

// BenchmarkFollow measures the delay from a write to its line, and what it costs
// to wait.
func BenchmarkFollow(b *testing.B) {
	journald := journaltest.Start(b, journaltest.Options{})
	arrived, ended := make(chan struct{}, 1), make(chan error)
	ctx, cancel := context.WithCancel(b.Context())
	go func() {
		ended <- New(Config{Root: hostfs.Root(journald.Root)}).Run(ctx, &linesOnly{emit: func(line *model.Line) {
			if string(line.Text) == "ping" {
				arrived <- struct{}{}
			}
		}})
	}()
	var delays []time.Duration
	start, before := time.Now(), cpuTime(b)
	for b.Loop() {
		// Writes fall all over the interval between polls.
		time.Sleep(time.Second + time.Duration(len(delays))*pollInterval*5/13%pollInterval)
		sent := time.Now()
		check(b, journald.Send("ping"))
		<-arrived
		delays = append(delays, time.Since(sent))
	}
	b.ReportMetric(1000*(cpuTime(b)-before).Seconds()/time.Since(start).Seconds(), "millicores")
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "median-ms")
	cancel()
	check(b, <-ended)
}
