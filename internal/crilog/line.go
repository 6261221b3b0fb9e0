// Package crilog reads the files that container runtimes write below
// /var/log/pods: their lines, and what their names say.
package crilog

import (
	"bytes"
	"time"
)

// Stream is the output of the container that a line came from.
type Stream uint8

// The two streams.
const (
	Stdout Stream = iota
	Stderr
)

// Entry is one line of a CRI log: "TIME STREAM TAG TEXT".
type Entry struct {
	// Time is in UTC.
	Time   time.Time
	Stream Stream
	// Partial marks a fragment, which the stream's next entry continues.
	Partial bool
	// Truncated marks a joined message whose end was cut at MaxMessage.
	Truncated bool
	// Text points into the parsed line, or into the Joiner.
	Text []byte
}

// Parse reads one line, with or without its line ending, and reports whether it
// is in the CRI format. It does not allocate.
func Parse(line []byte) (Entry, bool) {
	stamp, rest, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte{' '})
	when, ok := parseTime(stamp)
	if !ok {
		return Entry{}, false
	}
	entry := Entry{Time: when}
	stream, rest, _ := bytes.Cut(rest, []byte{' '})
	switch string(stream) {
	case "stdout":
	case "stderr":
		entry.Stream = Stderr
	default:
		return Entry{}, false
	}
	// The format allows further tags after a colon.
	tags, text, _ := bytes.Cut(rest, []byte{' '})
	if len(tags) == 0 || tags[0] != 'P' && tags[0] != 'F' || len(tags) > 1 && tags[1] != ':' {
		return Entry{}, false
	}
	entry.Partial, entry.Text = tags[0] == 'P', text
	return entry, true
}

// parseTime reads RFC 3339. The standard parser would allocate a location for
// each line from a zone such as +05:30, so the offset is applied here.
func parseTime(stamp []byte) (time.Time, bool) {
	const shortest, longest, zoneLength = len("2006-01-02T15:04:05Z"), len(time.RFC3339Nano), len("+07:00")
	if len(stamp) < shortest || len(stamp) > longest || stamp[4] != '-' || stamp[10] != 'T' {
		return time.Time{}, false
	}
	var offset time.Duration
	var inUTC [longest]byte
	if stamp[len(stamp)-1] != 'Z' {
		zone := stamp[len(stamp)-zoneLength:]
		hours, minutes := twoDigits(zone[1:]), twoDigits(zone[4:])
		if zone[0] != '+' && zone[0] != '-' || zone[3] != ':' || hours > 23 || minutes > 59 {
			return time.Time{}, false
		}
		offset = time.Duration(hours*60+minutes) * time.Minute
		if zone[0] == '-' {
			offset = -offset
		}
		stamp = append(append(inUTC[:0], stamp[:len(stamp)-zoneLength]...), 'Z')
	}
	var when time.Time
	if when.UnmarshalText(stamp) != nil {
		return time.Time{}, false
	}
	return when.Add(-offset), true
}

// twoDigits returns 100 for anything but two digits.
func twoDigits(text []byte) int {
	tens, ones := text[0]-'0', text[1]-'0'
	if tens > 9 || ones > 9 {
		return 100
	}
	return int(tens*10 + ones)
}
