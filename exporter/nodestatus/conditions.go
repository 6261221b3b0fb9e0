package nodestatus

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodediag/nodediag/exporter/internal/delivery"
	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules/catalog"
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
	byType := map[string][]*model.Finding{}
	for i := range current.Findings {
		// Remediators drain a node for its conditions, which would not help an application.
		if f := &current.Findings[i]; f.Active() && f.Severity >= model.Warning && !isApplications(f, c.config.Catalog) {
			conditionType := conditionTypeOf(c.config.Catalog, f.Problem)
			byType[conditionType] = append(byType[conditionType], f)
		}
	}
	var states []state
	for _, a := range areas {
		states = append(states, newState(a.conditionType, byType[a.conditionType], a.failing(current.Sources, c.config.SourceAreas), now))
	}
	states = append(states, newState(otherType, byType[otherType], "", now))

	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range states {
		s := &states[i]
		if c.states == nil {
			s.undated = true
			c.changed.Raise()
			continue
		}
		old := c.states[i]
		if s.Status == old.Status {
			s.LastTransition, s.undated = old.LastTransition, old.undated
		} else if !old.undated {
			// A finding can date from before the last transition.
			s.LastTransition = max(s.LastTransition, min(old.LastTransition, timestamp(now)))
		}
		if s.Status != old.Status || s.about != old.about {
			c.changed.Raise()
		}
	}
	c.states = states
}

// isApplications reports whether the fault lies in an application, and not in the node.
func isApplications(f *model.Finding, problems *catalog.Catalog) bool {
	problem, known := problems.Lookup(f.Problem)
	return known && problem.ApplicationSeverity != 0 && f.Component == model.Application
}

// newState describes an area by the first of its findings, which is the worst.
func newState(conditionType string, findings []*model.Finding, failingSources string, now time.Time) state {
	s := state{condition: condition{Type: conditionType, LastTransition: timestamp(now)}}
	switch {
	case len(findings) > 0:
		first := findings[0]
		s.Status, s.Reason, s.Message = statusTrue, string(first.Problem), safetext.Truncate(safetext.Line(first.Summary), maxMessage)
		if len(findings) > 1 {
			s.Message += fmt.Sprintf(" (and %d more)", len(findings)-1)
		}
		s.about = fmt.Sprintf("%s %d", first.ID, len(findings))
		for _, f := range findings {
			s.LastTransition = min(s.LastTransition, timestamp(cmp.Or(f.Since, now)))
		}
	case failingSources != "":
		s.Status, s.Reason, s.Message = statusUnknown, string(sourceFailing), "nodediag cannot see: "+failingSources
		s.about = failingSources
	default:
		s.Status, s.Reason, s.Message = statusFalse, "NoFindings", "nodediag has no findings in this area"
	}
	return s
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
		if s.Type == otherType && s.Status == statusFalse {
			s.condition = condition{Type: otherType, Directive: "delete"}
		}
		patch.Status.Conditions = append(patch.Status.Conditions, s.condition)
	}
	return &patch
}
