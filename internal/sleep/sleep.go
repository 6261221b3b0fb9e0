// Package sleep waits in a way that a context can cut short.
package sleep

import (
	"context"
	"time"
)

// For waits for d or until ctx ends, and reports whether ctx is still alive.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// grid is the shortest period of the agent's regular work.
const grid = 500 * time.Millisecond

// Aligned moves the end of a pause to the nearest half second. Waking costs
// more than most of the agent's tasks do, so all that is periodic wakes together.
func Aligned(d time.Duration) time.Duration {
	if d < grid {
		return d
	}
	now := time.Now()
	return now.Add(d).Round(grid).Sub(now)
}
