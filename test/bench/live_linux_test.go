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
	// The DaemonSet's memory limit, and the most series of nodediag_finding_info.
	memoryCapMiB, seriesCap = 128, 50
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
	const containers = 10 * usualContainers
	var small, large idleUsage
	b.Run("large", func(b *testing.B) {
		large = watchIdle(b, containers, *window)
		results.judge(fmt.Sprintf("Idle CPU with %d containers and %s processes", containers, grouped(containers*processesPerContainer)),
			fmt.Sprintf("%.1f millicores", large.millicores), "10 millicores", large.millicores <= 10)
		results.judge("Highest RSS meanwhile", fmt.Sprintf("%.1f MiB, %.1f of them anonymous", large.highestMiB, large.anonymousMiB),
			"32 MiB", large.highestMiB <= 32)
	})
	b.Run("small", func(b *testing.B) { small = watchIdle(b, usualContainers, *window/2) })
	if small.millicores > 0 && large.millicores > 0 {
		growth := large.millicores / small.millicores
		results.judge(fmt.Sprintf("From %d to %s processes", usualContainers*processesPerContainer, grouped(containers*processesPerContainer)),
			fmt.Sprintf("%.1f times the CPU", growth), "10 times", growth <= 10)
	}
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
	results.judge("Journal write to metric", fmt.Sprintf("Median %d ms, longest %d ms", median.Milliseconds(), delays[samples-1].Milliseconds()),
		"Median under 300 ms", median < 300*time.Millisecond)
}

// BenchmarkTenfold compares two whole lives of the agent, from its start through
// a fixed number of scrapes.
func BenchmarkTenfold(b *testing.B) {
	const linesPerLog = 99
	for _, load := range []struct {
		name  string
		count int
		// add puts the load on the node, and returns a metric that shows it was taken in.
		add func(n *node, count int) (metric string, value int)
	}{
		{"manifests", 50, func(n *node, count int) (string, int) {
			flags := strings.Fields(strings.Repeat(" --feature=enabled", 30))
			for i := range count {
				n.staticLogs = append(n.staticLogs, n.addStaticPod(append([]string{fmt.Sprint("service-", i)}, flags...)...))
			}
			return `nodediag_source_up{source="staticpod"}`, 1
		}},
		{"pod logs", 50, func(n *node, count int) (string, int) {
			var content strings.Builder
			for line := range nodeLog(linesPerLog, time.Now()) {
				content.WriteString(criLine(line))
			}
			for i := range count {
				p := podNumber(usualContainers + i)
				p.namespace = "followed"
				n.addPodLog(p, content.String())
			}
			return `nodediag_source_lines_total{source="podlog"}`, count * linesPerLog
		}},
		{"findings", 100, func(n *node, count int) (string, int) {
			line := crashLoop()
			for i := range count {
				must(n.b, n.journald.Send(line(i)))
			}
			n.journald.Sync()
			return crashLoops, 1
		}},
	} {
		var costs []usage
		var series int
		for _, count := range []int{load.count, 10 * load.count} {
			b.Run(fmt.Sprint(count, " ", load.name), func(b *testing.B) {
				n := newLiveNode(b, usualContainers)
				metric, value := load.add(n, count)
				a := n.start()
				for range int(window.Seconds()) / 6 {
					time.Sleep(time.Second)
					series = max(series, a.metric("nodediag_finding_info"))
				}
				a.await(metric, value, time.Second)
				a.findings()
				costs = append(costs, a.stop())
			})
		}
		if len(costs) == 2 {
			growth, peak := ratio(costs[1].cpu, costs[0].cpu), costs[1].peakMiB
			results.judge(fmt.Sprintf("From %d to %s %s", load.count, grouped(10*load.count), load.name),
				fmt.Sprintf("%.1f times the CPU (%.2f s), peak RSS %.0f MiB, %d finding series", growth, costs[1].cpu.Seconds(), peak, series),
				fmt.Sprintf("10 times, %d MiB, %d", memoryCapMiB, seriesCap), growth <= 10 && peak <= memoryCapMiB && series <= seriesCap)
		}
	}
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
	var highest [3]float64
	var slowest time.Duration
	for third := range highest {
		for time.Since(began) < *window/6*time.Duration(third+1) {
			time.Sleep(250 * time.Millisecond)
			asked := time.Now()
			a.scrape()
			slowest, highest[third] = max(slowest, time.Since(asked)), max(highest[third], a.memoryMiB("VmRSS"))
		}
	}
	read, probed, due := a.metric(journalLines), a.metric(probes)-probesBefore, int(time.Since(began)/probeInterval)
	manifest, err := os.ReadFile(n.Path(strings.TrimSuffix(stray, ".bak")))
	must(b, err)
	written := time.Now()
	must(b, n.Write(stray, manifest))
	a.await(`nodediag_findings_active{problem="StaticPodStrayFile"}`, 1, 0)
	noticed := time.Since(written)

	results.judge("A flood of "+grouped(read)+" differing problem lines: RSS by thirds", fmt.Sprintf("%.1f, %.1f and %.1f MiB", highest[0], highest[1], highest[2]),
		"The last within 10% of the one before", highest[2] <= 1.1*highest[1])
	results.judge("Slowest scrape meanwhile", fmt.Sprintf("%d ms", slowest.Milliseconds()), "1 s", slowest <= time.Second)
	results.judge("API server probes meanwhile", fmt.Sprintf("%d, with %d due", probed, due), "At most one fewer", probed >= due-1)
	results.judge("A stray manifest meanwhile", fmt.Sprintf("Reported in %.1f s", noticed.Seconds()), "3 s", noticed <= 3*time.Second)
}
