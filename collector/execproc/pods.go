package execproc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

// firstSyncLimit outlasts a boot.
const firstSyncLimit = 5 * time.Minute

// PodsConfig says whose pods to watch.
type PodsConfig struct {
	// Client is nil if there are no credentials, and Unavailable then says why.
	Client      *kube.Client
	Unavailable error
	Node        string
}

// Pods is a source that lists and watches one node's pods. It keeps their names,
// container IDs and exec probes, through an API outage and from one Run to the next.
type Pods struct {
	config PodsConfig

	mu sync.Mutex
	// cache is nil until the first list.
	cache  *podCache
	health kube.Health
}

// NewPods returns an empty cache, which Run fills.
func NewPods(config PodsConfig) *Pods {
	config.Unavailable = cmp.Or(config.Unavailable, kube.ErrNoCredentials)
	return &Pods{config: config}
}

// Run implements model.Source.
func (p *Pods) Run(ctx context.Context, sink model.Sink) error {
	announce := func() { sink.Status(p.status()) }
	ctx, cancel := context.WithCancel(ctx)
	var heartbeat sync.WaitGroup
	defer heartbeat.Wait()
	defer cancel()
	heartbeat.Go(func() {
		// The first status says that the source has caught up, so it gives a
		// healthy server a moment. It does not wait for one that is down.
		for sleep.For(ctx, time.Second); ctx.Err() == nil; sleep.For(ctx, model.StatusInterval-time.Second) {
			announce()
		}
	})
	if p.config.Client == nil {
		announce()
		<-ctx.Done()
		return nil
	}

	selection := kube.Selection{Path: "/api/v1/pods", Fields: "spec.nodeName=" + p.config.Node}
	kube.Follow(ctx, p.config.Client, selection, (*apiPod).reduce, kube.Handler[pod]{
		Listed: func(all []pod) { p.replace(all, sink) },
		Changed: func(changed pod) {
			if !p.store(changed.key, changed.running()) {
				sink.Dropped(model.DropOverflow, 1)
			}
		},
		Deleted: func(deleted pod) { p.store(deleted.key, nil); endFindings(deleted, sink) },
		Status:  func(err error) { p.setFailure(err); announce() },
	})
	return nil
}

func (p *Pods) replace(all []pod, sink model.Sink) {
	fresh := newPodCache()
	for _, listed := range all {
		if !fresh.store(listed.key, listed.running()) {
			sink.Dropped(model.DropOverflow, 1)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cache = fresh
}

// endFindings ends what logs have said of a deleted pod's containers.
func endFindings(deleted pod, sink model.Sink) {
	if deleted.isMirror {
		return // A static pod runs on without its mirror.
	}
	var over []model.Key
	for _, c := range deleted.containers {
		for _, problem := range []model.ProblemName{execProbeHang, execProcessLeak, containerCrashLoop} {
			over = append(over, model.Key{Problem: problem, Subject: c.names.String()})
		}
	}
	snapshot := model.Snapshot{Stamp: model.Stamp{Time: time.Now()}, Scope: "pods", Disproves: over}
	sink.Emit(snapshot)
	// A snapshot stands until the next, and another pod may take the name.
	snapshot.Disproves = nil
	sink.Emit(snapshot)
}

// store replaces a pod's containers, and reports whether there was room.
func (p *Pods) store(key podKey, containers []*containerSpec) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cache.store(key, containers)
}

// lookup returns nil for a container that is not known. p may be nil.
func (p *Pods) lookup(names model.Container) *containerSpec {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cache == nil {
		return nil
	}
	return p.cache.lookup(names)
}

// isStarting reports whether the first list has neither come nor failed. p may be nil.
func (p *Pods) isStarting() bool {
	if p == nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.config.Client != nil && p.cache == nil && p.health.Failure == nil
}

// whyUnknown says why no pods are known, or nothing if they are. p may be nil.
func (p *Pods) whyUnknown() string {
	if p == nil {
		return "pods are not watched"
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.cache != nil:
		return ""
	case p.config.Client == nil:
		return p.config.Unavailable.Error()
	case p.health.Failure != nil:
		return kube.Describe(p.health.Failure)
	}
	return "the API server has not answered yet"
}

func (p *Pods) setFailure(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.health.Record(err)
}

func (p *Pods) status() (model.SourceState, string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	failedFor := seconds(time.Since(p.health.FailedAt))
	_, noCredentials := errors.AsType[*kube.CredentialsError](p.health.Failure)
	switch {
	case p.config.Client == nil:
		return model.SourceAbsent, p.config.Unavailable.Error()
	case p.health.Failure == nil && p.cache == nil:
		return model.SourceOK, "waiting for the first list of pods"
	case p.health.Failure == nil:
		return model.SourceOK, fmt.Sprintf("watching %s on %s", model.Count(len(p.cache.byPod), "pod"), p.config.Node)
	case noCredentials:
		return model.SourceFailing, "cannot use " + kube.Describe(p.health.Failure)
	case p.health.IsRefused():
		return model.SourceFailing, fmt.Sprintf("not allowed to list and watch pods: %s", kube.Describe(p.health.Failure))
	case p.cache != nil:
		return model.SourceOK, fmt.Sprintf("using %s as cached %s ago: %s", model.Count(len(p.cache.byPod), "pod"), failedFor, kube.Describe(p.health.Failure))
	case failedFor >= firstSyncLimit:
		return model.SourceFailing, fmt.Sprintf("no list of pods after %s: %s", failedFor, kube.Describe(p.health.Failure))
	}
	return model.SourceOK, fmt.Sprintf("waiting for the first list of pods: %s", kube.Describe(p.health.Failure))
}
