package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/moment"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/report"
)

// sameBoot is how far apart the several signs of one boot or shutdown can lie.
const sameBoot = 2 * time.Minute

// lifecycle follows a node's boots. The tags are the stored form.
type lifecycle struct {
	BootAt     time.Time `json:"boot_at,omitzero"`
	BootID     string    `json:"boot_id,omitempty"`
	ShutdownAt time.Time `json:"shutdown_at,omitzero"`
	// FirstSeen tells a first boot from one that followed a crash.
	FirstSeen time.Time `json:"first_seen,omitzero"`
	// LastSeen tells a long maintenance from a shutdown that was called off.
	LastSeen time.Time `json:"last_seen,omitzero"`
}

func (l *lifecycle) sawAt(t time.Time) {
	l.FirstSeen, l.LastSeen = moment.Earlier(l.FirstSeen, wall(t)), moment.Later(l.LastSeen, wall(t))
}

func (e *Engine) event(n *node, source string, ev observe.Event) {
	ev.Time = wall(ev.Time)
	ev.Container = n.named(ev.Container)
	ev.Component = cmp.Or(ev.Component, ev.Container.Component())
	n.heardEtcd = n.heardEtcd || ev.Component == catalog.Etcd
	if strings.HasSuffix(ev.Subject, ".service") && ev.Component.IsControlPlane() && !slices.Contains(n.units, ev.Component) {
		n.units = append(n.units, ev.Component)
	}
	switch ev.Kind {
	case report.Boot:
		e.boot(n, ev)
	case report.Shutdown:
		e.shutdown(n, ev)
	case report.ManifestAdded, report.ManifestChanged, report.ManifestRemoved:
		e.manifestEvent(n, ev)
	case report.Started:
		e.started(n, source, ev)
	case report.Stopped:
		e.disturb(n, ev.Component, ev.Time)
		e.record(n, ev, actor(ev)+" stopped")
	case report.Crashed:
		e.crashed(n, source, ev)
	case report.Ready:
		e.ready(n, source, ev)
	}
}

// ready takes a log's word that a component works.
func (e *Engine) ready(n *node, source string, ev observe.Event) {
	// A probe's word is better: servers log their start well before they are ready.
	const probeGap = 15 * time.Second
	probed := ev.Component.IsControlPlane() && ev.Time.Sub(n.checkedAt[ev.Component]).Abs() < probeGap
	if ev.Component == catalog.APIServer && n.heardElsewhere(source, ev) {
		return
	}
	e.disturb(n, ev.Component, ev.Time) // the line is the new instance's
	if !probed {
		e.succeed(n, ev.Component, ev.Time)
	}
	if ev.Component == catalog.Etcd {
		e.recovered(n, observe.Recovery{Stamp: ev.Stamp, Key: observe.Key{Problem: catalog.EtcdMemberDown}})
	}
}

// heardElsewhere reports whether the kubelet's success may be with another
// node's API server, behind a load balancer, while this node's is still starting.
// It is with this one if the same log has shown it being refused on loopback.
func (n *node) heardElsewhere(source string, ev observe.Event) bool {
	_, hasOwn := n.pods[string(catalog.APIServer)]
	return source != "" && hasOwn && ev.Container.Pod == "" &&
		!slices.ContainsFunc(n.selected(observe.Key{Problem: catalog.APIServerRefused}), func(ep *episode) bool {
			return slices.ContainsFunc(ep.Logs.Evidence, func(line report.Evidence) bool { return line.Source == ev.Evidence.Source })
		})
}

func (e *Engine) boot(n *node, ev observe.Event) {
	life := &n.life
	planned := life.ShutdownAt.After(life.BootAt)
	otherID := ev.Subject != "" && life.BootID != "" && ev.Subject != life.BootID
	known := ev.Subject != "" && ev.Subject == life.BootID || !life.BootAt.IsZero() && ev.Time.Sub(life.BootAt) < sameBoot
	if known && !planned && !otherID {
		life.BootID = cmp.Or(life.BootID, ev.Subject)
		return
	}
	summary := "booted"
	if planned {
		summary = "booted after a planned shutdown"
	} else if !life.FirstSeen.IsZero() && life.FirstSeen.Before(ev.Time) {
		summary = "booted; no orderly shutdown was seen"
	}
	life.BootAt, life.BootID = ev.Time, ev.Subject
	for _, ep := range n.current() {
		if ep.Problem == catalog.PlannedReboot || ep.Component == catalog.Kernel && ep.Problem != catalog.DiskFull {
			e.dismissLogs(ep, ev.Time)
		}
	}
	e.grantAll(n, booting, ev.Time)
	e.record(n, ev, summary)
}

func (e *Engine) shutdown(n *node, ev observe.Event) {
	if n.life.ShutdownAt.After(n.life.BootAt) && ev.Time.Sub(n.life.ShutdownAt) < maxGrace {
		return
	}
	n.life.ShutdownAt = ev.Time
	e.grantAll(n, shuttingDown, ev.Time)
	e.record(n, ev, "began a planned shutdown")
}

func (e *Engine) grantAll(n *node, why occasion, at time.Time) {
	for _, component := range catalog.Components() {
		if component != catalog.Agent {
			e.grant(n, component, why, at)
		}
	}
}

func (e *Engine) manifestEvent(n *node, ev observe.Event) {
	why, verb := rollingOut, "changed"
	switch ev.Kind {
	case report.ManifestAdded:
		why, verb = starting, "added"
	case report.ManifestRemoved:
		why, verb = removed, "removed"
	default:
	}
	// Other static pods share a component, so one's edit must not excuse the rest.
	if ev.Component.IsControlPlane() {
		e.grant(n, ev.Component, why, ev.Time)
		// Saved logs may hold no word from the pod itself.
		if e.config.Offline {
			e.disturb(n, ev.Component, ev.Time)
		}
	}
	// The logs that showed these were the replaced pod's.
	if ev.Kind != report.ManifestAdded {
		e.dismissPodFaults(n, n.podKey(ev.Container, ev.Component), ev.Time, 0)
	}
	// A starting kubelet logs every pod as added, and live the directory is watched.
	w := n.lastWindow(catalog.Kubelet)
	if ev.Subject == "" && (!e.config.Offline || ev.Kind == report.ManifestAdded && w != nil && ev.Time.Sub(w.Start) < sameBoot) {
		return
	}
	e.record(n, ev, fmt.Sprintf("manifest %s: %s", verb, cmp.Or(ev.Subject, actor(ev))))
}

// working takes a check's word that the component is fine.
func (e *Engine) working(n *node, component catalog.Component, at time.Time) {
	n.checkedAt[component] = at
	e.succeed(n, component, at)
	if component.IsControlPlane() {
		e.dismissPodFaults(n, string(component), at, loopCalm)
	}
}

// dismissPodFaults ends what logs showed of a pod's failure to run, if they
// have been quiet for calm.
func (e *Engine) dismissPodFaults(n *node, pod string, at time.Time, calm time.Duration) {
	for _, problem := range []catalog.Name{catalog.StaticPodCrashLoop, catalog.StaticPodBadCommand} {
		for _, ep := range n.selected(observe.Key{Problem: problem}) {
			if pod != "" && n.podKey(ep.Container, ep.Component) == pod && at.Sub(ep.Logs.Last) >= calm {
				e.dismissLogs(ep, at)
			}
		}
	}
}

// actor names what an event is about.
func actor(ev observe.Event) string {
	return cmp.Or(ev.Container.String(), ev.Subject, string(ev.Component))
}

// record puts an event on the timeline, once however many sources tell of it.
func (e *Engine) record(n *node, ev observe.Event, summary string) {
	const sameEvent, lookBack = 8 * time.Second, 32
	mark := report.Event{
		Time: ev.Time, Node: n.name, Kind: ev.Kind, Component: ev.Component,
		Subject: cleanSubject(cmp.Or(ev.Subject, ev.Container.String())), Summary: clean(summary, maxSummaryBytes),
	}
	if ev.Evidence.Text != "" {
		mark.Evidence = &cleanEvidence([]report.Evidence{ev.Evidence})[0]
	}
	for _, old := range e.events[max(0, len(e.events)-lookBack):] {
		if old.Node != mark.Node || old.Kind != mark.Kind || old.Component != mark.Component {
			continue
		}
		// A unit's start is told by systemd and by the program, under two names.
		isUnit := ev.Container == (observe.Container{}) && (ev.Kind == report.Started || ev.Kind == report.Stopped || ev.Kind == report.Crashed)
		apart := old.Time.Sub(mark.Time).Abs()
		if isUnit && apart < sameEvent || old.Summary == mark.Summary && (apart == 0 || ev.Kind != report.ManifestChanged && apart < sameEvent) {
			return
		}
	}
	e.events = append(e.events, mark)
	e.revision++
	if len(e.events) > e.limits.events {
		e.events = shed(e.events, e.limits.events, func(old report.Event) bool {
			return old.Kind == report.Started || old.Kind == report.Crashed
		})
	}
}

// shed cuts a list that is over its limit to nine tenths of it. It drops the
// oldest minor items first, down to half of the limit, so that a flood of them
// does not push out the rest.
func shed[T any](items []T, limit int, minor func(T) bool) []T {
	excess := len(items) - limit*9/10
	spare := -limit / 2
	for _, item := range items {
		if minor(item) {
			spare++
		}
	}
	items = slices.DeleteFunc(items, func(item T) bool {
		drop := excess > 0 && spare > 0 && minor(item)
		if drop {
			excess, spare = excess-1, spare-1
		}
		return drop
	})
	return slices.Delete(items, 0, max(excess, 0))
}
