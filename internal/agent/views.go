package agent

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// views holds what sources know that is no finding, for other sources and for
// the exporters.
type views struct {
	inventory latest[model.Inventory]
	processes latest[[]model.ExecProcess]
	pods      latest[[]model.StaticPod]
	etcd      atomic.Pointer[model.EtcdMember]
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

type latest[T any] struct{ value atomic.Pointer[T] }

func (l *latest[T]) set(value T) { l.value.Store(&value) }

func (l *latest[T]) forget() { l.value.Store(nil) }

func (l *latest[T]) get() (value T) {
	if stored := l.value.Load(); stored != nil {
		return *stored
	}
	return value
}

// staticPods waits a moment for the first scan, or the probes would begin by
// taking a control-plane node for a worker.
func (v *views) staticPods() []model.StaticPod {
	const firstScanLimit = time.Second
	if v.scanned.Err() == nil {
		limit := time.AfterFunc(firstScanLimit, v.markScanned)
		<-v.scanned.Done()
		limit.Stop()
	}
	return v.pods.get()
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

// forgetting clears a source's view when it stops, fails or is given up on, so
// that its last word is not served as current.
func forgetting(forget func(), source model.Source) model.Source {
	return sourceFunc(func(ctx context.Context, sink model.Sink) error {
		context.AfterFunc(ctx, forget)
		return source.Run(ctx, sink)
	})
}

// tapManifests lets the probes hear what the static-pod source tells diagnosis,
// without either knowing the other.
func (v *views) tapManifests(source model.Source) model.Source {
	return sourceFunc(func(ctx context.Context, sink model.Sink) error { return source.Run(ctx, tappedSink{sink, v}) })
}

type tappedSink struct {
	model.Sink
	views *views
}

func (t tappedSink) Emit(o model.Observation) {
	if manifests, ok := o.(model.Manifests); ok {
		t.views.pods.set(manifests.Pods)
	}
	t.Sink.Emit(o)
}

func (t tappedSink) Status(state model.SourceState, detail string) {
	t.views.markScanned()
	t.Sink.Status(state, detail)
}

func (v *views) etcdMember() (model.EtcdMember, bool) {
	if member := v.etcd.Load(); member != nil {
		return *member, true
	}
	return model.EtcdMember{}, false
}
