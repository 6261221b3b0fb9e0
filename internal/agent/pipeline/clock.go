package pipeline

import (
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// A smaller difference between the clocks is slewing, or a wait for the CPU
// between the two readings.
const minStep = 5 * time.Second

// clock notices when the wall clock is set, by comparing it with the monotonic one.
type clock struct {
	wall               func() time.Time
	lastWall, lastRead time.Time
}

func newClock(wall func() time.Time) clock {
	c := clock{wall: wall}
	c.read()
	return c
}

// read returns the wall time, and by how much it has been set since the last read.
func (c *clock) read() (now time.Time, step time.Duration) {
	monotonic := time.Now()
	now = monotonic.Round(0)
	if c.wall != nil {
		now = c.wall().Round(0)
	}
	step = now.Sub(c.lastWall) - monotonic.Sub(c.lastRead)
	if c.lastRead.IsZero() || step.Abs() < minStep {
		step = 0
	}
	c.lastWall, c.lastRead = now, monotonic
	return now, step
}

// notAfter moves an observation from the future to now. Lines written before the
// clock was set back would otherwise keep their findings open for the difference.
func notAfter(now time.Time, o model.Observation) model.Observation {
	if o.Origin().Time.Sub(now) < minStep {
		return o
	}
	switch o := o.(type) {
	case model.Symptom:
		o.Time = now
		return o
	case model.Snapshot:
		o.Time = now
		return o
	case model.ErrorLine:
		o.Time = now
		return o
	case model.Recovery:
		o.Time = now
		return o
	case model.Event:
		o.Time = now
		return o
	}
	return o
}
