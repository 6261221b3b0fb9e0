package scan

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/logline"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/observe"
)

// entryReader turns journal entries into records: one for each hit, and for the
// first and the last entry of each stretch from one host and one boot.
type entryReader struct {
	scanner  *Scanner
	selector journalfile.Selector
	builder  journalfile.Builder
	records  []record
	// passed is the last entry, and unrecorded whether it has no record yet.
	passed     bootClue
	number     int
	unrecorded bool
	// unreadable counts the messages that could not be read.
	unreadable int
	ofNode     bool
}

func newEntryReader(scanner *Scanner) *entryReader {
	return &entryReader{scanner: scanner, selector: journalfile.Selector{ExtraUnits: scanner.extraUnits}}
}

func (r *entryReader) add(entry *journalfile.Entry, number int) {
	isEdge := entry.Boot != r.passed.stamp.Boot || entry.Hostname != r.passed.host || r.passed.stamp.Realtime == 0
	if isEdge {
		r.recordPassed()
	}
	r.passed, r.number, r.unrecorded = bootClue{stamp: entry.Stamp, sender: entry.Sender, host: entry.Hostname}, number, true
	var found record
	var line observe.Line
	if r.selector.Writer(entry) != catalog.Application {
		r.ofNode = true
		if r.selector.Line(entry, &line) != nil {
			r.unreadable++
		} else if r.scanner.matcher.MayMatch(line.Text) {
			r.scanner.match(&line, &found)
		}
	}
	if entry.Init && bytes.HasPrefix(line.Text, []byte("Reached target ")) {
		r.passed.message, isEdge = string(line.Text[:min(len(line.Text), 200)]), true
	}
	if isEdge || len(found.observations) > 0 {
		r.recordPassed()
		last := &r.records[len(r.records)-1]
		last.digest, last.observations = found.digest, found.observations
		last.fraction = fractionOf(last.clock, logline.OwnClock(line.Text))
	}
}

func (r *entryReader) recordPassed() {
	if !r.unrecorded {
		return
	}
	clue := r.passed
	made := record{number: r.number, form: logline.JournalJSON, origin: origin{host: clue.host}, entry: &clue, ofNode: r.ofNode}
	if clue.stamp.Realtime != 0 {
		made.clock = logline.At(clue.stamp.Time())
	}
	if uptime := time.Duration(clue.stamp.Monotonic) * time.Microsecond; uptime > 0 {
		made.inner = logline.Clock{Nanos: int64(uptime), Kind: logline.Uptime}
	}
	r.records, r.unrecorded = append(r.records, made), false
}

// flush hands over the records so far.
func (r *entryReader) flush() []record {
	r.recordPassed()
	records := r.records
	r.records = nil
	return records
}

// bootClue is what journalfile.Boots needs of an entry.
type bootClue struct {
	stamp   journalfile.Stamp
	sender  journalfile.Sender
	host    string
	message string
	at      moment
	line    int
}

type hostBoot struct {
	host string
	boot journalfile.ID
}

// bootClues holds the earliest clues of each boot, so that boots are found in a
// journal that was saved newest first, too.
type bootClues map[hostBoot][]*bootClue

func compareClues(a, b *bootClue) int {
	return cmp.Or(cmp.Compare(a.stamp.Realtime, b.stamp.Realtime), cmp.Compare(a.line, b.line))
}

func (c bootClues) add(clue *bootClue, at moment, line int) {
	const mostBoots, mostClues = 2_000, 48
	clue.at, clue.line = at, line
	key := hostBoot{clue.host, clue.stamp.Boot}
	clues := c[key]
	position, _ := slices.BinarySearchFunc(clues, clue, compareClues)
	if clues == nil && len(c) >= mostBoots || position > 0 && clue.message == "" {
		return
	}
	clues = slices.Insert(clues, position, clue)
	if len(clues) > 1 && clues[1].message == "" {
		clues = slices.Delete(clues, 1, 2)
	}
	c[key] = clues[:min(len(clues), mostClues)]
}

func (c bootClues) emit(emit func(timeline.Hit)) {
	hosts := map[string]*journalfile.Boots{}
	var builder journalfile.Builder
	for _, clues := range slices.SortedFunc(maps.Values(c), func(a, b []*bootClue) int { return compareClues(a[0], b[0]) }) {
		first := clues[0]
		if hosts[first.host] == nil {
			hosts[first.host] = new(journalfile.Boots)
		}
		for _, clue := range clues {
			builder.Reset()
			builder.Set([]byte("MESSAGE"), []byte(clue.message))
			entry := builder.Entry()
			entry.Stamp, entry.Sender = clue.stamp, clue.sender
			if event, ok := hosts[first.host].Observe(entry); ok {
				event.Evidence.Source = ""
				emit(timeline.Hit{Track: &first.at.track.Track, Reading: event.Time.UnixNano(), Line: first.line, Digest: 1, Observation: event})
			}
		}
	}
}
