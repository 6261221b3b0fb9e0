package probes

import (
	"sync"
	"time"
)

const (
	stallTick = 100 * time.Millisecond
	// An attempt is stalled once it has lost stallFloor and 1/stallShare of its time.
	stallFloor = 300 * time.Millisecond
	stallShare = 5
)

// stallWatch measures how long the agent itself failed to run during an
// attempt, by adding up how late a timer fires. That catches one long freeze
// and the many short ones of a CPU limit. A healthy attempt ends before the
// first tick, so an idle agent pays nothing.
type stallWatch struct {
	mu          sync.Mutex
	timer       *time.Timer
	began, last time.Time
	lost        time.Duration
	stopped     bool
}

func watchForStall() *stallWatch {
	now := time.Now()
	w := &stallWatch{began: now, last: now}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(stallTick, w.tick)
	return w
}

func (w *stallWatch) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stopped {
		w.account(time.Now())
		w.timer.Reset(stallTick)
	}
}

func (w *stallWatch) account(now time.Time) {
	w.lost += max(now.Sub(w.last)-stallTick, 0)
	w.last = now
}

// stop ends the watch and reports whether the attempt was stalled.
func (w *stallWatch) stop() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.timer.Stop()
	// After a freeze the probe's deadline may fire before the tick does.
	w.account(time.Now())
	return w.stalled()
}

func (w *stallWatch) stalled() bool {
	return w.lost >= max(stallFloor, w.last.Sub(w.began)/stallShare)
}
