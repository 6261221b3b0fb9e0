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
