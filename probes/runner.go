package probes

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// A probe looks at one component. One goroutine uses it at a time.
type probe interface {
	check(ctx context.Context) outcome
	// close drops any connections kept between checks.
	close()
}

// tolerableStalls is how many attempts in a row may be dropped in silence.
const tolerableStalls = 2

// absentInterval is the longest that something new on the node goes unnoticed.
const absentInterval = 15 * time.Second

var (
	errLoopbackBroken = errors.New("loopback is broken")
	errStalled        = errors.New("the agent itself is being held up, so a late answer proves nothing")
)

// runner repeats a probe, and decides whether to believe it.
type runner struct {
	config *Config
	name   string
	probe  probe
	// interval paces good attempts, and retry is the pause after a failed one.
	interval, retry time.Duration
	needsLoopback   bool
	publish         func(*model.EtcdMember)

	loopback loopbackCheck
	status   model.SourceStatus
	stalls   int
	// since holds, for each scope, when its current symptoms began.
	since map[string]map[model.Key]time.Time
}

// Run implements model.Source.
func (r *runner) Run(ctx context.Context, sink model.Sink) error {
	defer r.probe.close()
	r.since = map[string]map[model.Key]time.Time{}
	for ctx.Err() == nil {
		pause := r.attempt(ctx, sink)
		for ; pause > 0 && ctx.Err() == nil; pause -= model.StatusInterval {
			if r.status.State != "" {
				sink.Status(r.status.State, r.status.Detail)
			}
			select {
			case <-ctx.Done():
			case <-time.After(min(pause, model.StatusInterval)):
			}
		}
	}
	return nil
}

// attempt checks once, and returns the pause before the next time.
func (r *runner) attempt(ctx context.Context, sink model.Sink) time.Duration {
	began := time.Now()
	watch := watchForStall()
	seen := r.probe.check(ctx)
	if r.needsLoopback && seen.failed() {
		// The node's own address is reached through lo as well.
		if _, err := r.loopback.try(ctx, &trace{config: r.config}); err != nil {
			if kindOf(err) != ownFault {
				err = errLoopbackBroken
			}
			seen = outcome{blind: err, results: seen.results}
		}
	}
	stalled := watch.stop()
	if ctx.Err() != nil {
		return 0
	}
	if stalled && seen.troubled() {
		if r.stalls++; r.stalls <= tolerableStalls {
			return r.config.scaled(min(r.retry, time.Second))
		}
		seen = outcome{blind: errStalled}
	} else {
		r.stalls = 0
	}
	r.deliver(&seen, began, sink)
	if seen.failed() || seen.blind != nil {
		return r.config.scaled(r.retry)
	}
	if seen.absent {
		return r.config.scaled(min(r.interval, absentInterval))
	}
	return max(r.config.scaled(r.interval)-time.Since(began), r.config.scaled(min(r.interval, r.retry))/2)
}

func (r *runner) deliver(seen *outcome, began time.Time, sink model.Sink) {
	now := time.Now()
	for _, result := range seen.results {
		r.config.Record(result)
	}
	if r.publish != nil {
		r.publish(seen.member)
	}
	covered := map[string]bool{}
	for _, snapshot := range seen.snapshots {
		r.stamp(&snapshot, began, now)
		covered[snapshot.Scope] = true
		sink.Emit(snapshot)
	}
	switch {
	case seen.blind != nil:
		r.status = model.SourceStatus{State: model.SourceFailing, Detail: "cannot see: " + sentence(seen.blind.Error())}
		return
	case seen.absent:
		r.status = model.SourceStatus{State: model.SourceAbsent, Detail: seen.detail}
	default:
		r.status = model.SourceStatus{State: model.SourceOK, Detail: seen.detail}
	}
	// What is no longer on the node takes its findings with it.
	for scope := range r.since {
		if !covered[scope] {
			sink.Emit(model.Snapshot{Stamp: model.Stamp{Time: now}, Scope: scope})
			delete(r.since, scope)
		}
	}
}

func (r *runner) stamp(snapshot *model.Snapshot, began, now time.Time) {
	snapshot.Time = now
	if snapshot.Scope == "" {
		snapshot.Scope = r.name
	} else {
		snapshot.Scope = r.name + "/" + snapshot.Scope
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
			symptom.Evidence[j].Time, symptom.Evidence[j].Source = now, r.name+" probe"
		}
	}
	r.since[snapshot.Scope] = since
}

// together does the work for 0 to count-1 at once. A panic comes out in the
// caller's goroutine, where it fails one source and not the agent.
func together(count int, work func(i int)) {
	panics := make(chan error, count)
	var all sync.WaitGroup
	for i := 1; i < count; i++ {
		all.Go(func() {
			defer func() {
				if value := recover(); value != nil {
					panics <- fmt.Errorf("%v\n%s", value, debug.Stack())
				}
			}()
			work(i)
		})
	}
	defer func() {
		if all.Wait(); len(panics) > 0 {
			panic(<-panics)
		}
	}()
	if count > 0 {
		work(0)
	}
}
