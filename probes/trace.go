package probes

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// The stages of a new connection. Requests are named by their probes.
const (
	stageTCP    = "tcp"
	stageSocket = "socket"
	stageTLS    = "tls"
)

// trace times the stages of one attempt on one target.
type trace struct {
	config        *Config
	probe, target string
	stages        []model.ProbeStage
}

// stage runs one step within limit. Its error is a *stageError.
func (t *trace) stage(ctx context.Context, name string, limit time.Duration, step func(context.Context) error) error {
	limit = t.config.scaled(limit)
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := step(ctx)
	took := time.Since(began)
	t.stages = append(t.stages, model.ProbeStage{Name: name, Seconds: took.Seconds(), OK: err == nil})
	if err == nil {
		return nil
	}
	if took >= limit && kindOf(err) == brokenOff {
		// Libraries word a passed deadline in many ways.
		err = context.DeadlineExceeded
	}
	return &stageError{stage: name, limit: limit, err: err}
}

func (t *trace) result(err error) model.ProbeResult {
	result := model.ProbeResult{Time: time.Now(), Probe: t.probe, Target: t.target, OK: err == nil, Stages: t.stages}
	if err != nil {
		result.Detail = sentence(err.Error())
	}
	return result
}

// blind is the outcome of an attempt that proves nothing.
func (t *trace) blind(err error) outcome {
	return outcome{blind: fmt.Errorf("%s: %w", t.target, err), results: []model.ProbeResult{t.result(err)}}
}

// reject marks the last stage as failed: an answer came, but a bad one.
func (t *trace) reject() { t.stages[len(t.stages)-1].OK = false }

// stageError says at which stage an attempt failed. Its text holds no
// ephemeral port, so that repeats read the same.
type stageError struct {
	stage string
	limit time.Duration
	err   error
}

func (e *stageError) Error() string {
	if kindOf(e.err) == timedOut {
		return fmt.Sprintf("%s: no answer within %s", e.stage, e.limit)
	}
	if errno, ok := errors.AsType[syscall.Errno](e.err); ok {
		return e.stage + ": " + errno.Error()
	}
	if errors.Is(e.err, errTooLong) || isCallError(e.err) {
		return e.stage + ": " + e.err.Error()
	}
	// A library's error may repeat what the server sent.
	return e.stage + ": " + safetext.Quote(e.err.Error())
}

func (e *stageError) Unwrap() error { return e.err }

func stageOf(err error) string {
	if failure, ok := errors.AsType[*stageError](err); ok {
		return failure.stage
	}
	return ""
}

// failureKind sorts errors by what they prove.
type failureKind uint8

const (
	// brokenOff is a connection that was closed or reset, or spoke nonsense.
	brokenOff failureKind = iota
	refused
	timedOut
	unreachable
	// ownFault proves nothing: the agent hit a limit of its own.
	ownFault
)

var errTooLong = errors.New("the answer is longer than the agent reads")

func kindOf(err error) failureKind {
	if errors.Is(err, errTooLong) {
		return ownFault
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case syscall.ECONNREFUSED:
		return refused
	case syscall.ENETUNREACH, syscall.EHOSTUNREACH, syscall.ENETDOWN, syscall.EADDRNOTAVAIL:
		return unreachable
	case syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOBUFS, syscall.EACCES, syscall.EPERM,
		syscall.EAFNOSUPPORT, syscall.EADDRINUSE, syscall.EINVAL:
		return ownFault
	}
	if netError, ok := errors.AsType[net.Error](err); ok && netError.Timeout() {
		return timedOut
	}
	return brokenOff
}

// symptomOf words a failure to read on from a component's name.
func symptomOf(err error) string {
	switch kindOf(err) {
	case refused:
		return "refuses connections"
	case unreachable:
		return "cannot be reached"
	case timedOut:
		switch stageOf(err) {
		case stageTCP, stageSocket:
			return "does not accept connections"
		case stageTLS:
			return "accepts connections, but the TLS handshake hangs"
		}
		return "does not answer"
	default:
		if stageOf(err) == stageTCP {
			return "cannot be reached"
		}
		return "breaks off the connection"
	}
}
