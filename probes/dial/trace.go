package dial

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// Pace turns intervals and time limits into real time. The zero value changes nothing.
type Pace struct {
	// Speedup divides them all, for tests.
	Speedup time.Duration
}

// Scaled returns how long d really lasts.
func (p Pace) Scaled(d time.Duration) time.Duration { return d / max(p.Speedup, 1) }

// IsDue reports whether what was last done at the given time is to be done again.
func (p Pace) IsDue(last time.Time, interval time.Duration) bool {
	return time.Since(last) >= p.Scaled(interval)
}

// The stages of a new connection. Requests are named by their probes.
const (
	StageTCP    = "tcp"
	stageSocket = "socket"
	StageTLS    = "tls"
)

// IsConnectionStage reports whether a stage is part of making a connection.
func IsConnectionStage(name string) bool {
	return name == StageTCP || name == stageSocket || name == StageTLS
}

// Trace times the stages of one attempt on one target.
type Trace struct {
	Pace          Pace
	Probe, Target string
	Stages        []model.ProbeStage
}

// Stage runs one step within limit. Its error is a *stageError.
func (t *Trace) Stage(ctx context.Context, name string, limit time.Duration, step func(context.Context) error) error {
	limit = t.Pace.Scaled(limit)
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := step(ctx)
	took := time.Since(began)
	t.Stages = append(t.Stages, model.ProbeStage{Name: name, Seconds: took.Seconds(), OK: err == nil})
	if err == nil {
		return nil
	}
	if took >= limit && KindOf(err) == Broken {
		// Libraries word a passed deadline in many ways.
		err = context.DeadlineExceeded
	}
	return &stageError{stage: name, limit: limit, err: err}
}

// Result describes the attempt, which ended with err.
func (t *Trace) Result(err error) model.ProbeResult {
	result := model.ProbeResult{Time: time.Now(), Probe: t.Probe, Target: t.Target, OK: err == nil, Stages: t.Stages}
	if err != nil {
		result.Detail = oneline.Sentence(err.Error())
	}
	return result
}

// FailLastStage marks the last stage as failed: an answer came, but a bad one.
func (t *Trace) FailLastStage() { t.Stages[len(t.Stages)-1].OK = false }

// DropLastStage forgets the last stage, which is about to be repeated.
func (t *Trace) DropLastStage() { t.Stages = t.Stages[:len(t.Stages)-1] }

// stageError says at which stage an attempt failed. Its text holds no
// ephemeral port, so that repeats read the same.
type stageError struct {
	stage string
	limit time.Duration
	err   error
}

func (e *stageError) Error() string {
	if KindOf(e.err) == TimedOut {
		return fmt.Sprintf("%s: no answer within %s", e.stage, e.limit)
	}
	if errno, ok := errors.AsType[syscall.Errno](e.err); ok {
		return e.stage + ": " + errno.Error()
	}
	if errors.Is(e.err, ErrTooLong) || IsCallError(e.err) {
		return e.stage + ": " + e.err.Error()
	}
	// A library's error may repeat what the server sent.
	return e.stage + ": " + safetext.Quote(e.err.Error())
}

func (e *stageError) Unwrap() error { return e.err }

// StageOf names the stage at which an attempt failed, or is empty.
func StageOf(err error) string {
	if failure, ok := errors.AsType[*stageError](err); ok {
		return failure.stage
	}
	return ""
}
