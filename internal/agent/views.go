package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// views holds what sources know that is no finding, for other sources and for
// the exporters.
type views struct {
	inventory latest[model.Inventory]
	processes latest[[]model.ExecProcess]
	pods      latest[[]model.StaticPod]
	changes   latest[[]model.Change]
	logFiles  latest[[]string]
	etcd      latest[*model.EtcdMember]
	etcdPeers latest[[]model.EtcdPeer]
	// probeRecorders is set before any source runs.
	probeRecorders []func(model.ProbeResult)

	// scanned ends after the first look at the manifests, or soon without one.
	scanned     context.Context
	markScanned context.CancelFunc

	mu     sync.Mutex
	probes []model.ProbeResult
}

func newViews() *views {
	v := &views{}
	v.scanned, v.markScanned = context.WithCancel(context.Background())
	return v
}

// latest is the last value that a source published. A run that has been stopped
// or given up on may still return from a read, so what it publishes is ignored,
// just as its sink ignores what it says.
type latest[T any] struct {
	mu    sync.Mutex
	value T
	// run is the context of the run that published the value.
	run context.Context
}

// publisher returns the function with which one run of the source publishes.
func (l *latest[T]) publisher(run context.Context) func(T) {
	return func(value T) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if run.Err() == nil {
			l.value, l.run = value, run
		}
	}
}

// get returns the value while the run that published it lasts, and then nothing.
func (l *latest[T]) get() (value T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.run != nil && l.run.Err() == nil {
		return l.value
	}
	return value
}

// last returns the value also after its run has ended.
func (l *latest[T]) last() T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.value
}

// staticPods waits a moment for the first scan, or the probes would begin by
// taking a control-plane node for a worker. For the same reason the list
// outlasts a restart of its source.
func (v *views) staticPods() []model.StaticPod {
	const firstScanLimit = time.Second
	if v.scanned.Err() == nil {
		limit := time.AfterFunc(firstScanLimit, v.markScanned)
		<-v.scanned.Done()
		limit.Stop()
	}
	return v.pods.last()
}

func (v *views) recordProbe(result model.ProbeResult) {
	const maxTargets = 64
	for _, record := range v.probeRecorders {
		record(result)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.probes = slices.DeleteFunc(v.probes, func(old model.ProbeResult) bool {
		return old.Probe == result.Probe && old.Target == result.Target
	})
	v.probes = append(slices.Delete(v.probes, 0, max(0, len(v.probes)-maxTargets)), result)
}

func (v *views) latestProbes() []model.ProbeResult {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.probes)
}

// answers reports whether the latest probe of a component on this node passed.
// Only the API server's is sure to be of the local one.
func (v *views) answers(component model.Component) bool {
	return component == model.APIServer && slices.ContainsFunc(v.latestProbes(), func(result model.ProbeResult) bool {
		return result.Probe == "apiserver" && result.OK
	})
}

type sourceFunc func(context.Context, model.Sink) error

func (f sourceFunc) Run(ctx context.Context, sink model.Sink) error { return f(ctx, sink) }

// perRun makes a source when it is run, so that it can be given publishers for that run.
func perRun(construct func(run context.Context) model.Source) func() model.Source {
	return func() model.Source {
		return sourceFunc(func(ctx context.Context, sink model.Sink) error { return construct(ctx).Run(ctx, sink) })
	}
}

// tapManifests lets the probes hear what the static-pod source tells diagnosis,
// without either knowing the other.
func (v *views) tapManifests(source model.Source) model.Source {
	return sourceFunc(func(ctx context.Context, sink model.Sink) error {
		return source.Run(ctx, tappedSink{sink, v.pods.publisher(ctx), v.markScanned})
	})
}

type tappedSink struct {
	model.Sink
	publishPods func([]model.StaticPod)
	markScanned func()
}

func (t tappedSink) Emit(o model.Observation) {
	if manifests, ok := o.(model.Manifests); ok {
		t.publishPods(manifests.Pods)
	}
	t.Sink.Emit(o)
}

func (t tappedSink) Status(state model.SourceState, detail string) {
	t.markScanned()
	t.Sink.Status(state, detail)
}

func (v *views) etcdMember() (model.EtcdMember, bool) {
	if member := v.etcd.get(); member != nil {
		return *member, true
	}
	return model.EtcdMember{}, false
}
