package pipeline

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/sleep"
)

const (
	// stallTicks counts ticks, not time, so that a frozen agent blames no source.
	stallTicks = int(9 * model.StatusInterval / 2 / tick)
	// A goroutine in a read that never returns cannot be stopped, only left behind.
	maxAbandoned = 3

	firstPause, longestPause = time.Second, 30 * time.Second
)

var errStalled = fmt.Errorf("it has been stuck for %s, probably in a read that does not return", time.Duration(stallTicks)*tick)

// supervisor keeps one source running. Its fields are under the pipeline's lock.
type supervisor struct {
	pipeline *Pipeline
	spec     Spec
	disabled bool
	stop     context.CancelFunc

	status model.SourceStatus
	// detail is the status's as the source gave it.
	detail   string
	counters model.Counters
	// abandon ends the current run, and is nil between runs.
	abandon     context.CancelCauseFunc
	silentTicks int
}

// reconcile starts, stops and restarts sources to match the settings.
func (p *Pipeline) reconcile(ctx context.Context, settings *rules.Settings, running *sync.WaitGroup) {
	specs := p.config.Sources(settings)
	if p.config.Store != nil {
		specs = append(specs, Spec{Name: HistorySource, New: func() model.Source { return saver{p} }})
	}
	p.locked(func(now time.Time) {
		p.supervisors = slices.DeleteFunc(p.supervisors, func(old *supervisor) bool {
			isGone := !slices.ContainsFunc(specs, func(spec Spec) bool { return spec.Name == old.spec.Name })
			if isGone {
				old.stop()
				old.setStatus(now, model.SourceAbsent, "no longer in the configuration")
			}
			return isGone
		})
		for _, spec := range specs {
			disabled := slices.Contains(settings.Disabled, spec.Name)
			s := &supervisor{pipeline: p, spec: spec, disabled: disabled, counters: model.Counters{Source: spec.Name}}
			if i := slices.IndexFunc(p.supervisors, func(old *supervisor) bool { return old.spec.Name == spec.Name }); i < 0 {
				p.supervisors = append(p.supervisors, s)
			} else if old := p.supervisors[i]; old.disabled != disabled || old.spec.Options != spec.Options {
				old.stop()
				s.counters, s.status, s.detail, p.supervisors[i] = old.counters, old.status, old.detail, s
			} else {
				continue
			}
			var sourceCtx context.Context
			sourceCtx, s.stop = context.WithCancel(ctx)
			if disabled {
				s.setStatus(now, model.SourceAbsent, "switched off in the configuration")
			} else {
				running.Go(func() { s.supervise(sourceCtx) })
			}
		}
	})
}

// supervise runs the source again whenever it fails, panics or stalls.
func (s *supervisor) supervise(ctx context.Context) {
	alive := make(chan struct{}, maxAbandoned+1)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		select {
		case alive <- struct{}{}:
		case <-ctx.Done():
			return
		}
		started := time.Now()
		err := s.runOnce(ctx, func() { <-alive })
		if ctx.Err() != nil {
			return
		}
		if time.Since(started) > 2*longestPause {
			pause = firstPause
		}
		s.pipeline.locked(func(now time.Time) {
			s.abandon = nil
			s.counters.Restarts++
			s.setStatus(now, model.SourceFailing, err.Error())
			s.pipeline.settleIfReady()
		})
		if !sleep.For(ctx, pause) {
			return
		}
	}
}

func (s *supervisor) runOnce(parent context.Context, returned func()) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	s.pipeline.locked(func(time.Time) { s.abandon, s.silentTicks = cancel, 0 })
	result := make(chan error, 1)
	go func() {
		defer returned()
		defer func() {
			if cause := recover(); cause != nil {
				s.logger().WithField("stack", string(debug.Stack())).Error("A source panicked")
				result <- fmt.Errorf("it panicked: %s", safetext.Quote(fmt.Sprint(cause)))
			}
		}()
		result <- s.spec.New().Run(ctx, newSink(ctx, s))
	}()
	select {
	case err := <-result:
		if err == nil {
			err = errors.New("it stopped without a reason")
		}
		return err
	case <-ctx.Done():
	}
	if parent.Err() != nil {
		<-result // the pipeline's stop has a time limit of its own
	}
	return context.Cause(ctx)
}

func (s *supervisor) tick(now time.Time) {
	if s.silentTicks++; s.silentTicks > stallTicks && s.abandon != nil {
		s.abandon(errStalled)
	}
	// The engine confirms a failing source by hearing of it again.
	if s.status.State == model.SourceFailing {
		s.tellEngine(now)
	}
}

func (s *supervisor) setStatus(now time.Time, state model.SourceState, detail string) {
	status := model.SourceStatus{
		Name: s.spec.Name, State: state, Detail: redact.Text(safetext.Full(detail)), PublicDetail: redact.Text(safetext.Public(detail)),
	}
	if state != s.status.State {
		entry := s.logger().WithFields(logrus.Fields{"state": state, "detail": status.PublicDetail})
		if state == model.SourceFailing {
			entry.Warn("Source cannot see")
		} else {
			entry.Info("Source state")
		}
	}
	s.status, s.detail = status, detail
	s.tellEngine(now)
}

// tellEngine passes the detail with its quotes marked, since it becomes part of a finding.
func (s *supervisor) tellEngine(now time.Time) {
	s.pipeline.engine.SetSource(now, model.SourceStatus{Name: s.spec.Name, State: s.status.State, Detail: s.detail, Harmless: s.spec.Harmless}, s.spec.Watches)
}

// shownStatus does not pass off a source that has yet to look as one that sees.
func (s *supervisor) shownStatus() model.SourceStatus {
	if s.status.State == "" {
		const detail = "still starting"
		return model.SourceStatus{Name: s.spec.Name, State: model.SourceFailing, Detail: detail, PublicDetail: detail}
	}
	return s.status
}

func (s *supervisor) logger() logrus.FieldLogger {
	return s.pipeline.config.Logger.WithField("source", s.spec.Name)
}
