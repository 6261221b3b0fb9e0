// Package render writes reports and debug views as aligned text for a terminal.
// It also holds the wording and the order that the page shares with the text.
package render

import (
	"bufio"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// Options says how text is written. The zero value suits a pipe.
type Options struct {
	Color bool
	// Width is the column at which sentences wrap; 0 means 100. Commands and
	// evidence never wrap, so that they can be copied.
	Width int
	// Verbose shows every finding in full, where the default is brief about
	// effects and cuts long lists short.
	Verbose bool
	// VerboseHint is how the reader asks for that, such as "--verbose".
	VerboseHint string
	// RunbookHint is a command that prints a runbook once the problem's name is
	// added. By default it is the explain command.
	RunbookHint string
}

// style is the parameter of a terminal's SGR sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func (s style) inBold() style { return bold + ";" + s }

func severityStyle(severity model.Severity) style {
	switch severity {
	case model.Critical:
		return red
	case model.Warning:
		return yellow
	}
	return cyan
}

// cell is a piece of text in one style. All text reaches the terminal as a
// cell, and is made inert on the way.
type cell struct {
	style style
	text  string
}

func (c cell) width() int { return utf8.RuneCountInString(safetext.Line(c.text)) }

type printer struct {
	Options
	out *bufio.Writer
	// now is the moment described. Times of that day are shown without a date.
	now     time.Time
	started bool
}

func newPrinter(w io.Writer, options Options, now time.Time) *printer {
	const defaultWidth = 100
	if options.Width <= 0 {
		options.Width = defaultWidth
	}
	return &printer{Options: options, out: bufio.NewWriter(w), now: now}
}

// line writes the cells that have text, two spaces apart.
func (p *printer) line(indent int, cells ...cell) {
	gap := indent
	for _, c := range cells {
		if c.text != "" {
			p.write(gap, c)
			gap = 2
		}
	}
	p.endLine()
}

// write leaves errors to Flush, which returns the first.
func (p *printer) write(gap int, c cell) {
	text := safetext.Line(c.text)
	if p.Color && c.style != plain {
		text = "\x1b[" + string(c.style) + "m" + text + "\x1b[0m"
	}
	_, _ = p.out.WriteString(strings.Repeat(" ", gap) + text)
}

func (p *printer) endLine() {
	_ = p.out.WriteByte('\n')
	p.started = true
}

// heading opens a section.
func (p *printer) heading(cells ...cell) {
	if p.started {
		p.endLine()
	}
	p.line(0, cells...)
}

// paragraph wraps text under a hanging lead, such as a number. It never breaks
// a command in backquotes.
func (p *printer) paragraph(indent int, lead string, s style, text string) {
	const narrowest = 30
	room := max(p.Width-indent-len(lead), narrowest)
	line, quoted := "", false
	flush := func() {
		p.line(indent, cell{s, lead + line})
		lead, line = strings.Repeat(" ", len(lead)), ""
	}
	for _, word := range strings.FieldsFunc(text, func(r rune) bool {
		quoted = quoted != (r == '`')
		return r == ' ' && !quoted
	}) {
		if line != "" && utf8.RuneCountInString(line+word) >= room {
			flush()
		}
		if line != "" {
			line += " "
		}
		line += word
	}
	if line != "" {
		flush()
	}
}

// table aligns rows in columns, leaving out a column with nothing in it. A cell
// that is very long pushes only its own row aside.
func (p *printer) table(indent int, rows [][]cell) {
	const widest = 64
	var widths []int
	for _, row := range rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(c.width(), widest))
		}
	}
	for _, row := range rows {
		gap := indent
		for i, c := range row {
			if c.text != "" {
				p.write(gap, c)
				gap = 0
			}
			if widths[i] > 0 {
				gap += max(widths[i]-c.width(), 0) + 2
			}
		}
		p.endLine()
	}
}

func header(names ...string) []cell {
	row := make([]cell, len(names))
	for i, name := range names {
		row[i] = cell{faint, name}
	}
	return row
}

// omitted says that a list was cut short.
func (p *printer) omitted(indent int, what string) {
	if p.VerboseHint != "" {
		what += " (" + p.VerboseHint + " shows all)"
	}
	p.paragraph(indent, "... ", faint, what)
}

// limit is how many of a list's total entries to show.
func (p *printer) limit(total, usual int) int {
	if p.Verbose || total <= usual+1 {
		return total
	}
	return usual
}

func (p *printer) clock(t time.Time) string { return Clock(t, p.now) }

func untab(text string) string { return strings.ReplaceAll(text, "\t", "    ") }
