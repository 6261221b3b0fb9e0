package signature

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const refusal = `E0304 10:00:01.000000     912 reflector.go:205] "Failed to watch" err="failed to list *v1.Service: ` +
	`Get \"https://localhost:6443/api/v1/services?limit=500&resourceVersion=0\": dial tcp 127.0.0.1:6443: connect: connection refused"`

func describeAll(m *Matcher, writer model.Component, text string) string {
	var all []string
	for _, o := range match(m, writer, text) {
		all = append(all, describe(o))
	}
	return strings.Join(all, "\n")
}

func readLines(t testing.TB, path string) [][]byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Split(bytes.TrimSpace(data), []byte("\n"))
}

// An unknown writer is the hardest test: every signature reads the line.
func TestHarmlessLinesMeanNothing(t *testing.T) {
	matcher := compile(t, builtinSignatures()...)
	for _, text := range slices.Concat(readLines(t, "testdata/everyday.log"), readLines(t, "testdata/lookalikes.log")) {
		if got := describeAll(matcher, "", string(text)); got != "" {
			t.Errorf("%s\ngives %s", text, got)
		}
	}
}

func TestMatchingNothingAllocatesNothing(t *testing.T) {
	matcher := compile(t, builtinSignatures()...)
	for _, text := range slices.Concat(readLines(t, "testdata/everyday.log"), readLines(t, "testdata/lookalikes.log")) {
		line := &model.Line{Text: text}
		// The least of several tries, since a sync.Pool may drop its buffers at any time.
		least := 1.0
		for try := 0; try < 50 && least > 0; try++ {
			least = testing.AllocsPerRun(1, func() { matcher.Match(line, func(model.Observation) {}) })
		}
		if least > 0 {
			t.Errorf("%v allocations for %s", least, text)
		}
	}
}

// One short literal, in a pack or among the exit marks, would have every line scanned twice.
func TestBuiltinLiteralsNeedOneScan(t *testing.T) {
	for _, index := range compile(t, builtinSignatures()...).prefilter.indexes {
		for _, a := range index.anchors {
			if len(a.literal) < shortestFastLiteral {
				t.Fatalf("%q is under %d bytes", a.literal, shortestFastLiteral)
			}
		}
	}
}

func TestSymptomSaysWhereItCameFrom(t *testing.T) {
	etcd := model.Container{Namespace: "kube-system", Pod: "etcd-n1", Name: "etcd"}
	line := &model.Line{
		Stamp: model.Stamp{Time: testTime, Node: "n1"}, Writer: model.Etcd, Container: etcd,
		Source: "/var/log/pods/etcd/0.log", Number: 7, Text: []byte("flag provided but not defined: -wal-dri"),
	}
	var got []model.Observation
	compile(t, builtinSignatures()...).Match(line, func(o model.Observation) { got = append(got, o) })
	if len(got) != 3 {
		t.Fatalf("got %+v, want a symptom, a reason and a crash", got)
	}
	symptom, _ := got[0].(model.Symptom)
	crash, _ := got[2].(model.Event)
	evidence := symptom.Evidence[0]
	if symptom.Time != line.Time || symptom.Node != line.Node || symptom.Container != etcd || symptom.Flag != "wal-dri" ||
		evidence.Source != line.Source || evidence.Line != 7 || evidence.Text != string(line.Text) || evidence.Time != testTime {
		t.Errorf("symptom: %+v", symptom)
	}
	if crash.Time != line.Time || crash.Node != line.Node || crash.Container != etcd || crash.Component != model.Etcd || crash.Evidence != evidence {
		t.Errorf("crash: %+v", crash)
	}
}

func TestLongLineIsReadWholeAndKeptShort(t *testing.T) {
	text := strings.Replace(refusal, "Failed to watch", strings.Repeat("é", 1<<20), 1)
	all := match(compile(t, builtinSignatures()...), model.Kubelet, text)
	if len(all) != 1 {
		t.Fatalf("got %d observations, want 1", len(all))
	}
	symptom, _ := all[0].(model.Symptom)
	kept := symptom.Evidence[0].Text
	if len(kept) > evidenceLimit || !utf8.ValidString(kept) || !strings.HasPrefix(kept, "E0304") {
		t.Errorf("kept %d bytes: %.80s", len(kept), kept)
	}
}

func TestNextWalksABuffer(t *testing.T) {
	matcher := compile(t, builtinSignatures()...)
	quiet := string(bytes.Join(readLines(t, "testdata/everyday.log"), []byte("\n"))) + "\n"
	buffer := []byte(quiet + "Mar 04 10:00:01 n1 kubelet[912]: " + refusal + "\n" + quiet)
	at := matcher.Next(buffer)
	if at < len(quiet) || at >= len(buffer)-len(quiet) {
		t.Fatalf("Next = %d, want within %d to %d", at, len(quiet), len(buffer)-len(quiet))
	}
	if at := matcher.Next(buffer[len(buffer)-len(quiet):]); at != -1 {
		t.Errorf("Next = %d in everyday lines", at)
	}
}

func TestMatcherIsSafeForConcurrentUse(t *testing.T) {
	signatures := builtinSignatures()
	alone, shared := compile(t, signatures...), compile(t, signatures...)
	want := map[string]string{}
	for _, s := range signatures {
		for _, example := range s.Examples {
			want[example] = describeAll(alone, "", example)
		}
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for example, observations := range want {
				if got := describeAll(shared, "", example); got != observations {
					t.Errorf("%s:\n got %s\nwant %s", example, got, observations)
				}
			}
		})
	}
	group.Wait()
}

func FuzzMatch(f *testing.F) {
	signatures := builtinSignatures()
	matcher := compile(f, signatures...)
	for _, s := range signatures {
		f.Add(s.Examples[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, o := range match(matcher, "", text) {
			symptom, ok := o.(model.Symptom)
			if !ok {
				continue
			}
			shown := symptom.Subject + symptom.Summary
			if symptom.Summary == "" || safetext.Line(shown) != safetext.Full(shown) || len(symptom.Evidence[0].Text) > evidenceLimit {
				t.Errorf("unfit to show: %+v", symptom)
			}
		}
	})
}

func FuzzSignatureForm(f *testing.F) {
	f.Add(`(?P<a>\w+)`, "a is not b", "x {a|log.cause}[ y {field.z}]")
	problems := builtinCatalog()
	f.Fuzz(func(t *testing.T, pattern, when, summary string) {
		s := Signature{
			Name: "x", Problem: "DiskFull", Literals: []string{"refused"},
			Pattern: pattern, When: []string{when}, Summary: summary,
		}
		if matcher, err := Compile([]Signature{s}, problems); err == nil && len(match(matcher, "", refusal)) > 1 {
			t.Error("one signature gave several symptoms")
		}
	})
}

// tenfold adds nine variants of each signature, with literals of their own.
func tenfold(signatures []Signature) []Signature {
	all := slices.Clone(signatures)
	for shift := 1; shift < 10; shift++ {
		for _, s := range signatures {
			s.Name, s.Literals = fmt.Sprint(s.Name, shift), slices.Clone(s.Literals)
			for i, literal := range s.Literals {
				s.Literals[i] = strings.Map(func(r rune) rune {
					if 'a' <= r && r <= 'z' {
						return 'a' + (r-'a'+rune(shift))%26
					}
					return r
				}, literal)
			}
			all = append(all, s)
		}
	}
	return all
}

// variedLines repeats the everyday lines with other digits each time, so that
// the processor cannot learn them.
func variedLines(b *testing.B) (lines [][]byte, size int64) {
	b.Helper()
	everyday := readLines(b, "testdata/everyday.log")
	state := uint32(1)
	for range 200 {
		for _, line := range everyday {
			line = bytes.Clone(line)
			for i, c := range line {
				if state = state*1664525 + 1013904223; isDigit(c) {
					line[i] = '0' + byte(state>>24)%10
				}
			}
			lines, size = append(lines, line), size+int64(len(line))
		}
	}
	return lines, size
}

func BenchmarkLineThatMatchesNothing(b *testing.B) {
	lines, size := variedLines(b)
	short := Signature{Name: "short", Problem: "DiskFull", Literals: []string{"ENOSPC"}}
	for _, c := range []struct {
		name       string
		signatures []Signature
	}{{"builtin", builtinSignatures()}, {"tenfold", tenfold(builtinSignatures())}, {"short-literal", append(builtinSignatures(), short)}} {
		matcher := compile(b, c.signatures...)
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(size / int64(len(lines)))
			b.ReportAllocs()
			line := &model.Line{Writer: model.Kubelet}
			for i := 0; b.Loop(); i++ {
				if i == len(lines) {
					i = 0
				}
				line.Text = lines[i]
				matcher.Match(line, func(model.Observation) {})
			}
		})
	}
}

func BenchmarkNext(b *testing.B) {
	lines, _ := variedLines(b)
	buffer := bytes.Join(lines, []byte("\n"))
	matcher := compile(b, builtinSignatures()...)
	b.SetBytes(int64(len(buffer)))
	for b.Loop() {
		if matcher.Next(buffer) >= 0 {
			b.Fatal("a hit in everyday lines")
		}
	}
}

func BenchmarkLineThatMatches(b *testing.B) {
	signatures := builtinSignatures()
	matcher := compile(b, signatures...)
	run := func(name string, lines ...*model.Line) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				matcher.Match(lines[i%len(lines)], func(model.Observation) {})
			}
		})
	}
	run("refusal", &model.Line{Writer: model.Kubelet, Text: []byte(refusal)})
	var all []*model.Line
	for _, s := range signatures {
		for _, example := range s.Examples {
			all = append(all, s.lineOf(example))
		}
		switch s.Name {
		case "container-backs-off-long", "exec-exceeds-its-timeout", "etcd-request-slow", "pleg-stale", "pleg-names-container":
			run(s.Name, s.lineOf(s.Examples[0]))
		}
	}
	run("every-example", all...)
}

func BenchmarkLoadBuiltin(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		compile(b, builtinSignatures()...)
	}
}
