package scan

import (
	"bytes"
	"io"
	"regexp"
	"strconv"

	"github.com/nodediag/nodediag/internal/analyze/plaintext"
)

// verboseHeading ends in a cursor, which has the times without a zone or a language.
var verboseHeading = regexp.MustCompile(`\d\d:\d\d:\d\d\S* \S+ \[(s=[0-9a-f]+;i=[0-9a-f]+;b=[0-9a-f]+;m=[0-9a-f]+;t=[0-9a-f]+;x=[0-9a-f]+)\]`)

func cursorIn(text []byte) []byte {
	if bytes.Contains(text, []byte("[s=")) {
		if groups := verboseHeading.FindSubmatch(text); groups != nil {
			return groups[1]
		}
	}
	return nil
}

// IsVerbose reports whether a text is the output of journalctl -o verbose.
func IsVerbose(head []byte) bool {
	return cursorIn(plaintext.Clean(bytes.Clone(head[:min(len(head), 4096)]))) != nil
}

// Verbose reads the output of journalctl -o verbose.
func (s *Scanner) Verbose(log Log, text io.Reader) Result {
	return s.readFields(log, text, (*exportReader).readVerboseEntry)
}

// readVerboseEntry is readEntry for indented fields under a heading.
func (r *exportReader) readVerboseEntry() (messageLine int, err error) {
	r.builder.Reset()
	r.builder.Set([]byte("__CURSOR"), r.cursor)
	r.builder.Set([]byte("__REALTIME_TIMESTAMP"), timeInCursor(r.cursor, ";t="))
	r.builder.Set([]byte("__MONOTONIC_TIMESTAMP"), timeInCursor(r.cursor, ";m="))
	for err == nil {
		var line []byte
		line, err = r.readLine()
		line = plaintext.Clean(line)
		if name, value, ok := bytes.Cut(bytes.TrimLeft(line, " \t"), []byte("=")); ok && isFieldName(name) {
			messageLine = r.setField(name, value, r.lines, messageLine)
		} else if cursor := cursorIn(line); cursor != nil {
			r.cursor = append(r.cursor[:0], cursor...)
			break
		}
	}
	return messageLine, err
}

// timeInCursor gives in decimal the microseconds that a cursor has in hex after key.
func timeInCursor(cursor []byte, key string) []byte {
	_, digits, _ := bytes.Cut(cursor, []byte(key))
	digits, _, _ = bytes.Cut(digits, []byte(";"))
	micros, _ := strconv.ParseUint(string(digits), 16, 64) // Before the first heading there is no time.
	return strconv.AppendUint(nil, micros, 10)
}
