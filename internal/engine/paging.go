package engine

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Only roots page. The rules in this file keep an effect from becoming one just
// before its cause is confirmed, or just after that has ended.
const (
	// maxWait is the longest that a finding waits for its cause to be confirmed.
	maxWait = 15 * time.Second
	// recoveryTime is how long effects get to clear after their cause has, and
	// backOffTime how long for a container that the kubelet makes wait.
	recoveryTime = 90 * time.Second
	backOffTime  = 6 * time.Minute
)

// withoutWaiting leaves out a new root for the few seconds in which a check is
// confirming what would explain it. Effects are logged first, and would page first.
func (e *Engine) withoutWaiting(items, unconfirmed []*item) []*item {
	if len(unconfirmed) == 0 {
		return items
	}
	l := e.newLinker(unconfirmed)
	waits := map[*item]bool{}
	for _, it := range items {
		if it.cause == nil && !it.Ended && it.Open && it.seenUntil.Sub(it.OpenedAt) <= maxWait {
			// One that was suspected only later does not take back a root.
			pending := l.causeOf(it, atOnset(it))
			waits[it] = pending != nil && !pending.First.After(it.OpenedAt)
		}
	}
	return slices.DeleteFunc(items, func(it *item) bool { return waits[it.root()] })
}

func (it *item) root() *item {
	for it.cause != nil {
		it = it.cause
	}
	return it
}

// keepEscalated lets a root keep the severity of effects that have lately
// ended. Severity is part of an alert's identity, so each change pages again.
func keepEscalated(items []*item) {
	for _, it := range items {
		if root := it.root(); !root.Ended && root.Severity > model.Info {
			root.Severity = max(root.Severity, it.Severity)
		}
	}
}

// presentCause follows an active effect from the cause that started it to the
// one that keeps it up, when outages come one after another.
func (l *linker) presentCause(effect, cause *item) *item {
	const maxOutages = 8
	for range maxOutages {
		if cause == nil || !cause.Ended || !effect.Last.After(cause.gone()) {
			break
		}
		gone := cause.gone()
		next := l.causeOf(effect, timing{effect.Last, func(other *item) bool {
			// What was there all along takes over only from an effect that does not clear.
			isNew := other.Since.After(gone.Add(-checkedCauseSlack))
			return (!other.Ended || other.gone().After(gone)) && (isNew || !effect.mayYetClear(gone))
		}})
		if next == nil {
			break
		}
		cause = next
	}
	return cause
}

// recoveringFrom returns the ended root cause whose aftermath this finding is.
func (it *item) recoveringFrom() *item {
	var (
		root *item
		gone time.Time
	)
	for cause := it.cause; cause != nil; cause = cause.cause {
		if root = cause; cause.Ended {
			gone = model.Later(gone, cause.gone())
		}
	}
	if root == nil || !root.Ended || !it.mayYetClear(gone) {
		return nil
	}
	return root
}

// mayYetClear reports whether the finding is still within its time to recover
// from a cause that ended at gone.
func (it *item) mayYetClear(gone time.Time) bool {
	if it.problem.Persistent {
		return false
	}
	allowed := recoveryTime
	// While etcd or the API server is made to wait, the outage goes on.
	isLoop := it.problem.Has(catalog.StaticPodLoop, catalog.ContainerLoop)
	if isLoop && it.Component != model.Etcd && it.Component != model.APIServer {
		allowed = backOffTime
	}
	// A rollout in the meantime, often the very repair, starts the time afresh.
	return it.Last.Sub(model.Later(gone, it.graceEnd)) <= allowed
}
