package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// pace is a number of attempts within a time.
type pace struct {
	count int
	span  time.Duration
}

var (
	// The span is a little over the kubelet's longest back-off, taken twice.
	failingPace = pace{3, 11 * time.Minute}
	// A unit's starts alone must be more, since people restart units by hand.
	restartingPace, frequentPace = pace{5, 3 * time.Minute}, pace{6, 20 * time.Minute}
)

// Several lines tell of each start or crash within this time.
const sameAttempt = 5 * time.Second

// loop remembers the latest attempts of one container or unit.
type loop struct {
	// pod is the UID that the attempts belong to: a new pod starts afresh.
	pod string
	// counts holds the latest restart counts, which several logs tell of.
	counts          []restart
	starts, crashes attempts
	// halfTold is a unit's start that only systemd, or only the program, has logged.
	halfTold *model.Event
}

type restart struct {
	count int
	at    time.Time
}

// isNew records a restart count, and reports whether no log has told of it yet. An
// older count can come round again, once the pod has been started afresh.
func (l *loop) isNew(count int, at time.Time) bool {
	const kept, longestLag = 8, 2 * time.Minute
	for i, old := range l.counts {
		if old.count == count && (i == len(l.counts)-1 || at.Sub(old.at) < longestLag) {
			return false
		}
	}
	l.counts = append(slices.Delete(l.counts, 0, max(0, len(l.counts)+1-kept)), restart{count, at})
	return true
}

type attempts []time.Time

func (a *attempts) add(at time.Time) {
	*a = append(slices.Delete(*a, 0, max(0, len(*a)+1-frequentPace.count)), at)
}

// reach reports whether the latest attempts came at this pace, and since when.
func (a *attempts) reach(p pace) (time.Time, bool) {
	if len(*a) < p.count {
		return time.Time{}, false
	}
	first := (*a)[len(*a)-p.count]
	return first, (*a)[len(*a)-1].Sub(first) <= p.span
}

func (a *attempts) repeats(at time.Time) bool {
	return len(*a) > 0 && at.Sub((*a)[len(*a)-1]) < sameAttempt
}

func (n *node) loopOf(ev model.Event) *loop {
	name := ev.Container.String()
	if name == "" {
		name = n.programKey(ev.Component, ev.Container, ev.Subject)
	}
	l, known := n.loops.get(name)
	if uid := ev.Container.UID; !known || uid != "" && l.pod != "" && uid != l.pod {
		l = &loop{}
	}
	if ev.Container.UID != "" {
		l.pod = ev.Container.UID
	}
	n.loops.put(name, l)
	return l
}

func (e *Engine) started(n *node, source string, ev model.Event) {
	l := n.loopOf(ev)
	if ev.Container == (model.Container{}) {
		// Other services share a component, so one's start must not excuse the rest.
		if e.restarted(n, ev); ev.Component != model.Platform {
			e.unitStarted(n, source, ev, l)
		}
		return
	}
	if e.podStarted(n, ev); ev.Container.IsStatic() {
		e.restarted(n, ev)
	}
	if !l.isNew(ev.Restarts, ev.Time) {
		return
	}
	if ev.Component.IsControlPlane() {
		e.controlPlaneStarted(n, ev)
	}
	if ev.Restarts == 0 {
		if ev.Container.IsStatic() {
			e.addEvent(n, ev, actor(ev)+" started")
		}
		return
	}
	e.addEvent(n, ev, fmt.Sprintf("%s restarted (restart %d)", actor(ev), ev.Restarts))
	if n.isRolloutsVictim(ev) {
		return
	}
	l.starts.add(ev.Time)
	if since, looping := l.starts.reach(failingPace); looping {
		e.looping(n, source, ev, since, fmt.Sprintf("keeps restarting: %d restarts so far", ev.Restarts))
	}
}

// isRolloutsVictim reports whether a controller exits, or comes back, because its
// API server is being replaced. Several valid edits in a row are no crash loop.
func (n *node) isRolloutsVictim(ev model.Event) bool {
	w := n.lastWindow(model.APIServer)
	holdsLease := ev.Component == model.ControllerManager || ev.Component == model.Scheduler || ev.Component == model.Platform
	return holdsLease && w != nil && !w.Crashed && (w.Occasion == rollingOut || w.Occasion == awaitingEtcd) && ev.Time.Sub(w.End) < recoveryTime
}

// controlPlaneStarted follows a start within a grace window. The first is
// expected; a second means that the first crashed.
func (e *Engine) controlPlaneStarted(n *node, ev model.Event) {
	w := n.openWindow(ev.Component, ev.Time)
	switch {
	case w == nil:
	case ev.Restarts > 0 && slices.Contains(w.Started, ev.Container.Name):
		e.endGraceByCrash(n, ev.Component, ev.Time)
	case ev.Restarts > 0 && w.Occasion == rollingOut:
		// The old pod, which the kubelet has yet to replace.
	case !slices.Contains(w.Started, ev.Container.Name):
		w.Started = append(w.Started, ev.Container.Name)
		e.markOldInstanceGone(n, ev.Component, ev.Time)
	}
}

func (e *Engine) unitStarted(n *node, source string, ev model.Event, l *loop) {
	if l.completesStart(ev) || l.starts.repeats(ev.Time) {
		return
	}
	l.halfTold = &model.Event{Subject: ev.Subject}
	e.endGivenUp(n, ev)
	// A start after a crash is a retry, and earns no new grace.
	if w := n.lastWindow(ev.Component); w == nil || !w.Crashed || ev.Time.Sub(w.End) > maxGrace {
		e.openGrace(n, ev.Component, starting, ev.Time)
		if ev.Component == model.Kubelet {
			e.openGrace(n, model.Network, starting, ev.Time) // on a new node its pods start only now
		}
	}
	e.markOldInstanceGone(n, ev.Component, ev.Time)
	e.addEvent(n, ev, actor(ev)+" started")
	l.starts.add(ev.Time)
	for _, p := range []pace{restartingPace, frequentPace} {
		if since, looping := l.starts.reach(p); looping {
			e.endGraceByCrash(n, ev.Component, ev.Time)
			e.looping(n, source, ev, since, fmt.Sprintf("keeps restarting: %d starts in %s", p.count, ev.Time.Sub(since).Round(time.Second)))
			return
		}
	}
}

// completesStart reports whether the event is the other account of the last start.
// A program greets at once, but systemd may say "Started" only when it is ready.
func (l *loop) completesStart(ev model.Event) bool {
	if l.halfTold == nil || (l.halfTold.Subject == "") == (ev.Subject == "") {
		return false
	}
	l.halfTold = nil
	return true
}

// endGivenUp ends the finding that systemd no longer restarts the unit.
func (e *Engine) endGivenUp(n *node, ev model.Event) {
	if problem := e.loopProblem(n, ev); problem != nil && !problem.Has(catalog.MemberDown) {
		for _, rec := range n.selected(model.Key{Problem: problem.Name}) {
			if rec.Logs.Lasting {
				e.endLogged(rec, ev.Time)
			}
		}
	}
}

func (e *Engine) crashed(n *node, source string, ev model.Event) {
	l := n.loopOf(ev)
	l.halfTold = nil
	w := n.openWindow(ev.Component, ev.Time)
	if w != nil && w.Occasion == shuttingDown {
		return
	}
	if !n.isOldPod(ev.Component, ev.Time) && !n.isRolloutsVictim(ev) {
		e.exited(n, source, ev)
	}
	if l.crashes.repeats(ev.Time) {
		return
	}
	if ev.Container.Pod == "" && ev.Component != model.Platform || ev.Component.IsControlPlane() && !n.isOldPod(ev.Component, ev.Time) {
		e.endGraceByCrash(n, ev.Component, ev.Time)
	}
	e.addEvent(n, ev, actor(ev)+" crashed")
	if n.isRolloutsVictim(ev) {
		return
	}
	l.crashes.add(ev.Time)
	if since, looping := l.crashes.reach(failingPace); looping {
		e.looping(n, source, ev, since, "keeps crashing")
	}
}

// isOldPod reports whether a pod that fails now is the one being replaced.
func (n *node) isOldPod(component model.Component, at time.Time) bool {
	w := n.openWindow(component, at)
	return w != nil && w.Occasion == rollingOut && len(w.Started) == 0
}

// symptomOfLoop returns the problem that fits what exits, or nil.
func (e *Engine) symptomOfLoop(n *node, ev model.Event) (model.Symptom, *catalog.Problem) {
	s := model.Symptom{Stamp: ev.Stamp, Weight: model.Proof, Component: ev.Component, Container: ev.Container}
	if ev.Evidence.Text != "" {
		s.Evidence = []model.Evidence{ev.Evidence}
	}
	found := e.loopProblem(n, ev)
	if found == nil {
		return s, nil
	}
	s.Problem = found.Name
	switch {
	case found.Has(catalog.UnitLoop) && ev.Component == model.Platform:
		s.Subject = ev.Subject
	case found.Has(catalog.UnitLoop):
		s.Component = found.Component
	case found.Has(catalog.StaticPodLoop) && !ev.Component.IsControlPlane():
		s.Severity = model.Warning
	}
	if s.Container == (model.Container{}) {
		s.Container = e.loopingContainer(n, &s)
	}
	if _, counts := e.complete(n, &s); !counts {
		return s, nil
	}
	return s, found
}

// looping reports the loop as the problem that fits what loops.
func (e *Engine) looping(n *node, source string, ev model.Event, since time.Time, what string) {
	s, problem := e.symptomOfLoop(n, ev)
	if problem == nil {
		return
	}
	s.Since, s.Summary = since, actor(ev)+" "+what
	// A check that succeeds between two crashes does not disprove the loop.
	rec := e.ongoing(n, &s, false)
	if rec == nil {
		rec = e.begin(n, &s)
	}
	rec.Logs.Loop = true
	// A line that gives the reason says more than a count of attempts.
	e.addLine(rec, problem, source, &s, rankDerived)
}

// loopProblem returns the problem that reports a loop of this container or unit, if any.
func (e *Engine) loopProblem(n *node, ev model.Event) *catalog.Problem {
	isContainer := ev.Container != model.Container{}
	rule := catalog.UnitLoop
	switch {
	case !isContainer && slices.Contains(n.units, ev.Component):
	case ev.Container.IsStatic() || ev.Component.IsControlPlane():
		rule = catalog.StaticPodLoop
	case isContainer:
		rule = catalog.ContainerLoop
	}
	// A unit that holds several components stands for the first of them.
	component := ev.Component
	if parts := e.config.Catalog.Parts(component); len(parts) > 0 {
		component = parts[0]
	}
	for _, problem := range e.config.Catalog.WithRule(rule) {
		if rule != catalog.UnitLoop || problem.Component == component {
			return problem
		}
	}
	return nil
}

// loopingContainer names the container behind a bare log of a control-plane
// component, if the kubelet has already said that one loops.
func (e *Engine) loopingContainer(n *node, s *model.Symptom) model.Container {
	for _, rec := range n.selected(model.Key{Problem: s.Problem}) {
		if _, ended := e.end(rec, s.Time); !ended && rec.Component == s.Component && rec.Container.Pod != "" {
			return rec.Container
		}
	}
	return model.Container{}
}
