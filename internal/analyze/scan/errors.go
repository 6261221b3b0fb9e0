package scan

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

// Most lines are never parsed. Those that may say why a program ended are, once its
// end is seen, and so are the last lines of a log.
const linesBeforeExit, linesBeforeEnd = 40, 300

// recallErrors records the complaints among the lines that end before the offset.
// number is that of the line at the offset.
func (c *chunk) recallErrors(offset, number, lines int) {
	if c.log.Place.Writer == model.Application || c.profile.form == logline.JournalJSON {
		return
	}
	first := max(number-lines, c.recalled+1)
	c.recalled = number - 1
	for end := offset - 1; end > 0 && number > first; {
		begin := bytes.LastIndexByte(c.text[:end], '\n') + 1
		number--
		c.recallError(c.text[begin:end], number)
		end = begin - 1
	}
}

func (c *chunk) recallError(text []byte, number int) {
	for len(text) > 0 {
		line, from := c.read(text)
		rest := line.Split()
		c.recordError(&line, from, text, number)
		text = rest
	}
}

func (c *chunk) recordError(line *logline.Line, from origin, text []byte, number int) {
	// In a log whose lines have a prefix, one without is a person writing.
	if line.Partial || line.Form >= logline.JournalJSON || line.Form == logline.Bare && (c.profile.form.IsPrefixed() || c.profile.fenced || plaintext.IsPrompt(text)) {
		return
	}
	place := c.placeOf(from.lead)
	complaint, ok := c.scanner.matcher.ErrorLine(&model.Line{
		Writer: c.scanner.writerOf(line, place), Container: containerIn(place), Unit: string(line.Program), Text: line.Text,
	})
	if ok {
		c.records = append(c.records, record{
			number: number, form: line.Form, clock: line.Clock, origin: from, fraction: fractionOf(line.Clock, line.Inner),
			digest: maphash.Bytes(c.scanner.seed, line.Text) | 1, observations: []model.Observation{complaint},
		})
	}
}

// hasCrash reports whether a program has crashed.
func hasCrash(observations []model.Observation) bool {
	return slices.ContainsFunc(observations, func(o model.Observation) bool {
		event, isEvent := o.(model.Event)
		return isEvent && event.Kind == model.Crashed
	})
}

// recordErrors records the complaints among the latest entries.
func (r *entryReader) recordErrors() {
	r.errors.Flush(func(line *model.Line) {
		if complaint, ok := r.scanner.matcher.ErrorLine(line); ok && !line.Time.IsZero() {
			complaint.Evidence.Source = ""
			r.records = append(r.records, record{
				number: line.Number, form: logline.JournalJSON, origin: origin{host: line.Node}, clock: logline.At(line.Time),
				fraction: fractionOf(logline.At(line.Time), logline.OwnClock(line.Text)),
				digest:   maphash.Bytes(r.scanner.seed, line.Text) | 1, observations: []model.Observation{complaint},
			})
		}
	})
}
