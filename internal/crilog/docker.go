package crilog

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
)

// ParseAny reads a line in the CRI format, or in that of Docker's json-file
// driver. With cri-dockerd, N.log is a link to such a file.
func ParseAny(line []byte) (Entry, bool) {
	if len(line) > 0 && line[0] == '{' {
		return parseDocker(line)
	}
	return Parse(line)
}

// Recognizes reports whether a file that begins with head is in one of the two formats.
func Recognizes(head []byte) bool {
	first, _, _ := bytes.Cut(head, []byte("\n"))
	_, ok := ParseAny(first)
	return ok || bytes.HasPrefix(first, []byte(`{"log":"`))
}

func parseDocker(line []byte) (Entry, bool) {
	var record struct {
		Log    string    `json:"log"`
		Stream string    `json:"stream"`
		Time   time.Time `json:"time"`
	}
	if json.Unmarshal(line, &record) != nil || record.Time.IsZero() || record.Stream != "stdout" && record.Stream != "stderr" {
		return Entry{}, false
	}
	// Only the last fragment of a message has a line ending.
	text, whole := strings.CutSuffix(record.Log, "\n")
	if whole {
		text = strings.TrimSuffix(text, "\r")
	}
	entry := Entry{Time: record.Time.UTC(), Partial: !whole, Text: []byte(text)}
	if record.Stream == "stderr" {
		entry.Stream = Stderr
	}
	return entry, true
}
