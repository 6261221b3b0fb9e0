package model

import (
	"context"
	"time"
)

// StatusInterval is the longest that a source may go without calling
// Sink.Status or Sink.Commit. One that stays silent for several intervals is
// taken to be stuck, and is replaced.
const StatusInterval = 10 * time.Second

// A Source watches one thing on the node.
type Source interface {
	// Run reports to sink until ctx ends, then returns nil. An error or a panic
	// marks the source as failing, and a new one is made after a pause.
	Run(ctx context.Context, sink Sink) error
}

// Sink takes what one source sees. It is safe for concurrent use, except that
// Line, Stage and Commit belong to one goroutine.
type Sink interface {
	// Emit passes an observation to diagnosis at once.
	Emit(Observation)
	// Status says whether the source can see. The first call also says that it
	// has caught up: it has looked once, or read its backlog.
	Status(state SourceState, detail string)
	// Dropped counts input that was lost or not read.
	Dropped(reason DropReason, count int)

	// Line matches a log line against the signatures and stages what it shows.
	// A line that matches nothing costs no allocation.
	Line(*Line)
	// Stage holds an observation, made from a log, until the next Commit.
	Stage(Observation)
	// Commit hands over what is staged together with the position reached. The
	// two are saved as one, so that after a crash no line is lost or counted
	// twice. Call it when idle and at least every few thousand lines.
	Commit(position string)
	// Position is the last one committed, perhaps by an earlier process.
	Position() string
}

// DropReason says why input was lost. It is a metric label.
type DropReason string

// The ways in which input is lost.
const (
	// DropGap counts log entries that were gone or unreadable when their turn came.
	DropGap DropReason = "gap"
	// DropSuppressed counts messages that journald's rate limit discarded.
	DropSuppressed DropReason = "suppressed"
	// DropOversize counts lines and files past a size limit.
	DropOversize DropReason = "oversize"
	// DropOverflow counts what did not fit a bounded queue or table.
	DropOverflow DropReason = "overflow"
)
