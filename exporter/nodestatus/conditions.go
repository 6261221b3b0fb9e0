package nodestatus

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodediag/nodediag/exporter/internal/delivery"
	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	heartbeatInterval = 5 * time.Minute
	// Every watcher of nodes receives each patch, so there are few.
	patchBurst, patchInterval = 5, 10 * time.Second
	maxMessage                = 1000
)

// The values of a condition's status. True means that there is a problem.
const (
	statusTrue    = "True"
	statusFalse   = "False"
	statusUnknown = "Unknown"
)

// node is a Node with only its conditions. As a strategic merge patch it
// changes those that it lists, and no other writer's.
type node struct {
	Status struct {
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

type condition struct {
	Type           string `json:"type"`
	Status         string `json:"status,omitempty"`
	Reason         string `json:"reason,omitempty"`
	Message        string `json:"message,omitempty"`
	LastTransition string `json:"lastTransitionTime,omitempty"`
	LastHeartbeat  string `json:"lastHeartbeatTime,omitempty"`
	Directive      string `json:"$patch,omitempty"`
}

// state is a condition as the agent knows it.
type state struct {
	condition
	// about changes when the message says something new. Ages and counts in it
	// change all the time, and wait for the heartbeat.
	about string
	// undated means that the status has been this since before the agent started.
	undated bool
}

type conditions struct {
	config  Config
	tracker *delivery.Tracker
	changed delivery.Signal

	mu sync.Mutex
	// states is nil before the first report.
	states []state
}

func newConditions(config Config) *conditions {
	return &conditions{config: config, tracker: delivery.NewTracker("node conditions", config.Logger), changed: delivery.NewSignal()}
}

func (c *conditions) update(current *model.Report, now time.Time) {
	states := c.config.judge(current)

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, old := range c.states {
		// The settings no longer declare it, and nothing else would ever clear it.
		if !slices.ContainsFunc(states, func(s state) bool { return s.Type == old.Type }) {
			states = append(states, removed(old.Type))
		}
	}
	for i := range states {
		s := &states[i]
		s.LastTransition = timestamp(now)
		at := slices.IndexFunc(c.states, func(old state) bool { return old.Type == s.Type })
		if s.undated = at < 0; s.undated {
			c.changed.Raise()
			continue
		}
		old := c.states[at]
		if s.Status == old.Status {
			s.LastTransition, s.undated = old.LastTransition, old.undated
		}
		if s.Status != old.Status || s.about != old.about {
			c.changed.Raise()
		}
	}
	c.states = states
}

func (c *conditions) run(ctx context.Context) {
	limiter := rate.NewLimiter(rate.Every(patchInterval), patchBurst)
	select {
	case <-c.changed:
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		err := c.write(ctx)
		if ctx.Err() != nil {
			return
		}
		if c.tracker.Record(err); err != nil {
			c.tracker.Pause(ctx)
			continue
		}
		c.changed.Wait(ctx, heartbeatInterval)
		if limiter.Wait(ctx) != nil {
			<-ctx.Done() // Its deadline comes before the next turn.
		}
	}
}

func (c *conditions) write(ctx context.Context) error {
	path := "/api/v1/nodes/" + c.config.Node
	if c.isUndated() {
		existing, err := kube.Get[node](ctx, c.config.Client, path)
		if err != nil {
			return err
		}
		c.adoptDates(existing.Status.Conditions)
	}
	_, err := kube.Patch(ctx, c.config.Client, path+"/status", c.patch(time.Now()))
	return err
}

func (c *conditions) isUndated() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.states, func(s state) bool { return s.undated })
}

// adoptDates keeps a restart of the agent from looking like a transition.
func (c *conditions) adoptDates(existing []condition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.states {
		s := &c.states[i]
		for _, old := range existing {
			if s.undated && old.Type == s.Type && old.Status == s.Status && old.LastTransition != "" {
				s.LastTransition = old.LastTransition
			}
		}
		s.undated = false
	}
}

func (c *conditions) patch(now time.Time) *node {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.changed: // This patch covers it.
	default:
	}
	var patch node
	for _, s := range c.states {
		s.LastHeartbeat = timestamp(now)
		if s.Directive != "" {
			s.condition = removed(s.Type).condition
		}
		patch.Status.Conditions = append(patch.Status.Conditions, s.condition)
	}
	return &patch
}
