package journal

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/model"
)

// Between two commits come at most so many entries, and bytes of messages. That
// bounds what is staged, and the time between two signs of life.
const batchSize, batchBytes = 4096, 1 << 20

// feed turns the journal's entries into what a sink takes.
type feed struct {
	journal  *follower
	fallback fallback
	sink     model.Sink
	selector journalfile.Selector
	boots    journalfile.Boots
	line     model.Line

	// remark is added to the status: why the saved position was not used.
	remark     string
	reported   model.SourceStatus
	reportedAt time.Time
}

func newFeed(config Config, sink model.Sink, now time.Time) (*feed, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	open, err := config.Reader.opener()
	if err != nil {
		return nil, err
	}
	f := &feed{
		journal:  newFollower(config.Root, open, cmp.Or(config.LookBack, DefaultLookBack), now),
		sink:     sink,
		selector: journalfile.Selector{ExtraUnits: config.ExtraUnits},
	}
	f.fallback = fallback{Sink: sink, config: config, journal: f.journal}
	if err := f.journal.restore(sink.Position()); err != nil {
		f.remark = "; began with the look-back, since " + err.Error()
	}
	f.boots.Resume(f.journal.latest.Boot)
	return f, nil
}

func (f *feed) close() {
	f.journal.close()
	f.fallback.stop()
}

// step reads one batch, and reports whether that was all there is.
func (f *feed) step(now time.Time) (caughtUp bool) {
	f.journal.poll(now)
	for entries, size := 0, 0; entries < batchSize && size < batchBytes; entries++ {
		entry := f.journal.next()
		if caughtUp = entry == nil; caughtUp {
			break
		}
		size += f.take(entry)
	}
	if caughtUp {
		caughtUp = f.fallback.step(now)
	}
	if f.journal.missed > 0 {
		f.sink.Dropped(model.DropGap, f.journal.missed)
		f.journal.missed = 0
	}
	if position, moved := f.journal.position(); moved {
		f.sink.Commit(position)
	}
	// The first status says that the backlog is read.
	if caughtUp || !f.reportedAt.IsZero() {
		f.report(now)
	}
	return caughtUp
}

// take returns the size of the message, if that was read.
func (f *feed) take(entry *journalfile.Entry) (size int) {
	if boot := f.boots.Observe(entry); boot != nil {
		f.sink.Stage(*boot)
	}
	if writer := f.selector.Writer(entry); writer == model.Application || writer == "" {
		return 0
	}
	if err := f.selector.Line(entry, &f.line); errors.Is(err, journalfile.ErrTooLarge) {
		f.sink.Dropped(model.DropOversize, 1)
		return journalfile.MaxMessage
	} else if err != nil {
		f.sink.Dropped(model.DropGap, 1)
		return 0
	}
	if entry.FromJournald() {
		if count := suppressed(f.line.Text); count > 0 {
			f.sink.Dropped(model.DropSuppressed, count)
		}
	}
	f.line.Node = ""
	f.sink.Line(&f.line)
	return len(f.line.Text)
}

// suppressed reads "Suppressed N messages from UNIT". Older versions of journald
// give the number nowhere else.
func suppressed(message []byte) int {
	rest, ok := bytes.CutPrefix(message, []byte("Suppressed "))
	digits, _, found := bytes.Cut(rest, []byte(" messages from "))
	if !ok || !found {
		return 0
	}
	count, err := strconv.ParseInt(string(digits), 10, 32)
	if err != nil {
		return 0
	}
	return int(count)
}

func (f *feed) report(now time.Time) {
	status := f.fallback.status()
	if status != f.reported || now.Sub(f.reportedAt).Abs() >= statusInterval {
		f.sink.Status(status.State, status.Detail+f.remark)
		f.reported, f.reportedAt = status, now
	}
}
