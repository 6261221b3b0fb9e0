package engine

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	maxGrace = 5 * time.Minute
	// removalGrace covers an installer that deletes a manifest and writes it anew.
	removalGrace = 10 * time.Second
	// A node that is still alive this long into a shutdown is not shutting down.
	shutdownLimit = 30 * time.Minute
)

// occasion is why a window opened. The values are stored.
type occasion string

const (
	shuttingDown occasion = "shutdown"
	booting      occasion = "boot"
	starting     occasion = "start"
	rollingOut   occasion = "rollout"
	removed      occasion = "removal"
	// awaitingEtcd is the API server's window while its etcd rolls out.
	awaitingEtcd occasion = "etcd-rollout"
)

func (o occasion) reason() string {
	switch o {
	case shuttingDown:
		return "is stopping for a shutdown"
	case booting:
		return "is starting after a boot"
	case rollingOut, removed:
		return "is being replaced after a change to its manifest"
	case awaitingEtcd:
		return "is waiting for etcd's rollout"
	case starting:
	}
	return "is starting"
}

// window is a time in which a component's errors are expected. The tags are the
// stored form.
type window struct {
	Component model.Component `json:"component"`
	Occasion  occasion        `json:"occasion"`
	Start     time.Time       `json:"start"`
	// End is the deadline until the window closes early.
	End       time.Time `json:"end"`
	Succeeded bool      `json:"succeeded,omitempty"`
	Crashed   bool      `json:"crashed,omitempty"`
	// OldInstanceGone says that the old instance is gone, so that a success is
	// the new one's. After an edit the old one keeps answering for a while.
	OldInstanceGone bool `json:"disturbed,omitempty"`
	// Started lists the containers that have started within the window.
	Started []string `json:"started,omitempty"`
}

func (w *window) openAt(t time.Time) bool {
	return w != nil && !w.Succeeded && !w.Crashed && !t.Before(w.Start) && t.Before(w.End)
}

// awaitsNewInstance reports whether a rollout is still under way. A scheduler or a controller
// manager that stands by never says that it works, so it is given a minute.
func (w *window) awaitsNewInstance(now time.Time) bool {
	mayStandBy := w.Component == model.Scheduler || w.Component == model.ControllerManager
	return w.Occasion == rollingOut && (!mayStandBy || len(w.Started) == 0 || now.Sub(w.Start) < time.Minute)
}

func (n *node) lastWindow(component model.Component) *window {
	if windows := n.windows[component]; len(windows) > 0 {
		return windows[len(windows)-1]
	}
	return nil
}

// openWindow returns the component's window if it is open at t.
func (n *node) openWindow(component model.Component, t time.Time) *window {
	if w := n.lastWindow(component); w.openAt(t) {
		return w
	}
	return nil
}

// openGrace opens a window, or carries on the one that is open.
func (e *Engine) openGrace(n *node, component model.Component, why occasion, at time.Time) {
	if component == "" {
		return
	}
	for _, part := range e.config.Catalog.Parts(component) {
		e.openGrace(n, part, why, at)
	}
	end := at.Add(maxGrace)
	if why == removed {
		end = at.Add(removalGrace)
	}
	fresh := why == booting || why == starting
	w := n.lastWindow(component)
	switch {
	case w != nil && at.Before(w.Start):
	case w != nil && w.Occasion == shuttingDown && why == booting && n.life.LastSeen.Sub(w.Start) < shutdownLimit:
		w.Occasion, w.End, w.OldInstanceGone, w.Started = why, end, true, nil
	case !w.openAt(at):
		kept := n.windows[component][max(0, len(n.windows[component])-e.limits.windows):]
		kept = append(kept, &window{Component: component, Occasion: why, Start: at, End: end, OldInstanceGone: fresh})
		n.windows[component] = kept
	case w.Occasion == removed && why == starting:
		w.Occasion, w.End = rollingOut, end
	case why == starting || w.Occasion == shuttingDown:
	case w.Occasion == why && why != removed:
		// Edit upon edit must not keep a fault quiet for ever.
		w.OldInstanceGone, w.Started = fresh, nil
	default:
		w.Occasion, w.End, w.OldInstanceGone, w.Started = why, end, fresh, nil
	}
}

// markOldInstanceGone notes that the component's old instance is gone.
func (e *Engine) markOldInstanceGone(n *node, component model.Component, at time.Time) {
	w := n.openWindow(component, at)
	if w == nil || w.OldInstanceGone {
		return
	}
	w.OldInstanceGone = true
	// Until etcd really stops, nothing that ails the API server is its doing.
	if component == model.Etcd && w.Occasion == rollingOut {
		e.openGrace(n, model.APIServer, awaitingEtcd, at)
		if waiting := n.openWindow(model.APIServer, at); waiting != nil && waiting.Occasion == awaitingEtcd {
			waiting.End = w.End
		}
	}
}

// closable returns the component's window if its success or crash now would
// mean anything: not during a shutdown, nor while it waits for etcd.
func (n *node) closable(component model.Component, at time.Time) *window {
	w := n.openWindow(component, at)
	if w == nil || w.Occasion == shuttingDown || w.Occasion == awaitingEtcd && n.openWindow(model.Etcd, at) != nil {
		return nil
	}
	return w
}

func (e *Engine) endGraceBySuccess(n *node, component model.Component, at time.Time) {
	if w := n.closable(component, at); w != nil && (w.OldInstanceGone || w.Occasion == awaitingEtcd) {
		w.End, w.Succeeded = at, true
		e.revision++
	}
}

// dependents cannot be expected to come up once the key has crashed.
var dependents = map[model.Component][]model.Component{
	model.Runtime:   {model.Kubelet},
	model.Etcd:      {model.APIServer},
	model.APIServer: {model.ControllerManager, model.Scheduler, model.Kubelet},
}

func (e *Engine) endGraceByCrash(n *node, component model.Component, at time.Time) {
	if w := n.openWindow(component, at); w != nil {
		if n.closable(component, at) == nil {
			return
		}
		w.End, w.Crashed = at, true
		e.revision++
	}
	for _, dependent := range slices.Concat(e.config.Catalog.Parts(component), dependents[component]) {
		e.endGraceByCrash(n, dependent, at)
	}
}
