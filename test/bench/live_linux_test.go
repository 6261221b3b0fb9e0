package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness"
)

const (
	// warmUp outlasts the scans in which the agent treats every process as new.
	warmUp         = 8 * time.Second
	scrapeInterval = 15
	// memoryBudgetMiB is the DaemonSet's memory limit.
	memoryBudgetMiB = 128
)

type idleUsage struct{ millicores, highestMiB, anonymousMiB float64 }

// watchIdle keeps a node's logs and PIDs ticking over, and scrapes it as Prometheus would.
func watchIdle(b *testing.B, containers int, period time.Duration) (idle idleUsage) {
	n := newLiveNode(b, containers)
	a := n.start()
	time.Sleep(warmUp)
	began, before, second := time.Now(), cpuSoFar(b, a.Process.Pid), 0
	for line := range nodeLog(problemEvery*(1+int(period.Seconds())), began) {
		if time.Since(began) >= period {
			break
		} else if line.problem {
			continue
		}
		must(b, n.journald.Send(line.message))
		line.at = time.Now().UTC()
		log, err := os.OpenFile(n.Path(n.staticLogs[second%len(n.staticLogs)]), os.O_WRONLY|os.O_APPEND, 0)
		must(b, err)
		_, _ = log.WriteString(criLine(line))
		must(b, log.Close())
		// A real node never stops giving out PIDs, and the agent looks at each new one.
		must(b, exec.Command("sh", "-c", "for i in 1 2 3 4 5 6 7 8 9; do (:); done").Run())
		if second%scrapeInterval == 0 {
			a.scrape()
		}
		second++
		time.Sleep(time.Second)
		idle.highestMiB, idle.anonymousMiB = max(idle.highestMiB, a.memoryMiB("VmRSS")), max(idle.anonymousMiB, a.memoryMiB("RssAnon"))
	}
	idle.millicores = 1000 * ratio(cpuSoFar(b, a.Process.Pid)-before, time.Since(began))
	if findings, failures := a.findings(), a.metric("nodediag_probe_failures_total"); len(findings) > 0 || failures > 0 {
		b.Fatalf("the node is not healthy: %d probes failed; %+v", failures, findings)
	}
	return idle
}

func BenchmarkIdle(b *testing.B) {
	const millicoresBudget, idleBudgetMiB = 10, 48
	for _, containers := range []int{usualContainers, 10 * usualContainers} {
		b.Run(fmt.Sprint(containers), func(b *testing.B) {
			idle, with := watchIdle(b, containers, *window), fmt.Sprintf(" with %d containers", containers)
			results.judge("Idle CPU"+with, fmt.Sprintf("%.1f millicores", idle.millicores), fmt.Sprint(millicoresBudget, " millicores"), idle.millicores <= millicoresBudget)
			results.judge("Idle RSS"+with, fmt.Sprintf("%.1f MiB, %.1f of them anonymous", idle.highestMiB, idle.anonymousMiB), fmt.Sprint(idleBudgetMiB, " MiB"), idle.highestMiB <= idleBudgetMiB)
		})
	}
}

// judgeMemory adds a row for the peak RSS under some load.
func judgeMemory(load string, peakMiB float64) {
	results.judge("Peak RSS "+load, fmt.Sprintf("%.0f MiB", peakMiB), fmt.Sprint("Under ", memoryBudgetMiB, " MiB"), peakMiB < memoryBudgetMiB)
}

func BenchmarkWriteToMetric(b *testing.B) {
	const samples = 31
	n := newLiveNode(b, usualContainers)
	a, line, random := n.start(), crashLoop(), rand.New(rand.NewPCG(1, 1))
	a.findings()
	var delays []time.Duration
	for i := range samples {
		// Writes must not fall in step with the agent's looks at the journal.
		time.Sleep(time.Duration(random.Int64N(int64(500 * time.Millisecond))))
		written := time.Now()
		must(b, n.journald.Send(line(i)))
		a.await(crashLoops, i+1, 0)
		delays = append(delays, time.Since(written))
	}
	slices.Sort(delays)
	median := delays[samples/2]
	results.note("Journal write to metric", fmt.Sprintf("Median %d ms, longest %d ms", median.Milliseconds(), delays[samples-1].Milliseconds()))
}

func BenchmarkFlood(b *testing.B) {
	const (
		probes, probeInterval = `nodediag_probes_total{probe="apiserver"}`, 2 * time.Second
		stray                 = harness.ManifestDir + "/etcd.yaml.bak"
	)
	n := newLiveNode(b, usualContainers)
	a := n.start()
	a.findings()
	ctx, stop := context.WithCancel(b.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for i, line := 0, crashLoop(); ctx.Err() == nil; i++ {
			if err := n.journald.Send(line(i)); err != nil {
				b.Error(err)
				return
			}
		}
	})

	began, probesBefore := time.Now(), a.metric(probes)
	var slowest time.Duration
	for time.Since(began) < *window/2 {
		time.Sleep(250 * time.Millisecond)
		asked := time.Now()
		a.scrape()
		slowest = max(slowest, time.Since(asked))
	}
	read, probed, due := a.metric(journalLines), a.metric(probes)-probesBefore, int(time.Since(began)/probeInterval)
	manifest, err := os.ReadFile(n.Path(strings.TrimSuffix(stray, ".bak")))
	must(b, err)
	written := time.Now()
	must(b, n.Write(stray, manifest))
	a.await(`nodediag_findings_active{problem="StaticPodStrayFile"}`, 1, 0)
	noticed := time.Since(written)

	judgeMemory("in a flood of "+grouped(read)+" problem lines", a.memoryMiB("VmHWM"))
	results.note("Slowest scrape in that flood", fmt.Sprintf("%d ms", slowest.Milliseconds()))
	results.note("API server probes in that flood", fmt.Sprintf("%d, with %d due", probed, due))
	results.note("A stray manifest in that flood", fmt.Sprintf("Reported in %.1f s", noticed.Seconds()))
}
