package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

func (e *Engine) event(n *node, source string, ev model.Event) {
	ev.Time = wall(ev.Time)
	ev.Container = n.named(ev.Container)
	if ev.Kind == model.Started {
		n.pairStart(&ev)
	}
	ev.Component = cmp.Or(ev.Component, ev.Container.Component())
	n.runsEtcd = n.runsEtcd || ev.Component == model.Etcd
	if strings.HasSuffix(ev.Subject, ".service") && ev.Component.IsControlPlane() && !slices.Contains(n.units, ev.Component) {
		n.units = append(n.units, ev.Component)
	}
	switch ev.Kind {
	case model.Boot:
		e.boot(n, ev)
	case model.Shutdown:
		e.shutdown(n, ev)
	case model.ManifestAdded, model.ManifestChanged, model.ManifestRemoved:
		e.manifestEvent(n, ev)
	case model.Started:
		e.started(n, source, ev)
	case model.Stopped:
		n.loopOf(ev).halfTold = nil
		e.markOldInstanceGone(n, ev.Component, ev.Time)
		e.addEvent(n, ev, actor(ev)+" stopped")
	case model.Crashed:
		e.crashed(n, source, ev)
	case model.Ready:
		e.ready(n, source, ev)
	case model.ConfigChanged:
		e.addEvent(n, ev, ev.Subject+" changed")
	case model.WentDown, model.CameBack, model.Unwatched:
		// The engine makes these itself.
	}
}

// ready handles a log line that says that a component works.
func (e *Engine) ready(n *node, source string, ev model.Event) {
	// A probe knows better: servers log their start well before they are ready.
	probed := ev.Component.IsControlPlane() && n.isChecked(ev.Component, ev.Time)
	if ev.Component == model.APIServer && e.mayBeRemoteAPIServer(n, source, ev) {
		return
	}
	e.markOldInstanceGone(n, ev.Component, ev.Time) // the line is the new instance's
	if !probed {
		e.endGraceBySuccess(n, ev.Component, ev.Time)
	}
	if p, known := n.programs.get(string(ev.Component)); known && p.exit != nil && p.exit.RestartedAt.IsZero() {
		p.exit.RestartedAt = ev.Time
	}
	for _, problem := range e.config.Catalog.WithRule(catalog.MemberDown) {
		if problem.Component == ev.Component {
			e.recovered(n, model.Recovery{Stamp: ev.Stamp, Key: model.Key{Problem: problem.Name}})
		}
	}
}

// isChecked reports whether a check has reported on the component lately.
func (n *node) isChecked(component model.Component, at time.Time) bool {
	return at.Sub(n.checkedAt[component]).Abs() < longestInterval
}

// mayBeRemoteAPIServer reports whether the kubelet's success may be with another
// node's API server, behind a load balancer, while this node's is still starting.
// It is with this one if the same log has shown it being refused on loopback.
func (e *Engine) mayBeRemoteAPIServer(n *node, source string, ev model.Event) bool {
	_, hasOwn := n.pods[string(model.APIServer)]
	return source != "" && hasOwn && ev.Container.Pod == "" &&
		!slices.ContainsFunc(n.current(), func(rec *record) bool {
			problem := e.problemOf(rec)
			return problem.SignOf == model.APIServer && problem.CanMean(catalog.Stopped) &&
				slices.ContainsFunc(rec.Logs.Evidence, func(line model.Evidence) bool { return line.Source == ev.Evidence.Source })
		})
}

func (e *Engine) manifestEvent(n *node, ev model.Event) {
	why, verb := rollingOut, "changed"
	switch ev.Kind {
	case model.ManifestAdded:
		why, verb = starting, "added"
	case model.ManifestRemoved:
		why, verb = removed, "removed"
	default:
	}
	// Other static pods share a component, so one's edit must not excuse the rest.
	if ev.Component.IsControlPlane() {
		e.openGrace(n, ev.Component, why, ev.Time)
		// Where the kubelet's log is all there is, nothing else will show the old pod's end.
		if !n.manifestsWatched && !n.isChecked(ev.Component, ev.Time) {
			e.markOldInstanceGone(n, ev.Component, ev.Time)
		}
	}
	// The logs that showed these were the replaced pod's.
	if ev.Kind != model.ManifestAdded {
		e.endPodFaults(n, n.podKey(ev.Container, ev.Component), ev.Time, 0)
	}
	// A starting kubelet logs every pod as added, and a watch on the directory says more.
	w := n.lastWindow(model.Kubelet)
	if ev.Subject == "" && (n.manifestsWatched || ev.Kind == model.ManifestAdded && w != nil && ev.Time.Sub(w.Start) < sameBoot) {
		return
	}
	e.addEvent(n, ev, fmt.Sprintf("manifest %s: %s", verb, cmp.Or(ev.Subject, actor(ev))))
}
