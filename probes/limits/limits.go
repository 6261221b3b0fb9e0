// Package limits checks the kernel's tables that all pods share, and names who holds most.
package limits

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "limits", Area: "Kernel and resources", Interval: 5 * time.Second, ReadsKernel: true,
	New: func(env *probes.Env) probes.Check {
		return &check{host: env.Host, tryInotify: tryInotify, runtime: host.ProcessSearch{Routine: true}}
	},
}

// nearlyFull is the share of a limit from which it is reported.
const nearlyFull = 0.9

type check struct {
	host       *host.View
	fs         procfs.FS
	tryInotify func() (exhausted string)
	runtime    host.ProcessSearch
	// overflows has an entry for each neighbour table.
	overflows map[string]overflow
	// seen says how full each table is.
	seen []string
	// disproved ends what the log said of a table that refuses nothing now.
	disproved []model.Key
}

func (c *check) Check(context.Context) probes.Outcome {
	var err error
	if c.fs, err = procfs.NewFS(c.host.Procfs); err != nil {
		return probes.Outcome{Blind: err}
	}
	c.seen, c.disproved = nil, nil
	var symptoms []model.Symptom
	for _, look := range []func() []model.Symptom{c.tasks, c.files, c.filesOfServices, c.inotify, c.conntrack, c.neighbours} {
		symptoms = append(symptoms, look()...)
	}
	if len(c.seen) == 0 {
		return probes.Outcome{Absent: true, Detail: "the kernel's limits are not in view"}
	}
	return probes.Saw(model.Snapshot{Symptoms: symptoms, Disproves: c.disproved}, strings.Join(c.seen, ", "))
}

// judge returns a symptom if the table is nearly full. A limit of 0 is one that the kernel lacks.
func (c *check) judge(problem model.ProblemName, noun string, used, limit int64, setting string) []model.Symptom {
	if limit <= 0 {
		return nil
	}
	c.seen = append(c.seen, fmt.Sprintf("%ss %.0f%%", noun, 100*float64(used)/float64(limit)))
	if float64(used) < nearlyFull*float64(limit) {
		return nil
	}
	symptom := model.Symptom{Problem: problem, Summary: fmt.Sprintf("The node has %s, and %s allows %d", model.Count(used, noun), setting, limit)}
	if float64(used) < 0.99*float64(limit) {
		symptom.Severity = model.Warning
	}
	return []model.Symptom{symptom}
}
