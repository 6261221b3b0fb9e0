package probes

import (
	"context"
	"errors"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// Attempts are dropped in silence until there have been more than tolerableStalls in
// a row, over stallPatience. A busy node holds the agent up for seconds at a time.
const tolerableStalls, stallPatience = 2, 30 * time.Second

// absentInterval is the longest that something new on the node goes unnoticed.
const absentInterval = 15 * time.Second

var (
	errLoopbackBroken = errors.New("loopback is broken")
	errStalled        = errors.New("the agent itself is being held up, so a late answer proves nothing")
)

// runner repeats a check, and decides whether to believe it.
type runner struct {
	spec  Spec
	env   *Env
	check Check

	loopback dial.LoopbackTest
	status   model.SourceStatus
	stalls   int
	// stalledSince is when the first of those attempts began.
	stalledSince time.Time
	sawTrouble   bool
	isNode       bool
	// since holds, for each scope, when its current symptoms began.
	since map[string]map[model.Key]time.Time
}

// Run implements model.Source.
func (r *runner) Run(ctx context.Context, sink model.Sink) error {
	if closer, ok := r.check.(interface{ Close() }); ok {
		defer closer.Close()
	}
	r.since = map[string]map[model.Key]time.Time{}
	for ctx.Err() == nil {
		pause := r.attempt(ctx, sink)
		for ; pause > 0 && ctx.Err() == nil; pause -= model.StatusInterval {
			if r.status.State != "" {
				sink.Status(r.status.State, r.status.Detail)
			}
			wait := min(pause, model.StatusInterval)
			// A pause that was rounded down would make a hold take one attempt more.
			if !r.sawTrouble {
				wait = sleep.Aligned(wait)
			}
			sleep.For(ctx, wait)
		}
	}
	return nil
}

// attempt checks once, and returns the pause before the next time.
func (r *runner) attempt(ctx context.Context, sink model.Sink) time.Duration {
	began := time.Now()
	watch := watchForStall()
	seen := r.look(ctx)
	if r.spec.NeedsLoopback && seen.failed() {
		// The node's own address is reached through lo as well.
		if _, err := r.loopback.Try(ctx, &dial.Trace{Pace: r.env.Pace}, r.env.Host); err != nil {
			if dial.KindOf(err) != dial.AgentLimit {
				err = errLoopbackBroken
			}
			seen = Outcome{Blind: err, Results: seen.Results}
		}
	}
	stalled := watch.stop() && !r.spec.ReadsKernel
	if ctx.Err() != nil {
		return 0
	}
	if r.sawTrouble = seen.hasTrouble(); stalled && r.sawTrouble {
		if r.stalls++; r.stalls == 1 {
			r.stalledSince = began
		}
		if r.stalls <= tolerableStalls || !r.env.IsDue(r.stalledSince, stallPatience) {
			return r.env.Scaled(min(r.spec.Retry, time.Second))
		}
		seen = Outcome{Blind: errStalled}
	} else {
		r.stalls = 0
	}
	r.deliver(&seen, began, sink)
	if seen.failed() || seen.Blind != nil {
		return r.env.Scaled(r.spec.Retry)
	}
	if seen.Absent {
		return r.env.Scaled(min(r.spec.Interval, absentInterval))
	}
	return max(r.env.Scaled(r.spec.Interval)-time.Since(began), r.env.Scaled(min(r.spec.Interval, r.spec.Retry))/2)
}

func (r *runner) look(ctx context.Context) Outcome {
	if r.spec.ReadsKernel && !r.isNode {
		if r.isNode = r.env.Host.IsNode(); !r.isNode {
			return Outcome{Absent: true, Detail: "this is not a Kubernetes node"}
		}
	}
	return r.check.Check(ctx)
}

func (r *runner) deliver(seen *Outcome, began time.Time, sink model.Sink) {
	now := time.Now()
	r.record(seen, began)
	if r.env.PublishEtcd != nil {
		r.env.PublishEtcd(seen.EtcdMember)
	}
	if r.env.PublishPeers != nil {
		r.env.PublishPeers(seen.EtcdPeers)
	}
	covered := map[string]bool{}
	for _, snapshot := range seen.Snapshots {
		r.stamp(&snapshot, began, now)
		covered[snapshot.Scope] = true
		sink.Emit(snapshot)
	}
	switch {
	case seen.Blind != nil:
		r.status = model.SourceStatus{State: model.SourceFailing, Detail: "cannot see: " + oneline.Sentence(seen.Blind.Error())}
		return
	case seen.Absent:
		r.status = model.SourceStatus{State: model.SourceAbsent, Detail: seen.Detail}
	default:
		r.status = model.SourceStatus{State: model.SourceOK, Detail: seen.Detail}
	}
	// What is no longer on the node takes its findings with it.
	for scope := range r.since {
		if !covered[scope] {
			sink.Emit(model.Snapshot{Stamp: model.Stamp{Time: now}, Scope: scope})
			delete(r.since, scope)
		}
	}
}

// record passes the attempt's timing on to the metrics and the debug routes.
func (r *runner) record(seen *Outcome, began time.Time) {
	if r.env.Record == nil || r.spec.ReadsKernel {
		return
	}
	results := seen.Results
	if !r.spec.TimesRequests && !seen.Absent {
		t := r.env.Trace(r.spec.Name, "host")
		t.Stages = []model.ProbeStage{{Name: "check", Seconds: time.Since(began).Seconds(), OK: seen.Blind == nil}}
		results = []model.ProbeResult{t.Result(seen.Blind)}
	}
	for _, result := range results {
		for i := range result.Stages {
			stage := &result.Stages[i]
			stage.Uncharted = !r.spec.ChartsConnecting && dial.IsConnectionStage(stage.Name)
		}
		r.env.Record(result)
	}
}

func (r *runner) stamp(snapshot *model.Snapshot, began, now time.Time) {
	// The next attempt may take as long as this one did, or longer.
	const margin = 4 * time.Second
	snapshot.Time, snapshot.ValidFor = now, max(r.spec.Interval, r.spec.Retry)+max(now.Sub(began), margin)
	if snapshot.Scope == "" {
		snapshot.Scope = r.spec.Name
	} else {
		snapshot.Scope = r.spec.Name + "/" + snapshot.Scope
	}
	before := r.since[snapshot.Scope]
	since := make(map[model.Key]time.Time, len(snapshot.Symptoms))
	for i := range snapshot.Symptoms {
		symptom := &snapshot.Symptoms[i]
		key := model.Key{Problem: symptom.Problem, Subject: symptom.Subject}
		if since[key] = before[key]; since[key].IsZero() {
			since[key] = began
		}
		if symptom.Time = now; symptom.Since.IsZero() {
			symptom.Since = since[key]
		}
		for j := range symptom.Evidence {
			symptom.Evidence[j].Time, symptom.Evidence[j].Source = now, r.spec.Name+" probe"
		}
	}
	r.since[snapshot.Scope] = since
}
