package pressure

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/test/harness/hosttree"
)

// load is what happens in each second. Stalls are in percent, and free memory in MiB of 1000.
type load struct {
	resource                     string
	podStall, kubeletStall       int
	free, idle, majorFaults      int
	system                       int
	requests, waitMillis, podMiB int
	stuck                        bool
}

func (l load) write(n *hosttree.Node, seconds int) {
	for _, resource := range []string{"cpu", "memory", "io"} {
		pod, kubelet := 0, 0
		if resource == l.resource {
			pod, kubelet = l.podStall, l.kubeletStall
		}
		psi := func(percent int) string {
			return fmt.Sprintf("some avg10=%[1]d.00 avg60=0.00 avg300=0.00 total=%[2]d\nfull avg10=%[1]d.00 avg60=0.00 avg300=0.00 total=%[2]d\n", percent, percent*seconds*1e4)
		}
		n.Write("/proc/pressure/"+resource, psi(max(pod, kubelet)))
		n.Write(hosttree.PodCgroup+resource+".pressure", psi(pod))
		n.Write(hosttree.KubeletCgroup+resource+".pressure", psi(kubelet))
	}
	n.Write("/proc/meminfo", fmt.Sprintf("MemTotal: 1024000 kB\nMemAvailable: %d kB\n", l.free<<10))
	n.Write("/proc/stat", fmt.Sprintf("cpu %d 0 %d %d 0 0 0 0 0 0\n", (100-l.idle-l.system)*seconds, l.system*seconds, l.idle*seconds))
	n.Write(hosttree.PodCgroup+"memory.current", fmt.Sprint(800<<20))
	n.Write(hosttree.PodCgroup+"cpu.stat", fmt.Sprintf("usage_usec %d\n", 9e5*int64(seconds)))
	n.Write(hosttree.PodCgroup+"io.stat", fmt.Sprintf("254:1 rbytes=0 wbytes=%d\n", l.podMiB*seconds<<20))
	n.Write(hosttree.KubeletCgroup+"memory.stat", fmt.Sprintf("pgmajfault %d\n", l.majorFaults*seconds))
	busy, inFlight := min(l.requests*l.waitMillis, 1000), 0
	if l.stuck {
		busy, inFlight = 1000, 3
	}
	n.Write("/proc/diskstats", fmt.Sprintf("254 1 vda1 0 0 0 0 %d 0 0 %d %d %d 0\n", l.requests*seconds, l.requests*l.waitMillis*seconds, inFlight, busy*seconds))
}

func TestOnlyWhatStallsTheNodesServicesCounts(t *testing.T) {
	for name, c := range map[string]struct {
		load
		want string
	}{
		"idle":                           {load{free: 900, idle: 99}, ""},
		"a pod at its memory limit":      {load{resource: "memory", podStall: 90, free: 100}, ""},
		"a pod at its CPU limit":         {load{resource: "cpu", podStall: 90, kubeletStall: 10, free: 900}, ""},
		"the kubelet at its own limit":   {load{resource: "cpu", kubeletStall: 90, free: 900, idle: 60}, ""},
		"the kubelet at its own ceiling": {load{resource: "memory", kubeletStall: 90, free: 600}, ""},
		"memory": {load{resource: "memory", kubeletStall: 40, free: 20},
			"NodeMemoryPressure: The node has only 20 MiB of 1000 MiB of memory left, and kubelet.service waits 40% of the time for memory; batch/export-7 holds 80% of it"},
		"its pages come from the disk":       {load{resource: "io", kubeletStall: 50, majorFaults: 90, free: 20}, "kubelet.service waits 50% of the time for memory"},
		"its pages come from a fast disk":    {load{resource: "cpu", kubeletStall: 80, majorFaults: 90, system: 85, free: 20}, "kubelet.service waits 80% of the time for memory"},
		"before the CPUs are saturated":      {load{resource: "cpu", kubeletStall: 55, majorFaults: 90, system: 65, idle: 20, free: 20}, "NodeMemoryPressure"},
		"a CPU hog on a full node":           {load{resource: "cpu", kubeletStall: 80, majorFaults: 90, system: 10, free: 20}, "NodeCPUPressure"},
		"system calls on a full node":        {load{resource: "cpu", kubeletStall: 80, system: 85, free: 20}, "NodeCPUPressure"},
		"programs that start on a full node": {load{resource: "cpu", kubeletStall: 55, majorFaults: 8, system: 60, free: 100}, ""},
		"it only writes":                     {load{resource: "io", kubeletStall: 50, free: 20}, ""},
		"CPU":                                {load{resource: "cpu", kubeletStall: 80, free: 900}, "waits 80% of the time for one; batch/export-7 uses 90% of their time"},
		"a busy, quick disk":                 {load{resource: "io", podStall: 90, requests: 500, waitMillis: 5, podMiB: 90}, ""},
		"a saturated disk":                   {load{requests: 10, waitMillis: 2000, podMiB: 90}, "a request takes 2.0 s; batch/export-7 does 100% of the reads and writes"},
		"a stalling disk":                    {load{resource: "io", kubeletStall: 70, requests: 50, waitMillis: 300, podMiB: 9}, "waits 70% of the time for it; batch/export-7 does"},
		"a disk that is dead":                {load{stuck: true}, "The disk vda1, which holds the kubelet's directory, the pods' logs and the runtime's state, has stopped completing requests"},
	} {
		t.Run(name, func(t *testing.T) {
			n := hosttree.New(t)
			n.AddCgroups()
			n.Mount("254:1", "rw")
			check := Spec.New(&probes.Env{Host: n.View()})
			var last probes.Outcome
			for seconds := 0; seconds <= 30; seconds += 5 {
				c.write(n, seconds)
				last, n.Now = check.Check(t.Context()), n.Now.Add(5*time.Second)
			}
			n.Expect(last, c.want)
		})
	}
}

func TestTheEndOfThrashingIsNoLackOfCPU(t *testing.T) {
	n := hosttree.New(t)
	n.AddCgroups()
	check := Spec.New(&probes.Env{Host: n.View()})
	thrashing := load{resource: "cpu", kubeletStall: 80, majorFaults: 90, system: 85, free: 20}
	thrashing.write(n, 0)
	check.Check(t.Context())
	thrashing.free, n.Now = 900, n.Now.Add(5*time.Second)
	thrashing.write(n, 5)
	n.Expect(check.Check(t.Context()), "")
}

func TestANodeWithoutPSIHasNoCheck(t *testing.T) {
	if got := Spec.New(&probes.Env{Host: hosttree.New(t).View()}).Check(t.Context()); !got.Absent {
		t.Errorf("got %+v", got)
	}
}
