package agent

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness"
	"github.com/nodediag/nodediag/test/harness/journaltest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// counting makes every test line part of one finding, whose count is then the
// number of lines that reached diagnosis.
const counting = `problems: [{name: Counted, severity: warning, title: Lines, ends_after: 1h}]
signatures: [{name: counted, problem: Counted, literals: [a line to be counted], examples: [a line to be counted]}]
`

// write sends lines as fast as journald takes them until stop is called, which returns how many there were.
func write(t *testing.T, journald *journaltest.Journald, line func(int64) string) (stop func() int) {
	ctx, cancel := context.WithCancel(context.Background())
	var (
		sent    atomic.Int64
		writing sync.WaitGroup
	)
	writing.Go(func() {
		for ctx.Err() == nil {
			if err := journald.Send(line(sent.Add(1))); err != nil {
				t.Error(err)
				return
			}
		}
	})
	stop = func() int { cancel(); writing.Wait(); return int(sent.Load()) }
	t.Cleanup(func() { stop() })
	return stop
}

func TestAHundredKillsLoseNoLineAndRepeatNone(t *testing.T) {
	const kills = 100
	journald := journaltest.Start(t, journaltest.Options{Settings: []string{"SystemMaxFileSize=16M", "SystemMaxFiles=1000", "SystemMaxUse=4G"}})
	n := newNode(t, journald.Root)
	n.configure(counting)
	stop := write(t, journald, func(i int64) string { return fmt.Sprint("a line to be counted: ", i) })

	a := n.start()
	since := a.await("Counted").Since
	random := rand.New(rand.NewPCG(1, 1))
	for kill := range kills {
		// The first save follows the start at once, so these moments fall before,
		// in and after a write. Some runs also see a later one.
		longest := 150 * time.Millisecond
		if kill%20 == 0 {
			longest = 3 * time.Second
		}
		time.Sleep(time.Duration(random.Int64N(int64(longest))))
		a.Stop(syscall.SIGKILL)
		if a = n.start(); strings.Contains(a.Log(), "empty history") {
			t.Fatalf("after kill %d the state did not open", kill+1)
		}
	}
	sent := stop()
	journald.Sync()
	var counted model.Finding
	testenv.Eventually(t, "the last line", func() bool {
		counted, _ = a.finding("Counted")
		return counted.Count >= sent
	})
	a.Stop(syscall.SIGTERM)
	if counted = n.start().await("Counted"); counted.Count != sent || !counted.Since.Equal(since) {
		t.Errorf("%d lines since %s were counted as %d since %s", sent, since, counted.Count, counted.Since)
	}
	t.Logf("%d kills, %d lines", kills, sent)
}

func TestKillsUnderVacuumingAccountForEveryLine(t *testing.T) {
	const kills = 100
	journald := journaltest.Start(t, journaltest.Options{Settings: []string{"SystemMaxFileSize=1M", "SystemMaxFiles=2"}})
	n := newNode(t, journald.Root)
	n.configure(counting)
	a := n.start()
	must(t, journald.Send("a line to be counted"))
	a.await("Counted")
	a.Stop(syscall.SIGTERM)
	stop := write(t, journald, func(i int64) string { return fmt.Sprint("a line to be counted: ", i) })
	random := rand.New(rand.NewPCG(2, 2))
	for kill := range kills {
		a = n.start()
		time.Sleep(time.Duration(random.Int64N(int64(150 * time.Millisecond))))
		if a.Stop(syscall.SIGKILL); kill%10 == 0 {
			journald.Rotate()
			journald.Rotate()
		}
	}
	sent := 2 + stop()
	must(t, journald.Send("a line to be counted, the last"))
	journald.Sync()
	a = n.start()
	var seen, gaps int
	testenv.Eventually(t, "the last line", func() bool {
		seen, gaps = a.await("Counted").Count, int(a.metric(`nodediag_source_dropped_total{reason="gap",source="journal"}`))
		return seen+gaps >= sent
	})
	// journald's notices of its own rotations can be lost with the rest.
	if extra := seen + gaps - sent; gaps == 0 || seen > sent || extra > sent/50+kills {
		t.Errorf("%d lines were sent, %d seen and %d counted as gaps", sent, seen, gaps)
	}
	t.Logf("%d kills: %d lines, %d seen, %d gaps", kills, sent, seen, gaps)
}

func TestAFloodOfDifferentLinesCrowdsOutNothing(t *testing.T) {
	const lines, probes = `nodediag_source_lines_total{source="journal"}`, `nodediag_probes_total{probe="loopback"}`
	journald := journaltest.Start(t, journaltest.Options{})
	n := newNode(t, journald.Root)
	a := n.start()
	write(t, journald, func(i int64) string {
		return fmt.Sprintf(`E0301 10:00:00.000000 1 pod_workers.go:1] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"c%[1]d\" `+
			`with CrashLoopBackOff: \"back-off 5m0s restarting failed container=c%[1]d pod=web-%[1]d_shop(0b9e7c1a-52d4-4f6e-8a3b-%012[1]d)\"" pod="shop/web-%[1]d"`, i)
	})
	var findings, series [2]int
	for round, target := range []float64{5_000, 50_000} {
		testenv.Eventually(t, "the flood", func() bool {
			time.Sleep(100 * time.Millisecond) // leaves journald some CPU
			return a.metric(lines) >= target
		})
		scrape, err := a.Get("/metrics")
		must(t, err)
		findings[round], series[round] = len(a.report().Findings), int(harness.Sum(scrape, "nodediag_finding_info"))
	}
	if findings[0] == 0 || findings[1] != findings[0] || series[1] > 50 {
		t.Errorf("findings grew from %d to %d, with %d series", findings[0], findings[1], series[1])
	}
	before := a.metric(probes)
	n.addStray()
	a.await("StaticPodStrayFile")
	if a.metric(`nodediag_findings_active{problem="StaticPodStrayFile"}`) != 1 {
		t.Error("the stray is not in the metrics")
	}
	testenv.Eventually(t, "further probes", func() bool { return a.metric(probes) > before })
}
