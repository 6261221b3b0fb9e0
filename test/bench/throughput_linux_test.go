package bench

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/journaltest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func BenchmarkBacklog(b *testing.B) {
	const speedBudget = 5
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
	results.judge("Speed against that pipe", fmt.Sprintf("%.1f times", faster), fmt.Sprint(speedBudget, " times"), faster >= speedBudget)
	judgeMemory("on the backlog", ours.peakMiB)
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
	count, path := 5**entries, filepath.Join(b.TempDir(), "journal.log")
	size := writeText(b, path, nodeLog(count, time.Now()))
	cost := inTurns(func() usage {
		output, cost := execute(b, *binary, "analyze", "--output=json", path)
		var r model.Report
		must(b, json.Unmarshal([]byte(output), &r))
		if len(r.Findings) == 0 || r.Input.Lines != int64(count) {
			b.Fatalf("%d findings in %d of %d lines", len(r.Findings), r.Input.Lines, count)
		}
		return cost
	})[0]
	results.note(fmt.Sprintf("`analyze` on %s lines of text, %s MB", grouped(count), grouped(size/1e6)), cost.rate(count))
	judgeMemory("of that `analyze`", cost.peakMiB)
}
