package plaintext

import (
	"bufio"
	"errors"
	"io"
)

// ObjectPerLine rewrites indented JSON objects, or an array of objects, as one
// object to a line. The line breaks that it takes out follow the object, so each
// still starts on its own line number.
func ObjectPerLine(r io.Reader) io.Reader { return &objectJoiner{source: bufio.NewReader(r)} }

type objectJoiner struct {
	source            *bufio.Reader
	depth, breaks     int
	inString, escaped bool
	// ended is set from the end of an object until a line break follows it.
	ended bool
}

func (j *objectJoiner) Read(p []byte) (int, error) {
	n := 0
	for n < len(p) {
		if j.depth == 0 && j.breaks > 0 {
			p[n], j.ended = '\n', false
			n++
			j.breaks--
			continue
		}
		b, err := j.source.ReadByte()
		if err != nil {
			if n > 0 && errors.Is(err, io.EOF) {
				err = nil
			}
			return n, err
		}
		if j.keep(b) {
			p[n] = b
			n++
		}
	}
	return n, nil
}

func (j *objectJoiner) keep(b byte) bool {
	switch {
	case b == '\n':
		j.breaks++
		return false
	case j.inString:
		j.inString = j.escaped || b != '"'
		j.escaped = !j.escaped && b == '\\'
	case b == '{' && j.ended:
		j.breaks++
		_ = j.source.UnreadByte()
		return false
	case b == '{':
		j.depth++
	case j.depth == 0 || b <= ' ':
		return false
	case b == '}':
		j.depth--
		j.ended = j.depth == 0
	case b == '"':
		j.inString = true
	}
	return true
}
