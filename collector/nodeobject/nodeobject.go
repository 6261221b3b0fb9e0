// Package nodeobject watches the node's own Node, for its labels and its cordon.
package nodeobject

import (
	"context"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

// Source reports the Node whenever it changes. The engine remembers it, so an
// outage of the API server is no failure here.
type Source struct {
	// Client is nil if there are no credentials, and Unavailable then says why.
	Client      *kube.Client
	Unavailable error
	Node        string
	// Needed says that a setting depends on the Node, so that lacking access is a failure.
	Needed bool

	mu     sync.Mutex
	health kube.Health
	// isMissing says that the API server has no Node of this name.
	isMissing bool
}

type apiNode struct {
	Metadata struct {
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable bool `json:"unschedulable"`
	} `json:"spec"`
}

func (n *apiNode) reduce() model.NodeObject {
	return model.NodeObject{Labels: n.Metadata.Labels, Cordoned: n.Spec.Unschedulable}
}

// Run implements model.Source.
func (s *Source) Run(ctx context.Context, sink model.Sink) error {
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	defer following.Wait()
	defer cancel()
	if s.Client != nil {
		following.Go(func() { s.follow(ctx, sink) })
		// The first status says that the source has caught up.
		sleep.For(ctx, time.Second)
	}
	for ; ctx.Err() == nil; sleep.For(ctx, sleep.Aligned(model.StatusInterval)) {
		sink.Status(s.status())
	}
	return nil
}

func (s *Source) follow(ctx context.Context, sink model.Sink) {
	found := func(objects []model.NodeObject) {
		s.mu.Lock()
		s.isMissing = len(objects) == 0
		s.mu.Unlock()
		for _, object := range objects {
			object.Time = time.Now()
			sink.Emit(object)
		}
	}
	kube.Follow(ctx, s.Client, kube.Selection{Path: "/api/v1/nodes", Fields: "metadata.name=" + s.Node}, (*apiNode).reduce, kube.Handler[model.NodeObject]{
		Listed:  found,
		Changed: func(object model.NodeObject) { found([]model.NodeObject{object}) },
		Deleted: func(model.NodeObject) { found(nil) },
		Status:  func(err error) { s.setFailure(err); sink.Status(s.status()) },
	})
}

func (s *Source) setFailure(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.health.Record(err)
}

func (s *Source) status() (model.SourceState, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lack string
	switch {
	case s.Client == nil:
		lack = s.Unavailable.Error()
	case s.health.IsRefused():
		lack = "not allowed to list and watch nodes: " + kube.Describe(s.health.Failure)
	case s.health.Failure != nil:
		return model.SourceOK, "using the labels that were last seen, if any: " + kube.Describe(s.health.Failure)
	case s.isMissing:
		lack = "the API server has no Node named " + s.Node
	default:
		return model.SourceOK, "watching the labels of " + s.Node
	}
	if s.Needed {
		return model.SourceFailing, "node_selector and cordoned in the settings cannot be checked: " + lack
	}
	return model.SourceAbsent, lack
}
