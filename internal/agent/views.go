package agent

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/report"
)

// views holds what sources know that is no finding, for other sources and for
// the exporters.
type views struct {
	inventory latest[report.Inventory]
	processes latest[[]report.ExecProcess]
	pods      latest[[]observe.StaticPod]
	etcd      atomic.Pointer[report.EtcdMember]
	// probeRecorders is set before any source runs.
	probeRecorders []func(report.ProbeResult)

	// scanned ends after the first look at the manifests, or soon without one.
	scanned     context.Context
	markScanned context.CancelFunc

	mu     sync.Mutex
	probes []report.ProbeResult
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
func (v *views) staticPods() []observe.StaticPod {
	const firstScanLimit = time.Second
	if v.scanned.Err() == nil {
		limit := time.AfterFunc(firstScanLimit, v.markScanned)
		<-v.scanned.Done()
		limit.Stop()
	}
	return v.pods.get()
}

func (v *views) recordProbe(result report.ProbeResult) {
	const maxTargets = 64
	for _, record := range v.probeRecorders {
		record(result)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.probes = slices.DeleteFunc(v.probes, func(old report.ProbeResult) bool {
		return old.Probe == result.Probe && old.Target == result.Target
	})
	v.probes = append(slices.Delete(v.probes, 0, max(0, len(v.probes)-maxTargets)), result)
}

func (v *views) latestProbes() []report.ProbeResult {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.probes)
}

// answers reports whether the latest probe of a component on this node passed.
// Only the API server's is sure to be of the local one.
func (v *views) answers(component catalog.Component) bool {
	return component == catalog.APIServer && slices.ContainsFunc(v.latestProbes(), func(result report.ProbeResult) bool {
		return result.Probe == "apiserver" && result.OK
	})
}

type sourceFunc func(context.Context, observe.Sink) error

func (f sourceFunc) Run(ctx context.Context, sink observe.Sink) error { return f(ctx, sink) }

// forgetting clears a source's view when it stops, fails or is given up on, so
// that its last word is not served as current.
func forgetting(forget func(), source observe.Source) observe.Source {
	return sourceFunc(func(ctx context.Context, sink observe.Sink) error {
		context.AfterFunc(ctx, forget)
		return source.Run(ctx, sink)
	})
}

// tapManifests lets the probes hear what the static-pod source tells diagnosis,
// without either knowing the other.
func (v *views) tapManifests(source observe.Source) observe.Source {
	return sourceFunc(func(ctx context.Context, sink observe.Sink) error { return source.Run(ctx, tappedSink{sink, v}) })
}

type tappedSink struct {
	observe.Sink
	views *views
}

func (t tappedSink) Emit(o observe.Observation) {
	if manifests, ok := o.(observe.Manifests); ok {
		t.views.pods.set(manifests.Pods)
	}
	t.Sink.Emit(o)
}

func (t tappedSink) Status(state report.SourceState, detail string) {
	t.views.markScanned()
	t.Sink.Status(state, detail)
}

func (v *views) etcdMember() (report.EtcdMember, bool) {
	if member := v.etcd.Load(); member != nil {
		return *member, true
	}
	return report.EtcdMember{}, false
}
