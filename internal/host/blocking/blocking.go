// Package blocking limits the wait for a call that cannot be interrupted, such as
// a read from a dead disk or network mount.
package blocking

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// ErrNoAnswer means that a call has not returned.
var ErrNoAnswer = errors.New("the disk does not answer")

// A Gate lets one call through at a time, so that a dead disk holds one goroutine
// however often it is tried. Its zero value is open.
type Gate struct{ busy atomic.Bool }

// Call returns what do returns, or ErrNoAnswer after limit. In that case do runs
// on and its result is dropped, so it must share nothing unguarded with the
// caller. Until it returns, further calls through the gate fail at once.
func Call[T any](gate *Gate, limit time.Duration, do func() (T, error)) (T, error) {
	var none T
	if !gate.busy.CompareAndSwap(false, true) {
		return none, ErrNoAnswer
	}
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			// No caller could recover from a panic in this goroutine.
			if cause := recover(); cause != nil {
				err = fmt.Errorf("it panicked: %v", cause)
			}
			gate.busy.Store(false)
			done <- err
		}()
		value, err = do()
	}()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case err := <-done:
		return value, err
	case <-timer.C:
		return none, ErrNoAnswer
	}
}

// Do is Call for a function that has no value to return.
func Do(gate *Gate, limit time.Duration, do func() error) error {
	_, err := Call(gate, limit, func() (struct{}, error) { return struct{}{}, do() })
	return err
}
