package scan

import (
	"bytes"
	"io"
	"regexp"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/logline"
)

// dataLine starts as YAML or JSON does, or is indented.
var dataLine = regexp.MustCompile(`^(?:\s|- |#|\[?\{|"|[a-z][a-zA-Z]*:(?: |$))`)

// Watch lets read, which may be nil, take what it wants of a text, and searches
// all of the text for the content that read does not judge.
func (s *Scanner) Watch(text io.Reader, wanted Content, read func(io.Reader)) ([]Leftover, error) {
	w := &watcher{scanner: s, wanted: wanted}
	if text = io.TeeReader(text, w); read != nil {
		read(text)
	}
	_, err := io.Copy(io.Discard, text)
	w.search(w.pending)
	return w.found, err
}

type watcher struct {
	scanner *Scanner
	wanted  Content
	pending []byte
	lines   int
	found   leftovers
}

func (w *watcher) Write(p []byte) (int, error) {
	if w.pending = append(w.pending, p...); len(w.pending) < plaintext.ChunkSize {
		return len(p), nil
	}
	// A very long line is searched in pieces.
	end := len(w.pending)
	if last := bytes.LastIndexByte(w.pending, '\n'); last >= 0 {
		end = last + 1
	}
	w.search(w.pending[:end])
	w.pending = append(w.pending[:0], w.pending[end:]...)
	return len(p), nil
}

func (w *watcher) search(text []byte) {
	text = plaintext.Clean(text)
	if !isAllFields(text) {
		w.found.addShapes(w.wanted, text, w.lines)
	}
	counted := 0
	for whole, start := range linesWith(text, w.scanner.matcher.Next) {
		if w.wanted&DataLines == 0 && (whole[0] == ' ' || bytes.HasPrefix(whole, []byte("MESSAGE="))) {
			continue
		}
		line := logline.Parse(bytes.TrimRight(whole, "\r"))
		if contentOf(whole, &line)&w.wanted != 0 && !plaintext.IsPrompt(whole) {
			w.lines, counted = w.lines+bytes.Count(text[counted:start], []byte("\n")), start
			w.found.addLine(w.scanner, w.scanner.writerOf(&line, &layout.Place{}), line.Text, w.lines+1)
		}
	}
	w.lines += bytes.Count(text[counted:], []byte("\n"))
}

// isAllFields spares the search for shapes in an exported journal. No shape begins
// as a field's name does.
func isAllFields(text []byte) bool {
	for line := range bytes.Lines(text) {
		if first := line[0]; first != '_' && first != '\n' && (first < 'A' || first > 'Z') {
			return false
		}
	}
	return true
}

func contentOf(whole []byte, line *logline.Line) Content {
	isTimed := line.Form != logline.Bare && len(line.Lead) == 0
	switch {
	case isTimed && whole[0] == '{':
		return JSONLines
	case isTimed:
		return TimedLines
	case dataLine.Match(whole):
		return DataLines
	}
	return BareLines
}
