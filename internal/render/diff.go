package render

import (
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// DiffRole says what a line of a unified diff is.
type DiffRole string

// Position marks the lines that name files and hunks.
const (
	Context  DiffRole = "context"
	Added    DiffRole = "added"
	Removed  DiffRole = "removed"
	Position DiffRole = "position"
)

// DiffLine is one line of a unified diff.
type DiffLine struct {
	Role DiffRole
	Text string
}

// DiffLines splits a unified diff.
func DiffLines(diff string) []DiffLine {
	var lines []DiffLine
	for text := range strings.Lines(diff) {
		line := DiffLine{Context, strings.TrimSuffix(text, "\n")}
		switch {
		case strings.HasPrefix(text, "@@"), len(lines) < 2 && (strings.HasPrefix(text, "--- ") || strings.HasPrefix(text, "+++ ")):
			line.Role = Position
		case text[0] == '+':
			line.Role = Added
		case text[0] == '-':
			line.Role = Removed
		}
		lines = append(lines, line)
	}
	return lines
}

func (p *printer) diff(indent int, diff string) {
	const usual = 30
	lines := DiffLines(diff)
	shown := p.limit(len(lines), usual)
	for _, line := range lines[:shown] {
		s := plain
		switch line.Role {
		case Added:
			s = green
		case Removed:
			s = red
		case Position:
			s = faint
		}
		p.line(indent, cell{s, untab(line.Text)})
	}
	if shown < len(lines) {
		p.omitted(indent, model.Count(len(lines)-shown, "more line"))
	}
}
