// Package clock notices a clock that is stepped, or that is no longer synchronised.
package clock

import (
	"context"
	"fmt"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "clock", Area: "Certificates and time", Interval: 5 * time.Second, ReadsKernel: true,
	New: func(*probes.Env) probes.Check { return &check{read: readClock} },
}

const (
	// largeStep is half of what makes a leader lose its lease.
	largeStep = 5 * time.Second
	// stepLasts is how long a step is reported, and settling how long after a boot it is routine.
	stepLasts, settling = 5 * time.Minute, 10 * time.Minute
)

// reading is the kernel's view of its clock.
type reading struct {
	wall time.Time
	// uptime goes on through a suspend, and is never set.
	uptime       time.Duration
	synchronised bool
	// maxError is how wrong the kernel thinks that it may be.
	maxError time.Duration
}

type check struct {
	read func() (reading, error)
	last reading
	// step is the sum of the recent steps, the latest of which came at the uptime steppedAt.
	step, steppedAt time.Duration
	// synchronisedAt is an uptime, or zero for a clock that no daemon has kept.
	synchronisedAt time.Duration
}

func (c *check) Check(context.Context) probes.Outcome {
	now, err := c.read()
	if err != nil {
		return probes.Outcome{Blind: err}
	}
	if now.uptime-c.steppedAt > stepLasts {
		c.step = 0
	}
	// A daemon's first correction is routine, whenever it comes.
	isFirstCorrection := now.uptime < settling && c.synchronisedAt == 0 && now.synchronised || now.uptime < time.Minute
	if step := now.wall.Sub(c.last.wall) - (now.uptime - c.last.uptime); !c.last.wall.IsZero() && step.Abs() >= largeStep && !isFirstCorrection {
		c.step, c.steppedAt = c.step+step, now.uptime
	}
	c.last = now
	var snapshot model.Snapshot
	if c.step.Abs() >= largeStep {
		direction := "forward"
		if c.step < 0 {
			direction = "back"
		}
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{
			Problem: clockStepped, Subject: "clock", Summary: fmt.Sprintf("The node's clock was set %s by %s", direction, c.step.Abs().Round(time.Second)),
		})
	}
	detail := "synchronised"
	switch {
	case now.synchronised:
		c.synchronisedAt = now.uptime
	case c.synchronisedAt == 0:
		detail = "steps only; no daemon has been seen to synchronise it"
	default:
		detail = "not synchronised"
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{Problem: clockUnsynchronised, Subject: "clock", Summary: fmt.Sprintf(
			"The node's clock has not been synchronised for %s, and the kernel puts its error at up to %s",
			model.Count(int((now.uptime-c.synchronisedAt).Minutes()), "minute"), now.maxError.Round(time.Second))})
	}
	return probes.Saw(snapshot, detail)
}
