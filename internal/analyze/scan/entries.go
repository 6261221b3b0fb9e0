package scan

import (
	"bytes"
	"time"

	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// entryReader turns journal entries into records: one for each hit, and for the
// first and the last entry of each stretch from one host and one boot.
type entryReader struct {
	scanner  *Scanner
	selector journalfile.Selector
	builder  journalfile.Builder
	records  []record
	errors   signature.RecentErrors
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
	var line model.Line
	if r.selector.Writer(entry) != model.Application {
		r.ofNode = true
		if r.selector.Line(entry, &line) != nil {
			r.unreadable++
		} else {
			r.read(line, number, &found)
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

func (r *entryReader) read(line model.Line, number int, found *record) {
	own := line
	if own.Number = number; r.scanner.matcher.MayMatch(line.Text) {
		if r.scanner.match(&line, found); hasCrash(found.observations) {
			r.recordErrors()
		}
	}
	r.errors.Add(&own)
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
