package bundle

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const maxJournalBytes, maxMessageBytes = 2 << 20, 16 << 10

// addJournal writes the newest lines as `journalctl -o short-iso-precise` would.
func (a *archive) addJournal(read func(emit func(*model.Line)) error, period time.Duration) {
	if read == nil || a.failure != nil {
		return
	}
	tail, err := blocking.Call(&a.gates.journal, JournalLimit+readLimit, func() (journalTail, error) {
		tail := journalTail{node: a.node}
		err := read(tail.add)
		return tail, err
	})
	if err != nil {
		a.omitUnread("journal", err)
	}
	if tail.dropped > 0 {
		a.omit("journal", fmt.Sprintf("the oldest %d lines are over the limit of %d MiB", tail.dropped, maxJournalBytes>>20))
	}
	if tail.cut > 0 {
		a.omit("journal", fmt.Sprintf("the end of %s, over the limit of %d KiB", model.Count(tail.cut, "message"), maxMessageBytes>>10))
	}
	a.omit("journal", fmt.Sprintf("lines from before the last %.0f minutes, and those of units that nodediag does not follow", period.Minutes()))
	if len(tail.lines) > 0 {
		a.add("journal.log", format(tail.logLines(), a.filter.Log))
	}
}

// journalTail keeps the newest lines that fit. A flood pushes nearly all of them
// out again, so none is formatted before the end.
type journalTail struct {
	node               string
	lines              []journalLine
	size, dropped, cut int
}

type journalLine struct {
	at                    time.Time
	node, writer, message string
}

const journalTimeLayout = "2006-01-02T15:04:05.000000-07:00"

func (t *journalTail) add(line *model.Line) {
	kept := journalLine{
		at: line.Time, node: cmp.Or(line.Node, t.node),
		writer:  strings.TrimSuffix(strings.TrimPrefix(line.Source, "journal "), ".service"),
		message: string(line.Text[:min(len(line.Text), maxMessageBytes)]),
	}
	if len(line.Text) > maxMessageBytes {
		kept.message, t.cut = markCut(kept.message), t.cut+1
	}
	t.lines, t.size = append(t.lines, kept), t.size+kept.size()
	for ; t.size > maxJournalBytes; t.dropped++ {
		t.size -= t.lines[0].size()
		t.lines[0], t.lines = journalLine{}, t.lines[1:]
	}
}

func (t *journalTail) logLines() []logLine {
	lines := make([]logLine, len(t.lines))
	for i, l := range t.lines {
		lines[i] = logLine{safetext.Line(l.at.UTC().Format(journalTimeLayout) + " " + l.node + " " + l.writer + ": "), l.message}
	}
	return lines
}

// size is about what the line takes in the bundle.
func (l *journalLine) size() int {
	framing := len(journalTimeLayout) + len(l.node) + len(l.writer) + len("  : \n")
	return len(l.message) + framing*(strings.Count(l.message, "\n")+1)
}
