package scan

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/logline"
)

// The widths that a terminal may have.
const narrowest, widest = 60, 400

func columns(line []byte) int { return utf8.RuneCount(bytes.TrimRight(line, "\r\n")) }

// WrappedAt is the width at which a terminal broke the lines of a log, or 0. It
// shows as several lines with a time that are as long as the longest, and are
// followed by one without.
func WrappedAt(head []byte) int {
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

// Unwrap joins the lines that were broken at width. The line breaks that it takes
// out follow the whole line, so each still starts on its own line number.
func Unwrap(text io.Reader, width int) io.Reader {
	return &unwrapper{source: bufio.NewReader(text), width: width}
}

type unwrapper struct {
	source *bufio.Reader
	width  int
	ready  bytes.Buffer
	// form is that of the line being joined, and breaks counts those taken out of it.
	form   logline.Form
	breaks int
	err    error
}

func (u *unwrapper) Read(p []byte) (int, error) {
	for u.ready.Len() < len(p) && u.err == nil {
		var piece []byte
		if piece, u.err = u.source.ReadSlice('\n'); errors.Is(u.err, bufio.ErrBufferFull) {
			u.err = nil
		}
		u.add(piece)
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
	if columns(piece) == u.width && u.form != logline.Bare {
		u.ready.Write(bytes.TrimRight(piece, "\r\n"))
		u.breaks++
		return
	}
	u.ready.Write(piece)
	u.endLine()
}

func (u *unwrapper) endLine() {
	for ; u.breaks > 0; u.breaks-- {
		u.ready.WriteByte('\n')
	}
}
