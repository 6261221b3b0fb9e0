// Package pressure finds a lack of memory, CPU or disk time that stalls the node's own
// services, and names who uses most. The node's PSI only prompts a closer look, since one
// pod at its own limit raises it too.
package pressure

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/host/cgroups"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "pressure", Area: "Kernel and resources", Interval: 5 * time.Second, ReadsKernel: true,
	New: func(env *probes.Env) probes.Check { return &check{env: env} },
}

const (
	// A service is stalled once it waits for this share of its time.
	memoryStall, pagingStall, reclaimStall, cpuStall, ioStall = 0.1, 0.25, 0.5, 0.7, 0.6
	// littleLeft is the share of a resource under which the node itself is short of it.
	littleLeft = 0.15
	// window is the time over which shares are measured.
	window = 15 * time.Second
)

type check struct {
	env *probes.Env
	// samples are those of the latest window, oldest first.
	samples []*sample
	disks   disks
}

// sample holds counters. Those of groups are read only while the node is under pressure.
type sample struct {
	at                          time.Time
	cpu                         procfs.CPUStat
	memory, available           uint64
	groups                      []cgroups.Group
	stalls                      map[string]cgroups.Usage
	cpuTime, bytes, majorFaults cgroups.Usage
}

func (c *check) Check(context.Context) probes.Outcome {
	fs, err := procfs.NewFS(c.env.Host.Procfs)
	if err != nil {
		return probes.Outcome{Blind: err}
	}
	now, tree := &sample{at: c.env.Host.Now()}, cgroups.Open(c.env.Host)
	slow := c.disks.look(c.env.Host, now.at)
	stalling, hasPSI := nodeStalls(fs)
	if tree.V2 && (stalling || len(slow) > 0) {
		now.read(fs, tree, c.disks.numbers())
		c.samples = append(c.samples, now)
	} else {
		c.samples = nil
	}
	for len(c.samples) > 2 && now.at.Sub(c.samples[1].at) >= window {
		c.samples = c.samples[1:]
	}
	symptoms := slow
	if len(c.samples) > 1 {
		symptoms = now.judge(c.samples[0], slow, c.disks.busiest)
	}
	detail := "memory, CPU and " + model.Count(len(c.disks.all), "disk")
	switch {
	case (!hasPSI || !tree.V2) && len(c.disks.all) == 0:
		return probes.Outcome{Absent: true, Detail: "needs PSI and cgroup v2, with " + cgroups.Mount + " in view"}
	case !hasPSI || !tree.V2:
		detail = model.Count(len(c.disks.all), "disk") + "; memory and CPU need PSI and cgroup v2, with " + cgroups.Mount + " in view"
	}
	return probes.Saw(model.Snapshot{Symptoms: symptoms}, detail)
}

// nodeStalls reports whether any task at all waits enough for a service to be stalled.
func nodeStalls(fs procfs.FS) (stalling, hasPSI bool) {
	for resource, share := range map[string]float64{"memory": memoryStall, "cpu": cpuStall, "io": pagingStall} {
		if psi, err := fs.PSIStatsForResource(resource); err == nil && psi.Some != nil {
			stalling, hasPSI = stalling || psi.Some.Avg10/100 >= share/2, true
		}
	}
	return stalling, hasPSI
}

func (s *sample) read(fs procfs.FS, tree cgroups.Tree, disks []string) {
	stat, _ := fs.Stat() // Without it no CPU seems busy.
	s.cpu, s.groups, s.stalls = stat.CPUTotal, tree.Groups(), map[string]cgroups.Usage{}
	if info, err := fs.Meminfo(); err == nil && info.MemTotalBytes != nil && info.MemAvailableBytes != nil {
		s.memory, s.available = *info.MemTotalBytes, *info.MemAvailableBytes
	}
	for _, resource := range []string{"memory", "cpu", "io"} {
		s.stalls[resource] = cgroups.Measure(s.groups, func(g cgroups.Group) int64 {
			if !g.IsNodeService() {
				return 0
			}
			// A service's own tasks compete for the CPU too, so there it counts only if none runs.
			if resource == "cpu" {
				return g.Field("cpu.pressure", "full", "total")
			}
			return g.Field(resource+".pressure", "some", "total")
		})
	}
	s.cpuTime = cgroups.Measure(s.groups, func(g cgroups.Group) int64 { return g.Field("cpu.stat", "usage_usec", "") })
	s.majorFaults = cgroups.Measure(s.groups, func(g cgroups.Group) int64 {
		if !g.IsNodeService() {
			return 0
		}
		return g.Field("memory.stat", "pgmajfault", "")
	})
	s.bytes = cgroups.Measure(s.groups, func(g cgroups.Group) (sum int64) {
		for _, disk := range disks {
			sum += g.Field("io.stat", disk, "rbytes") + g.Field("io.stat", disk, "wbytes")
		}
		return sum
	})
}

// stalled says which service waited longest for a resource, or is empty if none waited that much.
func (s *sample) stalled(before *sample, resource string, share float64) string {
	elapsed := s.at.Sub(before.at).Microseconds()
	for _, worst := range s.stalls[resource].Since(before.stalls[resource]).Largest(0) {
		if _, wasThere := before.stalls[resource][worst.Name]; wasThere && elapsed > 0 && float64(worst.Amount) >= share*float64(elapsed) {
			return fmt.Sprintf("%s waits %d%% of the time", worst.Name, min(100*worst.Amount/elapsed, 100))
		}
	}
	return ""
}

func (s *sample) isShortOfMemory() bool { return float64(s.available) < littleLeft*float64(s.memory) }

// pages reports whether a service has to read its own pages again that often.
func (s *sample) pages(before *sample, faultsPerSecond float64) bool {
	most := s.majorFaults.Since(before.majorFaults).Largest(0)
	return len(most) > 0 && float64(most[0].Amount) >= faultsPerSecond*s.at.Sub(before.at).Seconds()
}

// reclaims reports whether the CPUs are busy with dropping pages and reading them again.
// With a fast disk, that is how a lack of memory shows first.
func (s *sample) reclaims(before *sample) bool {
	const faultsPerSecond = 20
	mostlyInKernel := s.cpu.System-before.cpu.System > (sum(s.cpu)-sum(before.cpu))/2
	return (s.isShortOfMemory() || before.isShortOfMemory()) && mostlyInKernel && s.pages(before, faultsPerSecond)
}

// waitsForMemory includes the wait for a program's own pages, most of which the kernel
// counts as a wait for I/O or for a CPU.
func (s *sample) waitsForMemory(before *sample) string {
	const faultsPerSecond = 5
	waits := s.stalled(before, "memory", memoryStall)
	if waits == "" && s.pages(before, faultsPerSecond) {
		waits = s.stalled(before, "io", pagingStall)
	}
	if waits == "" && s.reclaims(before) {
		waits = s.stalled(before, "cpu", reclaimStall)
	}
	return waits
}

// judge blames the node only if it has little left. Otherwise a service is at a limit of its own.
// A stall dates from the start of its window, or it would seem younger than its effects.
func (s *sample) judge(before *sample, slowDisks []model.Symptom, busiest *disk) (symptoms []model.Symptom) {
	if waits := s.waitsForMemory(before); waits != "" && s.isShortOfMemory() {
		symptom := model.Symptom{Problem: memoryPressure, Since: before.at, Summary: fmt.Sprintf("The node has only %s of %s of memory left, and %s for memory",
			model.Bytes(s.available), model.Bytes(s.memory), waits)}
		held := cgroups.Measure(s.groups, func(g cgroups.Group) int64 {
			return g.Number("memory.current") - g.Field("memory.stat", "inactive_file", "")
		})
		cgroups.Blame(&symptom, held.Largest(int64(s.memory)), "holds %d%% of it") //nolint:gosec // No node has that much.
		symptoms = append(symptoms, symptom)
	}
	total := sum(s.cpu) - sum(before.cpu)
	idle := s.cpu.Idle + s.cpu.Iowait - before.cpu.Idle - before.cpu.Iowait
	if waits := s.stalled(before, "cpu", cpuStall); waits != "" && idle < littleLeft*total && !s.reclaims(before) {
		symptom := model.Symptom{Problem: cpuPressure, Since: before.at, Summary: "The node's CPUs are saturated, and " + waits + " for one"}
		if stolen := (s.cpu.Steal - before.cpu.Steal) / total; stolen >= littleLeft {
			symptom.Summary += fmt.Sprintf("; the hypervisor takes %.0f%% of their time", 100*stolen)
		}
		cgroups.Blame(&symptom, s.cpuTime.Since(before.cpuTime).Largest(int64(total*1e6)), "uses %d%% of their time")
		symptoms = append(symptoms, symptom)
	}
	if waits := s.stalled(before, "io", ioStall); waits != "" && len(slowDisks) == 0 && busiest != nil && busiest.busy >= 1-littleLeft {
		slowDisks = []model.Symptom{busiest.symptom("is saturated, and " + waits + " for it")}
	}
	for _, symptom := range slowDisks {
		if moved := s.bytes.Since(before.bytes).Largest(0); len(moved) > 0 && float64(moved[0].Amount) >= busyRate*s.at.Sub(before.at).Seconds() {
			cgroups.Blame(&symptom, moved, "does %d%% of the reads and writes")
		}
		symptoms = append(symptoms, symptom)
	}
	return symptoms
}

func sum(cpu procfs.CPUStat) float64 {
	return cpu.User + cpu.Nice + cpu.System + cpu.Idle + cpu.Iowait + cpu.IRQ + cpu.SoftIRQ + cpu.Steal
}
