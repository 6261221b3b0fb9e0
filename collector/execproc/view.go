package execproc

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// The view is for people to read, and one leak must not crowd out the rest.
const maxViewed, maxViewedOfAKind = 500, 20

// view collects the processes for the debug endpoint.
type view struct {
	table     *table
	now       clock
	processes []model.ExecProcess
}

func (v *view) add(p *process, container, kind string, timeout time.Duration, hung bool) {
	v.processes = append(v.processes, model.ExecProcess{
		PID: p.pid, Container: container, Kind: kind, State: string(p.state), Started: v.now.at(p.started),
		TimeoutSeconds: timeout.Seconds(), Hung: hung, Program: safetext.Line(p.comm), Command: commandText(v.table.argv(p)),
	})
}

func (v *view) addContainer(c *container, fromProbes []leftover) {
	name, now := safetext.Line(c.names.String()), v.table.now
	for _, r := range c.runs[:min(len(c.runs), maxViewedOfAKind)] {
		if r.ended {
			continue
		}
		if kind := r.kind(c, now); kind == kindProbe {
			v.add(r.process(), name, kind, r.timeout, r.hung)
		} else {
			v.add(r.process(), name, kind, 0, false)
		}
	}
	stuck := v.table.stuckRuntimes(c)
	for _, p := range c.runtimes[:min(len(c.runtimes), maxViewedOfAKind)] {
		v.add(p, name, kindRuntime, 0, slices.Contains(stuck, p) || p.run != nil && p.run.hung)
	}
	shown := 0
	for _, p := range c.leftovers {
		// Both lists are sorted oldest first.
		var l leftover
		if len(fromProbes) > 0 && fromProbes[0].process == p {
			l, fromProbes = fromProbes[0], fromProbes[1:]
		} else if p.run == nil && !p.isZombie() {
			continue // A daemon, for all that is known.
		}
		if p.isZombie() {
			v.add(p, name, kindZombie, 0, false)
		} else {
			v.add(p, name, kindOrphan, 0, l.deadline > 0 && now >= l.deadline)
		}
		if shown++; shown == maxViewedOfAKind {
			break
		}
	}
}

// sorted puts hung processes first, and the oldest first among their like.
func (v *view) sorted() []model.ExecProcess {
	slices.SortFunc(v.processes, func(a, b model.ExecProcess) int {
		if a.Hung != b.Hung {
			if a.Hung {
				return -1
			}
			return 1
		}
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.PID, b.PID))
	})
	return v.processes[:min(len(v.processes), maxViewed)]
}
