// Package sinktest records what a source reports, for tests.
package sinktest

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

// Sink is an model.Sink that keeps everything. Lines and staged observations
// show only once they are committed. The zero value is ready to use.
type Sink struct {
	mu                   sync.Mutex
	observations, staged []model.Observation
	lines, stagedLines   []model.Line
	status               model.SourceStatus
	drops                map[model.DropReason]int
	position             string
}

// Start runs source until stop is called or the test ends.
func (s *Sink) Start(t testing.TB, source model.Source) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- source.Run(ctx, s) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Errorf("the source ended with: %v", err)
		}
		s.locked(func() { s.staged, s.stagedLines = nil, nil })
	})
	t.Cleanup(stop)
	return stop
}

func (s *Sink) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Emit implements model.Sink.
func (s *Sink) Emit(o model.Observation) {
	s.locked(func() { s.observations = append(s.observations, o) })
}

// Status implements model.Sink.
func (s *Sink) Status(state model.SourceState, detail string) {
	s.locked(func() { s.status = model.SourceStatus{State: state, Detail: detail} })
}

// Dropped implements model.Sink.
func (s *Sink) Dropped(reason model.DropReason, count int) {
	s.locked(func() {
		if s.drops == nil {
			s.drops = map[model.DropReason]int{}
		}
		s.drops[reason] += count
	})
}

// Line implements model.Sink.
func (s *Sink) Line(line *model.Line) {
	kept := *line
	kept.Text = bytes.Clone(line.Text)
	s.locked(func() { s.stagedLines = append(s.stagedLines, kept) })
}

// Stage implements model.Sink.
func (s *Sink) Stage(o model.Observation) {
	s.locked(func() { s.staged = append(s.staged, o) })
}

// Commit implements model.Sink.
func (s *Sink) Commit(position string) {
	s.locked(func() {
		s.observations, s.lines = append(s.observations, s.staged...), append(s.lines, s.stagedLines...)
		s.staged, s.stagedLines, s.position = nil, nil, position
	})
}

// Position implements model.Sink.
func (s *Sink) Position() (position string) {
	s.locked(func() { position = s.position })
	return position
}

// Lines returns the committed lines.
func (s *Sink) Lines() (lines []model.Line) {
	s.locked(func() { lines = slices.Clone(s.lines) })
	return lines
}

// LastStatus returns the latest status, which has no state before the first.
func (s *Sink) LastStatus() (status model.SourceStatus) {
	s.locked(func() { status = s.status })
	return status
}

// Drops returns the total dropped for reason.
func (s *Sink) Drops(reason model.DropReason) (count int) {
	s.locked(func() { count = s.drops[reason] })
	return count
}

// All returns the observations of type T, oldest first.
func All[T model.Observation](s *Sink) (all []T) {
	s.locked(func() {
		for _, o := range s.observations {
			if typed, ok := o.(T); ok {
				all = append(all, typed)
			}
		}
	})
	return all
}
