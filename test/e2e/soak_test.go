//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var soakFlag = flag.Duration("soak", 0, "run TestSoak for this long")

// Stopping the kubelet ends each round because that resets its back-off, which
// would otherwise keep the faults' victims down for minutes.
var soakRotation = []string{
	"mcdorig", "exec-hang", "apiserver-drop", "runtime-freeze", "etcd-split-flag", "loopback-down", "kubelet-stop",
}

// liveHeap is the line of a heap profile that was read right after its collection.
// The metric go_memstats_heap_alloc_bytes would add the megabytes that writing
// the profile takes.
const liveHeap = "# HeapAlloc ="

// A resource may differ by its noise between two quiet moments.
var resources = []struct {
	// prefix begins the line with the figure, in a scrape or a heap profile.
	name, prefix string
	noise        float64
}{
	{"RSS", "process_resident_memory_bytes", 4 << 20},
	{"heap", liveHeap, 1 << 20},
	{"goroutines", "go_goroutines", 2},
	{"descriptors", "process_open_fds", 2},
}

// TestSoak compares the agent after its first round of faults, when all its
// code has run, with the agent after its last.
func TestSoak(t *testing.T) {
	if *soakFlag == 0 {
		t.Skip("run it with `make soak`")
	}
	node := bootControlPlane(t)
	agent := node.deploy()
	node.monitor() // being scraped is part of the load

	var rounds []map[string]float64
	start := time.Now()
	for len(rounds) < 2 || time.Since(start) < *soakFlag {
		for _, fault := range soakRotation {
			root := scenarios[slices.IndexFunc(scenarios, func(s scenario) bool { return s.fault == fault })].root
			agent.awaitChange(node.inject(fault), string(root), leads(root))
			time.Sleep(15 * time.Second) // for its effects
			node.heal(fault)
			agent.awaitQuiet()
		}
		rounds = append(rounds, agent.usage())
		t.Logf("after %d faults in %s:%s", len(rounds)*len(soakRotation), time.Since(start).Round(time.Second), describeUsage(rounds[len(rounds)-1]))
	}

	for _, resource := range resources {
		if first, last := rounds[0][resource.name], rounds[len(rounds)-1][resource.name]; last > first+resource.noise {
			t.Errorf("%s grew from %.0f to %.0f", resource.name, first, last)
		}
	}
	await(t, "the end of every finding", func() bool { return len(agent.report().Findings) == 0 })
	agent.checkNeverRestarted()
}

// usage is the least of each resource over several samples, which leaves out
// garbage and the probes that happen to be in flight.
func (a *agent) usage() map[string]float64 {
	a.t.Helper()
	least := map[string]float64{}
	for range 15 {
		profile, err := get(a.client, "http://localhost/debug/pprof/heap?gc=1&debug=1")
		must(a.t, err)
		scrape := a.node.shell("curl -fsS http://" + metricsAddress + "/metrics")
		for _, resource := range resources {
			_, rest, _ := strings.Cut(profile+scrape, "\n"+resource.prefix+" ")
			text, _, _ := strings.Cut(rest, "\n")
			value, err := strconv.ParseFloat(text, 64)
			must(a.t, err)
			if old, seen := least[resource.name]; !seen || value < old {
				least[resource.name] = value
			}
		}
		time.Sleep(time.Second)
	}
	return least
}

func describeUsage(usage map[string]float64) string {
	var text strings.Builder
	for _, resource := range resources {
		fmt.Fprintf(&text, " %s=%.0f", resource.name, usage[resource.name])
	}
	return text.String()
}
