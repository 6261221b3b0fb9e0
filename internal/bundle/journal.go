package bundle

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/safetext"
)

const maxJournalBytes, maxMessageBytes = 2 << 20, 16 << 10

// addJournal writes the newest lines as `journalctl -o short-iso-precise` would.
func (a *archive) addJournal(read func(emit func(*observe.Line)) error) {
	if read == nil || a.failure != nil {
		return
	}
	var lines []logLine
	size, dropped := 0, 0
	err := read(func(line *observe.Line) {
		writer := strings.TrimSuffix(strings.TrimPrefix(line.Source, "journal "), ".service")
		kept := logLine{
			prefix:  safetext.Line(line.Time.UTC().Format("2006-01-02T15:04:05.000000-07:00 ") + cmp.Or(line.Node, a.node) + " " + writer + ": "),
			message: string(line.Text[:min(len(line.Text), maxMessageBytes)]),
		}
		lines, size = append(lines, kept), size+kept.size()
		for ; size > maxJournalBytes; dropped++ {
			size -= lines[0].size()
			lines[0], lines = logLine{}, lines[1:]
		}
	})
	if err != nil {
		a.omit("journal", err.Error())
	}
	if dropped > 0 {
		a.omit("journal", fmt.Sprintf("the oldest %d lines are over the limit of %d MiB", dropped, maxJournalBytes>>20))
	}
	if len(lines) > 0 {
		a.add("journal.log", a.format(lines))
	}
}

// size is about what the line takes in the bundle.
func (l logLine) size() int {
	return len(l.message) + (len(l.prefix)+1)*(strings.Count(l.message, "\n")+1)
}
