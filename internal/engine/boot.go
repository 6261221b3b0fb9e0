package engine

import (
	"cmp"
	"time"

	"github.com/nodediag/nodediag/internal/model"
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
	l.FirstSeen, l.LastSeen = model.Earlier(l.FirstSeen, wall(t)), model.Later(l.LastSeen, wall(t))
}

func (e *Engine) boot(n *node, ev model.Event) {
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
	for _, rec := range n.current() {
		if ends := e.problemOf(rec).EndsAtBoot; ends != nil && *ends {
			e.endLogged(rec, ev.Time)
		}
	}
	n.restartedAll(ev.Time)
	e.openGraceForAll(n, booting, ev.Time)
	e.addEvent(n, ev, summary)
}

func (e *Engine) shutdown(n *node, ev model.Event) {
	if n.life.ShutdownAt.After(n.life.BootAt) && ev.Time.Sub(n.life.ShutdownAt) < maxGrace {
		return
	}
	n.life.ShutdownAt = ev.Time
	e.openGraceForAll(n, shuttingDown, ev.Time)
	e.addEvent(n, ev, "began a planned shutdown")
}

func (e *Engine) openGraceForAll(n *node, why occasion, at time.Time) {
	for _, component := range model.Components() {
		if component != model.Agent {
			e.openGrace(n, component, why, at)
		}
	}
}
