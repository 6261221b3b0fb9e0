package engine

import (
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// A root cause has not ended while what it broke is still broken, or its alert
// would resolve in the middle of the outage. The rules in this file keep it open.

// gone is when the fault, and what it broke, was last there.
func (it *item) gone() time.Time { return model.Later(it.record.gone(), it.recoveredAt) }

// fellSilent reports whether nothing but silence has ended the record.
func (rec *record) fellSilent() bool { return rec.EndedAt.IsZero() }

// awaitRecovery moves the end of each root to the recovery of its effects. An
// effect that does not recover in time becomes a root.
func (e *Engine) awaitRecovery(items []*item) {
	type extension struct {
		until   time.Time
		awaited string
	}
	extensions := map[*item]extension{}
	extend := func(root *item, until time.Time, awaited string) {
		old := extensions[root]
		if old.until = model.Later(old.until, until); old.awaited == "" {
			old.awaited = awaited
		}
		extensions[root] = old
	}
	for _, it := range items {
		if !it.Ended && it.cause != nil && it.cause.Ended && it.root().Ended && !it.root().fellSilent() && it.recoveringFrom() == nil {
			it.cause = nil
		}
	}
	for _, it := range items {
		root := it.root()
		switch {
		case !root.Ended || root.origin != nil || root.judged == model.Info:
		case it == root:
			until, awaited := e.rolloutAfter(root)
			extend(root, until, string(awaited))
		case !e.outlasts(it, root):
			// Nobody will see its silence out, and its cause was seen to end.
			if e.endOfData != nil && !it.Ended && !root.fellSilent() && !it.SeenByCheck && !it.Logs.Lasting && it.origin == nil {
				it.Ended, it.End, it.paused = true, it.Last, false
			}
		case it.Ended:
			extend(root, it.gone(), "")
		default:
			extend(root, time.Time{}, string(it.Problem))
		}
	}
	for root, x := range extensions {
		switch {
		case x.awaited != "":
			root.Ended, root.End, root.awaited = false, time.Time{}, x.awaited
		case x.until.After(root.gone()):
			root.recoveredAt, root.End = x.until, model.Later(root.End, x.until)
		}
	}
}

// outlasts reports whether an effect shows that its ended root's trouble went on.
// Live, only a check can show that: the next log line may be a minute away.
func (e *Engine) outlasts(effect, root *item) bool {
	wentOn := effect.Last.After(root.gone().Add(effectLag))
	switch {
	case effect.Severity == model.Info || effect.problem.Has(catalog.BlindSource):
		return false
	case root.fellSilent():
		return wentOn || !effect.Ended && (effect.problem.Persistent || effect.Logs.Lasting || len(effect.Checks) > 0)
	}
	return effect.recoveringFrom() != nil && (effect.SeenByCheck || wentOn && e.endOfData != nil)
}

// rolloutAfter follows the restart that mending a static pod brings. It returns
// when that was over, or else the component that a check is still waiting for.
func (e *Engine) rolloutAfter(root *item) (until time.Time, awaited model.Component) {
	// The source reports the mend and the change of manifest in one scan.
	const sameChange = 10 * time.Second
	n := e.node(root.Node)
	latestBy := func(component model.Component, t time.Time) (latest *window) {
		for _, w := range n.windows[component] {
			if !w.Start.After(t) {
				latest = w
			}
		}
		return latest
	}
	own := latestBy(root.Component, root.End.Add(sameChange))
	if root.fellSilent() || own == nil || !own.followsEdit() || own.End.Before(root.End) {
		return time.Time{}, ""
	}
	windows := []*window{own}
	if api := latestBy(model.APIServer, own.End); root.Component == model.Etcd && api != nil && api.Occasion == awaitingEtcd && !api.Start.Before(own.Start) {
		windows = append(windows, api)
	}
	for _, w := range windows {
		switch {
		case w.Succeeded || w.Crashed:
			until = model.Later(until, w.End)
		case w.openAt(root.seenUntil) && n.isChecked(w.Component, root.seenUntil):
			awaited = w.Component
		}
	}
	return until, awaited
}

// followsEdit reports whether a change of the pod's manifest opened the window.
func (w *window) followsEdit() bool {
	return w.Component.IsControlPlane() && (w.Occasion == rollingOut || w.Occasion == starting)
}
