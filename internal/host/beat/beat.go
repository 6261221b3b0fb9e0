// Package beat keeps periodic work in step. Waking the process costs more than
// most idle looks do, so work that falls due on common beats is cheaper than the
// same work on timers that drift apart.
package beat

import (
	"context"
	"time"
)

// first is the agent's start and no time of day, which keeps nodes out of step.
var first = time.Now()

// Next returns the time to the next multiple of interval, which is never more
// than interval. An interval of zero means at once.
func Next(interval time.Duration) time.Duration {
	if interval <= 0 {
		return 0
	}
	// A test's clock may stand before first, which makes the remainder negative.
	return interval - (time.Since(first)%interval+interval)%interval
}

// IsDue reports whether work that was done age ago is to be done again. It allows
// for having been done a little after its beat, or it would slip to a later one.
func IsDue(age, interval time.Duration) bool {
	const lateShare = 20
	return age >= interval-interval/lateShare
}

// Sleep waits for d, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
