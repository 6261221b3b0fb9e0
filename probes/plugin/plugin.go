// Package plugin runs the user's own programs as checks, by the protocol of
// node-problem-detector's custom plugins. These are the only programs that the agent runs.
package plugin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

const (
	defaultInterval, defaultTimeout = 30 * time.Second, 5 * time.Second
	// atOnce bounds the memory that plugins take from the agent's own limit.
	atOnce = 3
	// patience is how long an attempt waits for a run, which may take minutes.
	patience = 5 * time.Second
)

// Runner runs the programs that the agent's flags list. A pack cannot add to
// them, or whoever may edit its ConfigMap would be root on every node.
type Runner struct {
	listed []string
	node   string
	turns  chan struct{}
}

// NewRunner returns a runner for these absolute paths.
func NewRunner(listed []string, node string) *Runner {
	return &Runner{listed: listed, node: node, turns: make(chan struct{}, atOnce)}
}

// SourceName names the source that runs a check.
func SourceName(declared model.Check) string { return "plugin:" + declared.Name }

// Spec describes that source.
func (r *Runner) Spec(declared model.Check) probes.Spec {
	declared.Interval, declared.Timeout = cmp.Or(declared.Interval, defaultInterval), cmp.Or(declared.Timeout, defaultTimeout)
	return probes.Spec{
		Name: SourceName(declared), Interval: min(declared.Interval, patience), TimesRequests: true,
		New: func(env *probes.Env) probes.Check {
			return &check{runner: r, env: env, declared: declared, last: probes.Outcome{Absent: true, Detail: "its first run has not ended"}}
		},
	}
}

type check struct {
	runner   *Runner
	env      *probes.Env
	declared model.Check

	// running delivers the result of the run that began at startedAt. It is nil between runs.
	running   chan result
	startedAt time.Time
	last      probes.Outcome
}

func (c *check) Check(ctx context.Context) probes.Outcome {
	program := c.declared.Command[0]
	if !slices.ContainsFunc(c.runner.listed, func(listed string) bool { return filepath.Clean(listed) == program }) {
		return probes.Outcome{Blind: fmt.Errorf("%s is not run, since the agent lacks the flag --plugin=%[1]s", program)}
	}
	// Attempts come a little early or late.
	if c.running == nil && c.env.IsDue(c.startedAt, c.declared.Interval-time.Second/2) {
		done := make(chan result, 1)
		c.running, c.startedAt = done, time.Now()
		go func() { done <- c.runner.run(ctx, c.declared.Command, c.declared.Timeout) }()
	}
	if c.running == nil {
		return c.repeat()
	}
	select {
	case ended := <-c.running:
		c.running, c.last = nil, c.judge(ended)
	case <-time.After(c.env.Scaled(patience)):
		// It waits for its turn, or is in the kernel, where no signal reaches it.
		if c.env.IsDue(c.startedAt, c.declared.Interval+2*c.declared.Timeout+patience) {
			c.last = probes.Outcome{Blind: fmt.Errorf("%s is overdue: it, or another plugin, does not end", program)}
		}
	case <-ctx.Done():
	}
	return c.repeat()
}

// repeat gives the last outcome in memory of its own, since the runner writes times into it.
func (c *check) repeat() probes.Outcome {
	again := c.last
	again.Snapshots = nil
	for _, snapshot := range c.last.Snapshots {
		snapshot.Symptoms = slices.Clone(snapshot.Symptoms)
		again.Snapshots = append(again.Snapshots, snapshot)
	}
	return again
}

func (c *check) judge(ended result) probes.Outcome {
	program, said := c.declared.Command[0], ""
	if ended.line != "" {
		said = ": " + safetext.Quote(ended.line)
	}
	switch {
	case ended.err != nil:
		return probes.Outcome{Blind: fmt.Errorf("%s %w%s", program, ended.err, said)}
	case ended.code == 0:
		return probes.Saw(model.Snapshot{}, program+" finds nothing")
	case ended.code == 1:
		return probes.Saw(model.Snapshot{Symptoms: []model.Symptom{{
			Problem: c.declared.Problem, Subject: c.declared.Name, Summary: "The plugin " + oneline.FromNode(path.Base(program)) + " reports a fault" + said,
		}}}, program+" reports a fault")
	}
	return probes.Outcome{Blind: fmt.Errorf("%s exits with the status %d, which means that it cannot tell%s", program, ended.code, said)}
}
