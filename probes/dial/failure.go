package dial

import (
	"errors"
	"net"
	"syscall"
)

// IsTLSAlert reports whether the server itself ended the handshake. Under
// TLS 1.3 that shows only at the first read.
func IsTLSAlert(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "remote error"
}

// FailureKind sorts errors by what they prove.
type FailureKind uint8

const (
	// Broken is a connection that was closed or reset, or spoke nonsense.
	Broken FailureKind = iota
	// Refused means that nothing listens there.
	Refused
	// TimedOut means that a stage ran out of time.
	TimedOut
	unreachable
	// AgentLimit proves nothing: the agent hit a limit of its own.
	AgentLimit
)

// ErrTooLong is the failure of an answer that is over its limit.
var ErrTooLong = errors.New("the answer is longer than the agent reads")

// KindOf says what a failure proves.
func KindOf(err error) FailureKind {
	if errors.Is(err, ErrTooLong) {
		return AgentLimit
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case syscall.ECONNREFUSED:
		return Refused
	case syscall.ENETUNREACH, syscall.EHOSTUNREACH, syscall.ENETDOWN, syscall.EADDRNOTAVAIL:
		return unreachable
	case syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOBUFS, syscall.EACCES, syscall.EPERM,
		syscall.EAFNOSUPPORT, syscall.EADDRINUSE, syscall.EINVAL:
		return AgentLimit
	}
	if netError, ok := errors.AsType[net.Error](err); ok && netError.Timeout() {
		return TimedOut
	}
	return Broken
}

// IsUnanswered reports whether an attempt to connect got no word from the other machine.
func IsUnanswered(err error) bool {
	return StageOf(err) == StageTCP && (KindOf(err) == TimedOut || KindOf(err) == unreachable)
}

// Describe words a failure to read on from a component's name.
func Describe(err error) string {
	switch KindOf(err) {
	case Refused:
		return "refuses connections"
	case unreachable:
		return "cannot be reached"
	case TimedOut:
		switch StageOf(err) {
		case StageTCP, stageSocket:
			return "does not accept connections"
		case StageTLS:
			return "accepts connections, but the TLS handshake hangs"
		}
		return "does not answer"
	default:
		if StageOf(err) == StageTCP {
			return "cannot be reached"
		}
		return "breaks off the connection"
	}
}
