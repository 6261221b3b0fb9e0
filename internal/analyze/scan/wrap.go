package scan

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/logline"
)

// The widths that a terminal may have.
const narrowest, widest = 60, 400

func columns(line []byte) int { return utf8.RuneCount(bytes.TrimRight(line, "\r\n")) }

// Wrapping says how the lines of a log were broken. Width is 0 if they were not.
type Wrapping struct {
	Width int
	// AtWords is set if the breaks lie between words, as mail puts them.
	AtWords bool
}

// WrappingOf goes by the start of a log.
func WrappingOf(head []byte) Wrapping {
	if width := wordWrapWidth(head); width > 0 {
		return Wrapping{width, true}
	}
	return Wrapping{Width: terminalWidth(head)}
}

// unquoted leaves out the marks with which a reply quotes a line.
func unquoted(line []byte) []byte {
	if marks := quoteMarks.Find(line); marks != nil {
		return line[len(marks):]
	}
	return line
}

var quoteMarks = regexp.MustCompile(`^(?:> ?)+`)

// overflows reports whether the first word of next had no room on the line before.
func overflows(before int, next []byte, width int) bool {
	word, _, _ := bytes.Cut(unquoted(next), []byte(" "))
	return before+1+columns(word) >= width
}

// wordWrapWidth is the width at which lines were broken between words, or 0. It shows
// as lines without a time whose first word would not have fitted on the line before.
func wordWrapWidth(head []byte) int {
	const enough, widestMail = 2, 160
	type lineBreak struct {
		before int
		next   []byte
	}
	var breaks []lineBreak
	width, before := 0, 0
	for line := range bytes.Lines(head) {
		isTimed, text := formOf(line) != logline.Bare, unquoted(line)
		if !isTimed && (before == 0 || columns(text) == 0 || text[0] == ' ' || text[0] == '\t' || plaintext.IsFence(line)) {
			before = 0
			continue
		}
		if !isTimed {
			breaks = append(breaks, lineBreak{before, line})
		}
		// One long word may stand alone on a longer line.
		if before = columns(line); bytes.Contains(bytes.TrimSpace(text), []byte(" ")) {
			if width = max(width, before); width > widestMail {
				return 0
			}
		}
	}
	forced, short := 0, 0
	for _, b := range breaks {
		if overflows(b.before, b.next, width) {
			forced++
		}
		if b.before < width-1 {
			short++
		}
	}
	// A terminal fills each line to its last column.
	if width < narrowest || forced < enough || 10*forced < 9*len(breaks) || 10*short < len(breaks) {
		return 0
	}
	return width
}

// terminalWidth is the width at which a terminal broke the lines of a log, or 0. It
// shows as several lines with a time that are as long as the longest, and are
// followed by one without.
func terminalWidth(head []byte) int {
	const enough = 2
	width := 0
	for line := range bytes.Lines(head) {
		if width = max(width, columns(line)); width > widest {
			return 0
		}
	}
	broken, isFull := 0, false
	for line := range bytes.Lines(head) {
		// A message's own further lines are indented.
		isIndented := bytes.HasPrefix(line, []byte("  ")) || line[0] == '\t'
		if isFull && columns(line) > 0 && !isIndented && formOf(line) == logline.Bare {
			broken++
		}
		isFull = columns(line) == width && formOf(line) != logline.Bare
	}
	if width < narrowest || broken < enough {
		return 0
	}
	return width
}

func formOf(line []byte) logline.Form { return logline.Parse(bytes.TrimRight(line, "\r\n")).Form }

// Unwrap joins the lines that were broken. The line breaks that it takes out
// follow the whole line, so each still starts on its own line number.
func Unwrap(text io.Reader, wrapping Wrapping) io.Reader {
	return &unwrapper{source: bufio.NewReader(text), Wrapping: wrapping}
}

type unwrapper struct {
	source *bufio.Reader
	Wrapping
	ready bytes.Buffer
	// form is that of the line being joined, and breaks counts those taken out of it.
	form   logline.Form
	breaks int
	// last is the latest piece of a line that is broken between words.
	last []byte
	err  error
}

func (u *unwrapper) Read(p []byte) (int, error) {
	for u.ready.Len() < len(p) && u.err == nil {
		var piece []byte
		if piece, u.err = u.source.ReadSlice('\n'); errors.Is(u.err, bufio.ErrBufferFull) {
			u.err = nil
		}
		if u.AtWords {
			u.addWords(piece)
		} else {
			u.add(piece)
		}
	}
	if u.ready.Len() == 0 {
		return 0, u.err
	}
	return u.ready.Read(p)
}

func (u *unwrapper) add(piece []byte) {
	// A line may also have ended at the last column by chance.
	form := formOf(piece)
	if u.breaks > 0 && (form == u.form || form >= logline.BootMarker || plaintext.IsFence(piece)) {
		u.endLine()
	}
	if u.breaks == 0 {
		u.form = form
	}
	if columns(piece) == u.Width && u.form != logline.Bare {
		u.ready.Write(bytes.TrimRight(piece, "\r\n"))
		u.breaks++
		return
	}
	u.ready.Write(piece)
	u.endLine()
}

func (u *unwrapper) addWords(piece []byte) {
	form, text := formOf(piece), bytes.TrimRight(piece, "\r\n")
	continues := u.breaks > 0 && u.form != logline.Bare && form != u.form && form < logline.BootMarker &&
		len(unquoted(text)) > 0 && !plaintext.IsFence(piece) && overflows(columns(u.last), text, u.Width)
	if continues {
		// A word that is longer than a line is cut where the line is full.
		isCut := columns(u.last) == u.Width && !bytes.Contains(unquoted(u.last), []byte(" "))
		if !isCut && !bytes.HasSuffix(u.last, []byte(" ")) {
			u.ready.WriteByte(' ')
		}
		u.ready.Write(unquoted(text))
	} else {
		u.endLine()
		u.form = form
		u.ready.Write(text)
	}
	u.last = append(u.last[:0], text...)
	if bytes.HasSuffix(piece, []byte("\n")) {
		u.breaks++
	}
	if u.err != nil {
		u.endLine()
	}
}

func (u *unwrapper) endLine() {
	for ; u.breaks > 0; u.breaks-- {
		u.ready.WriteByte('\n')
	}
}
