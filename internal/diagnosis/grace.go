package diagnosis

import (
	"slices"
	"sort"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/moment"
)

const (
	maxGrace = 5 * time.Minute
	// removalGrace covers an installer that deletes a manifest and writes it anew.
	removalGrace = 10 * time.Second
	// A node that is still alive this long into a shutdown is not shutting down.
	shutdownLimit = 30 * time.Minute
	// graceLead allows for a component logging its stop before we hear the reason.
	graceLead = 2 * time.Second
	// graceLinger lets errors that were under way at the first success die down.
	graceLinger = 15 * time.Second
	// crashReach is how recent a symptom must be for a crash to release it.
	crashReach = 30 * time.Second
	// Saved logs that end within a grace period cannot show its outcome. What is
	// still failing at their end is reported once it has lasted this long.
	unsettledLimit = 45 * time.Second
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
	Component catalog.Component `json:"component"`
	Occasion  occasion          `json:"occasion"`
	Start     time.Time         `json:"start"`
	// End is the deadline until the window closes early.
	End       time.Time `json:"end"`
	Succeeded bool      `json:"succeeded,omitempty"`
	Crashed   bool      `json:"crashed,omitempty"`
	// Disturbed says that the old instance is gone, so that a success is the new
	// one's. After an edit the old one keeps answering for a while.
	Disturbed bool `json:"disturbed,omitempty"`
	// Started lists the containers that have started within the window.
	Started []string `json:"started,omitempty"`
}

func (w *window) openAt(t time.Time) bool {
	return w != nil && !w.Succeeded && !w.Crashed && !t.Before(w.Start) && t.Before(w.End)
}

func (n *node) lastWindow(component catalog.Component) *window {
	if windows := n.windows[component]; len(windows) > 0 {
		return windows[len(windows)-1]
	}
	return nil
}

// openWindow returns the component's window if it is open at t.
func (n *node) openWindow(component catalog.Component, t time.Time) *window {
	if w := n.lastWindow(component); w.openAt(t) {
		return w
	}
	return nil
}

// grant opens a window, or carries on the one that is open.
func (e *Engine) grant(n *node, component catalog.Component, why occasion, at time.Time) {
	if component == "" {
		return
	}
	if component == catalog.AllInOne {
		for _, part := range dependents[component] {
			e.grant(n, part, why, at)
		}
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
		w.Occasion, w.End, w.Disturbed, w.Started = why, end, true, nil
	case !w.openAt(at):
		kept := n.windows[component][max(0, len(n.windows[component])-e.limits.windows):]
		kept = append(kept, &window{Component: component, Occasion: why, Start: at, End: end, Disturbed: fresh})
		n.windows[component] = kept
	case w.Occasion == removed && why == starting:
		w.Occasion, w.End = rollingOut, end
	case why == starting || w.Occasion == shuttingDown:
	case w.Occasion == why && why != removed:
		// Edit upon edit must not keep a fault quiet for ever.
		w.Disturbed, w.Started = fresh, nil
	default:
		w.Occasion, w.End, w.Disturbed, w.Started = why, end, fresh, nil
	}
}

// disturb notes that the component's old instance is gone.
func (e *Engine) disturb(n *node, component catalog.Component, at time.Time) {
	w := n.openWindow(component, at)
	if w == nil || w.Disturbed {
		return
	}
	w.Disturbed = true
	// Until etcd really stops, nothing that ails the API server is its doing.
	if component == catalog.Etcd && w.Occasion == rollingOut {
		e.grant(n, catalog.APIServer, awaitingEtcd, at)
		if waiting := n.openWindow(catalog.APIServer, at); waiting != nil && waiting.Occasion == awaitingEtcd {
			waiting.End = w.End
		}
	}
}

// closable returns the component's window if its success or crash now would
// mean anything: not during a shutdown, nor while it waits for etcd.
func (n *node) closable(component catalog.Component, at time.Time) *window {
	w := n.openWindow(component, at)
	if w == nil || w.Occasion == shuttingDown || w.Occasion == awaitingEtcd && n.openWindow(catalog.Etcd, at) != nil {
		return nil
	}
	return w
}

func (e *Engine) succeed(n *node, component catalog.Component, at time.Time) {
	if w := n.closable(component, at); w != nil && (w.Disturbed || w.Occasion == awaitingEtcd) {
		w.End, w.Succeeded = at, true
		e.revision++
	}
}

// dependents cannot be expected to come up once the key has crashed.
var dependents = map[catalog.Component][]catalog.Component{
	catalog.AllInOne: {
		catalog.Runtime, catalog.Kubelet, catalog.Etcd, catalog.APIServer,
		catalog.ControllerManager, catalog.Scheduler, catalog.Network,
	},
	catalog.Runtime:   {catalog.Kubelet},
	catalog.Etcd:      {catalog.APIServer},
	catalog.APIServer: {catalog.ControllerManager, catalog.Scheduler, catalog.Kubelet},
}

func (e *Engine) fail(n *node, component catalog.Component, at time.Time) {
	if w := n.openWindow(component, at); w != nil {
		if n.closable(component, at) == nil {
			return
		}
		w.End, w.Crashed = at, true
		e.revision++
	}
	for _, dependent := range dependents[component] {
		e.fail(n, dependent, at)
	}
}

// covering lists the windows that had started when the episode opened.
func (n *node) covering(ep *episode, problem *catalog.Problem) []*window {
	if ep.Open {
		return n.windowsAt(ep.OpenedAt, ep, problem)
	}
	return n.windowsAt(ep.Last, ep, problem)
}

// windowsAt lists, for each component that the problem names, the latest window
// that had started by t.
func (n *node) windowsAt(t time.Time, ep *episode, problem *catalog.Problem) []*window {
	components := problem.Grace
	if problem.OwnGrace {
		components = append(slices.Clip(components), ep.Component)
	}
	var found []*window
	for _, component := range components {
		windows := n.windows[component]
		after := sort.Search(len(windows), func(i int) bool { return windows[i].Start.After(t.Add(graceLead)) })
		if after > 0 {
			found = append(found, windows[after-1])
		}
	}
	return found
}

// limit is the time up to which the window excuses the episode's symptoms.
func (w *window) limit(ep *episode) time.Time {
	// A check that first fails after the success has found something new.
	if w.Succeeded && (!ep.WasHeld || !ep.First.After(w.End)) {
		return w.End.Add(graceLinger)
	}
	return w.End
}

// excuses reports whether the episode, last seen at last, lies within the window.
func (w *window) excuses(ep *episode, last time.Time) bool {
	if w.Crashed {
		return last.Add(crashReach).Before(w.End)
	}
	return !last.After(w.limit(ep))
}

// excuse returns a window that makes the episode expected, if there is one.
func (e *Engine) excuse(n *node, ep *episode, problem *catalog.Problem, now time.Time) *window {
	// No start or rollout drops packets or stops a process.
	if ep.WasHeld && ep.Account.OnlyBecause != nil && !slices.Contains(ep.Account.OnlyBecause, catalog.StaticPodMissing) {
		return nil
	}
	last := ep.Last
	if ep.Logs.Lasting {
		if end, ended := e.end(ep, now); ended {
			last = end
		} else {
			last = moment.Later(last, now)
		}
	}
	for _, w := range n.covering(ep, problem) {
		unsettled := e.config.Offline && w.openAt(now) && w.Occasion != shuttingDown && !ep.Logs.Lasting &&
			last.Sub(ep.First) >= unsettledLimit && now.Sub(last) <= crashReach
		// Each turn of a loop is a start, and none of them excuses it.
		ownStart := ep.Logs.Loop && w.Component == ep.Component && w.Occasion == starting
		if w.excuses(ep, last) && !unsettled && !ownStart {
			return w
		}
	}
	return nil
}

// outlivesGrace reports whether a symptom at t is a new fault, rather than more
// of what was expected while a component came up. Otherwise a fault soon after
// a boot would seem to date from the boot.
func (e *Engine) outlivesGrace(n *node, ep *episode, t time.Time, held bool) bool {
	problem, known := e.config.Catalog.Lookup(ep.Problem)
	if !known || len(ep.Holds) > 0 || ep.Logs.Lasting || ep.Logs.Loop {
		return false
	}
	outlives := false
	for _, w := range n.covering(ep, problem) {
		switch {
		case !w.excuses(ep, ep.Last):
		case w.Succeeded && (t.After(w.limit(ep)) || held && t.After(w.End)):
			outlives = true
		case !w.Succeeded && !w.Crashed && t.After(w.End) && t.Sub(ep.Last) > crashReach:
			outlives = true
		case !t.After(w.limit(ep)):
			return false
		}
	}
	return outlives
}
