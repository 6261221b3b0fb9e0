// Package reboot says why the last boot ended.
package reboot

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/probes"
)

// Spec describes the check. lastLines reads what was logged just before the given boot.
func Spec(lastLines func(hostfs.Root, hostfs.Boot) []model.Evidence) probes.Spec {
	return probes.Spec{
		Name: "reboot", Area: "Kernel and resources", Interval: time.Minute, ReadsKernel: true,
		New: func(env *probes.Env) probes.Check { return &check{env: env, lastLines: lastLines, sysfs: "/sys"} },
	}
}

// reportedFor is how long after the boot an unexpected end is a finding.
const reportedFor = 30 * time.Minute

type check struct {
	env       *probes.Env
	lastLines func(hostfs.Root, hostfs.Boot) []model.Evidence
	sysfs     string
	ending    *ending
}

// ending is how the last boot ended. how completes "The last boot ended ...".
type ending struct {
	how       string
	isOrderly bool
	lines     []model.Evidence
}

func (c *check) Check(context.Context) probes.Outcome {
	view := c.env.Host
	boot := hostfs.ReadBoot(view.Procfs, view.Now())
	if boot.ID == "" {
		return probes.Outcome{Absent: true, Detail: "the boot is not known"}
	}
	// systemd may still be saving the records.
	if c.ending == nil || boot.IsRecent(view.Now()) {
		logged, end := c.lastLines(view.Root, boot), boot.Time.Add(-10*time.Minute)
		if len(logged) > 0 {
			end = logged[len(logged)-1].Time.Add(-2 * time.Second) // A record's time is in whole seconds.
		}
		c.ending = explain(logged, crashLog(view.Root, boot, end), c.watchdogFired())
	}
	if c.ending.how == "" {
		return probes.Outcome{Absent: true, Detail: "nothing is left of an earlier boot; that needs a journal on disk"}
	}
	var snapshot model.Snapshot
	if !c.ending.isOrderly && view.Now().Sub(boot.Time) < reportedFor {
		symptom := model.Symptom{Problem: unexpectedReboot, Subject: "last boot", Since: boot.Time, Summary: "The node runs again, but its last boot ended " + c.ending.how}
		for _, line := range c.ending.lines {
			if !line.Time.IsZero() {
				line.Text = line.Time.Format(time.DateTime) + " UTC " + line.Text
			}
			symptom.Evidence = append(symptom.Evidence, probes.Evidence(line.Text)...)
		}
		snapshot.Symptoms = []model.Symptom{symptom}
	}
	how, _, _ := strings.Cut(c.ending.how, ":")
	return probes.Saw(snapshot, "the last boot ended "+how)
}

var (
	panicLine    = regexp.MustCompile(`Kernel panic - not syncing: (.*)`)
	shutdownLine = regexp.MustCompile(`^(?:Shutting down\.$|System is (?:rebooting|powering down|halting)|Reached target (?:\S+ - )?(?:System )?(?:Shutdown|Reboot|Power[- ]Off|Halt|Final Step|Late Shutdown))|^Reached target (?:shutdown|reboot|poweroff|halt|final|kexec)\.target`)
	memoryLine   = regexp.MustCompile(`^Out of memory|page allocation failure|,global_oom,`)
	lockupLine   = regexp.MustCompile(`soft lockup|hard LOCKUP|detected stalls? on CPU|blocked for more than`)
)

func explain(logged, crash []model.Evidence, watchdog bool) *ending {
	find := func(lines []model.Evidence, pattern *regexp.Regexp) int {
		for i, line := range slices.Backward(lines) {
			if pattern.MatchString(line.Text) {
				return i
			}
		}
		return -1
	}
	upTo := func(lines []model.Evidence, last int) []model.Evidence { return lines[max(last-2, 0) : last+1] }
	all := slices.Concat(logged, crash)
	if at := find(all, panicLine); at >= 0 {
		reason, how := panicLine.FindStringSubmatch(all[at].Text)[1], "in a kernel panic: "
		if strings.Contains(strings.ToLower(reason), "memory") {
			how = "in a kernel panic for lack of memory: "
		}
		return &ending{how: how + safetext.Quote(reason), lines: upTo(all, at)}
	}
	last := upTo(logged, len(logged)-1)
	switch {
	case find(logged, shutdownLine) >= 0:
		return &ending{how: "with an orderly shutdown", isOrderly: true}
	case watchdog:
		return &ending{how: "when the hardware watchdog reset the machine", lines: last}
	case len(logged) == 0:
		return &ending{}
	}
	if at := find(logged, memoryLine); at >= 0 {
		return &ending{how: "abruptly, just after the node ran out of memory", lines: upTo(logged, at)}
	}
	if at := find(logged, lockupLine); at >= 0 {
		return &ending{how: "abruptly, just after a task or a CPU was stuck in the kernel", lines: upTo(logged, at)}
	}
	return &ending{how: "with no shutdown and no trace of a cause, as after a power loss, a reset or a hang", lines: last}
}

func (c *check) watchdogFired() bool {
	const cardReset = 0x20
	files, _ := filepath.Glob(filepath.Join(c.sysfs, "class/watchdog/*/bootstatus")) // The pattern is sound.
	return slices.ContainsFunc(files, func(file string) bool {
		content, _ := os.ReadFile(file) // Not every driver has it.
		status, _ := strconv.Atoi(strings.TrimSpace(string(content)))
		return status&cardReset != 0
	})
}
