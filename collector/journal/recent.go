package journal

import (
	"context"
	"errors"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// Recent passes emit the lines within config's look-back, oldest first, and
// returns. With no system log, or a part of it unreadable, it then says so in an error.
func Recent(ctx context.Context, config Config, emit func(*model.Line)) error {
	sink := &linesOnly{emit: emit}
	feed, err := newFeed(config, sink, time.Now())
	if err != nil {
		return err
	}
	defer feed.close()
	feed.fallback.bySender = true
	for !feed.step(time.Now()) {
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return sink.failure
}

// linesOnly is the sink of a single reading, which diagnoses and saves nothing.
type linesOnly struct {
	emit    func(*model.Line)
	failure error
}

func (s *linesOnly) Line(line *model.Line) { s.emit(line) }

func (s *linesOnly) Status(state model.SourceState, detail string) {
	if state != model.SourceOK {
		s.failure = errors.New(detail)
	}
}

func (*linesOnly) Emit(model.Observation)        {}
func (*linesOnly) Stage(model.Observation)       {}
func (*linesOnly) Dropped(model.DropReason, int) {}
func (*linesOnly) Commit(string)                 {}
func (*linesOnly) Position() string              { return "" }
