// Package delivery holds what the exporters that push findings share: counting
// their attempts, and pausing after a failure.
package delivery

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

const minPause, maxPause = time.Second, 15 * time.Second

// Tracker counts the attempts to reach one target, and logs when delivery starts
// to fail or works again. It is safe for concurrent use.
type Tracker struct {
	logger logrus.FieldLogger

	mu     sync.Mutex
	status model.Delivery
	pause  time.Duration
}

// NewTracker returns a tracker for target, which must hold no credentials.
// A nil logger means logrus's standard one.
func NewTracker(target string, logger logrus.FieldLogger) *Tracker {
	if logger == nil {
		logger = logrus.StandardLogger()
	}
	return &Tracker{logger: logger.WithField("target", target), status: model.Delivery{Target: target}}
}

// Record counts one attempt.
func (t *Tracker) Record(err error) {
	t.mu.Lock()
	wasFailing := t.status.Failure != ""
	t.status.Attempts++
	if err == nil {
		t.status.Failure, t.pause = "", 0
	} else {
		t.status.Failures++
		t.status.Failure, t.pause = err.Error(), min(max(2*t.pause, minPause), maxPause)
	}
	t.mu.Unlock()

	if err != nil && !wasFailing {
		t.logger.WithError(err).Warn("cannot deliver findings")
	} else if err == nil && wasFailing {
		t.logger.Info("delivering findings again")
	}
}

// Drop counts what will never be delivered.
func (t *Tracker) Drop(count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.status.Dropped += uint64(count)
}

// Status returns the current state.
func (t *Tracker) Status() model.Delivery {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.status
}

// Pause waits before another attempt: longer after each failure in a row, and
// by a random part so that nodes do not all return at once.
func (t *Tracker) Pause(ctx context.Context) {
	t.mu.Lock()
	pause := max(t.pause, minPause)
	t.mu.Unlock()
	sleep.For(ctx, pause/2+rand.N(pause/2))
}

// Signal wakes one goroutine, once for any number of calls.
type Signal chan struct{}

// NewSignal returns a signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns when s is raised, limit has passed or ctx ends.
func (s Signal) Wait(ctx context.Context, limit time.Duration) {
	select {
	case <-s:
	case <-ctx.Done():
	case <-time.After(limit):
	}
}
