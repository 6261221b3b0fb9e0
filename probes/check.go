// Package probes defines a check, and runs one as a source. A check asks a part
// of the node how it is. The runner repeats it, times it, turns its errors into
// the source's status, and ends the findings that it no longer sees.
//
// A check only reads, and blames a component only for what it saw of that
// component. The runner drops an attempt during which the agent itself was held
// up, and says that a check cannot see while the loopback that it needs is broken.
package probes

import (
	"cmp"
	"context"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes/dial"
)

// A Check looks at one thing on the node. One goroutine uses it at a time. If it
// keeps connections between attempts, it also has a method Close().
type Check interface {
	Check(ctx context.Context) Outcome
}

// Spec describes a check to the runner and to the agent.
type Spec struct {
	// Name is the source's name in reports, metrics and the settings.
	Name string
	// Area is the area of problems that cannot be called healthy while the check cannot see.
	Area string
	// Watches is the component whose trouble can blind the check, if any.
	Watches model.Component
	// Interval is the time between good attempts. Retry is the pause after a
	// failed one, and is Interval if it is not set.
	Interval, Retry time.Duration
	// NeedsLoopback says that a failed request proves nothing while loopback is broken.
	NeedsLoopback bool
	// ReadsKernel marks a check of the kernel's own figures. It runs only on a Kubernetes
	// node, is not timed, and is believed even while the agent is held up, since
	// that is often the fault that it reports.
	ReadsKernel bool
	// TimesRequests says that the check fills in Outcome.Results. Otherwise the
	// runner times each attempt as one stage.
	TimesRequests bool
	// ChartsConnecting gives the stages of a new connection histograms too. Each
	// histogram costs nine series on every node.
	ChartsConnecting bool
	// New makes the check for one run. It does no I/O.
	New func(*Env) Check
}

// Env is what a check and its runner are given.
type Env struct {
	Host *host.View
	// NodeAddress is the one that the kubelet reports, and StateDir where a check may
	// save what it has learnt. Either may be empty.
	NodeAddress, StateDir string
	dial.Pace
	// Record receives the result of each request or attempt. It may be nil.
	Record func(model.ProbeResult)
	// PublishEtcd receives Outcome.EtcdMember after each attempt. It may be nil.
	PublishEtcd func(*model.EtcdMember)
	// PublishPeers receives Outcome.EtcdPeers in the same way.
	PublishPeers func([]model.EtcdPeer)
	// Nodes lists the cluster's nodes as they are now. It may be nil.
	Nodes func(context.Context) ([]model.ClusterNode, error)
}

// Trace starts the timing of requests to one target. probe is a metric label.
func (e *Env) Trace(probe, target string) *dial.Trace {
	return &dial.Trace{Pace: e.Pace, Probe: probe, Target: target}
}

// Source returns the source that runs the check. It does no I/O.
func (s Spec) Source(env Env) model.Source {
	s.Retry = cmp.Or(s.Retry, s.Interval)
	return &runner{spec: s, env: &env, check: s.New(&env)}
}
