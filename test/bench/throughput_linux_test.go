package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/internal/rules/signature"
	"github.com/nodediag/nodediag/test/harness/journaltest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func BenchmarkBacklog(b *testing.B) {
	n := newNode(b, shortTempDir(b), usualContainers)
	journal := n.Path(journaltest.PersistentDir)
	journaltest.Write(b, filepath.Join(journal, "system.journal"), func(yield func(journaltest.Entry) bool) {
		for line := range nodeLog(*entries, time.Now()) {
			if !yield(journaltest.Service(line.at, line.program, line.message)) {
				return
			}
		}
	})
	costs := inTurns(func() usage {
		a := n.start()
		a.await(journalLines, *entries, 250*time.Millisecond)
		if len(a.findings()) == 0 {
			b.Fatal("the backlog gave no finding")
		}
		return a.stop()
	}, func() usage {
		return countProblems(b, "sh", "-c", `"$1" --directory "$2" -o cat | grep -c -E -f "$3"`, "sh", testenv.Tool(b, "journalctl"), journal, patternsFile)
	})
	ours, theirs := costs[0], costs[1]
	results.note("Journal backlog of "+grouped(*entries)+" entries, to findings", ours.rate(*entries))
	results.note("`journalctl -o cat \\| grep -E`", theirs.rate(*entries))
	faster := ratio(theirs.cpu, ours.cpu)
	results.judge("Speed against that pipe", fmt.Sprintf("%.1f times", faster), "6 times", faster >= 6)
	results.judge("Peak RSS on the backlog", fmt.Sprintf("%.1f MiB", ours.peakMiB), "48 MiB", ours.peakMiB <= 48)
	if *npd != "" {
		peer := runProblemDetector(b, journal)
		results.note("node-problem-detector", fmt.Sprintf("%s, peak RSS %.0f MiB", peer.rate(*entries), peer.peakMiB))
		results.note("Speed against node-problem-detector", fmt.Sprintf("%.0f times", ratio(peer.cpu, ours.cpu)))
	}
}

// countProblems runs a peer, which must print the number of problem lines.
func countProblems(b *testing.B, program string, arguments ...string) usage {
	output, cost := execute(b, program, arguments...)
	if want := strconv.Itoa(*entries / problemEvery); strings.TrimSpace(output) != want {
		b.Fatalf("%s found %q lines, not %s", program, output, want)
	}
	return cost
}

func BenchmarkAnalyze(b *testing.B) {
	const longer, linearWithin = 5, 1.25
	path, longPath := filepath.Join(b.TempDir(), "journal.log"), filepath.Join(b.TempDir(), "journal.log")
	analyze := func(path string, count int) usage {
		output, cost := execute(b, *binary, "analyze", "--output=json", path)
		var r model.Report
		must(b, json.Unmarshal([]byte(output), &r))
		if len(r.Findings) == 0 || r.Input.Lines != int64(count) {
			b.Fatalf("%d findings in %d of %d lines", len(r.Findings), r.Input.Lines, count)
		}
		return cost
	}
	size := writeText(b, path, nodeLog(*entries, time.Now()))
	longSize := writeText(b, longPath, nodeLog(*entries*longer, time.Now()))
	costs := inTurns(
		func() usage { return analyze(path, *entries) },
		func() usage {
			return countProblems(b, testenv.Tool(b, "rg"), "--no-config", "-c", "-f", patternsFile, path)
		},
		func() usage { return analyze(longPath, *entries*longer) },
	)
	ours, theirs, large := costs[0], costs[1], costs[2]
	results.note(fmt.Sprintf("`analyze` on the same lines as text, %d MB", size/1e6), ours.rate(*entries))
	results.note("ripgrep", theirs.rate(*entries))
	speed := ratio(theirs.cpu, ours.cpu)
	results.judge("Speed against ripgrep", fmt.Sprintf("%.2f times", speed), "0.5 times", speed >= 0.5)

	growth := ratio(large.cpu, ours.cpu)
	results.judge(fmt.Sprintf("`analyze` on %d times the lines, %s MB", longer, grouped(longSize/1e6)),
		fmt.Sprintf("%.1f times the CPU, peak RSS %.0f MiB", growth, large.peakMiB),
		fmt.Sprintf("%g times, 200 MiB", longer*linearWithin), growth <= longer*linearWithin && large.peakMiB <= 200)
}

func BenchmarkLineThatMatchesNothing(b *testing.B) {
	builtin := signature.Builtin()
	usual, err := signature.Compile(builtin, catalog.Builtin())
	must(b, err)
	larger, err := signature.Compile(tenfold(builtin), catalog.Builtin())
	must(b, err)
	var unmatched []model.Line
	for line := range nodeLog(20_000, time.Now()) {
		candidate, matched := model.Line{Writer: model.WriterOf(line.program), Text: []byte(line.message)}, false
		if larger.Match(&candidate, func(model.Observation) { matched = true }); !matched {
			unmatched = append(unmatched, candidate)
		}
	}
	// Each batch is copied first, as a reader's is. Waiting for memory would be most
	// of the cost otherwise, and hide what more signatures add.
	const batchLines = 500
	batch, texts := make([]model.Line, 0, batchLines), make([]byte, 0, 1<<20)
	pass := func(matcher *signature.Matcher) (spent time.Duration) {
		for lines := range slices.Chunk(unmatched, batchLines) {
			batch, texts = append(batch[:0], lines...), texts[:0]
			for i := range batch {
				texts = append(texts, batch[i].Text...)
				batch[i].Text = texts[len(texts)-len(batch[i].Text):]
			}
			before := cpuSoFar(b, 0)
			for i := range batch {
				matcher.Match(&batch[i], func(model.Observation) {})
			}
			spent += cpuSoFar(b, 0) - before
		}
		return spent
	}
	// Taking turns gives both the same share of whatever else the machine does.
	const rounds = 100
	var spent [2]time.Duration
	runtime.GC()
	for range rounds {
		spent[0] += pass(usual)
		spent[1] += pass(larger)
	}
	allocations := testing.AllocsPerRun(5, func() { pass(usual) }) / float64(len(unmatched))
	results.judge(fmt.Sprintf("A line that matches none of %d signatures", len(builtin)),
		fmt.Sprintf("%d ns, %.2g allocations", spent[0].Nanoseconds()/int64(rounds*len(unmatched)), allocations), "No allocation", allocations == 0)
	growth := ratio(spent[1], spent[0])
	results.judge("With ten times the signatures", fmt.Sprintf("%.2f times the cost", growth), "Under 1.5 times", growth < 1.5)
}

// tenfold adds signatures whose literals are new phrases in the words of the
// real ones, and so resemble what logs hold as much as those do.
func tenfold(builtin []signature.Signature) []signature.Signature {
	var words []string
	for _, s := range builtin {
		words = append(words, strings.Fields(strings.Join(s.Literals, " "))...)
	}
	all, random := slices.Clone(builtin), rand.New(rand.NewPCG(1, 1))
	word := func() string { return words[random.IntN(len(words))] }
	for i := range 9 * len(builtin) {
		s := builtin[i%len(builtin)]
		s.Name, s.Literals = fmt.Sprint(s.Name, "-", i), slices.Clone(s.Literals)
		for j, literal := range s.Literals {
			phrase := word() + " " + word()
			for len(phrase) < len(literal) {
				phrase += " " + word()
			}
			s.Literals[j] = phrase
		}
		all = append(all, s)
	}
	return all
}
