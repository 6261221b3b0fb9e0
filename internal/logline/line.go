// Package logline takes one line of a saved log apart: what was pasted before
// it, its time, host and program, and the message. It keeps no state, so any
// line can be read without those around it.
package logline

import (
	"bytes"

	"github.com/nodediag/nodediag/internal/crilog"
)

// Form is the shape of a line.
type Form uint8

// The forms. In those from Syslog on, a collector has put a prefix on every line.
const (
	// Bare has no time.
	Bare Form = iota
	// Klog, Timed and JSON are a program's own output, with its own time.
	Klog
	Timed
	JSON
	// Syslog is also each of journalctl's short forms.
	Syslog
	Dmesg
	CRI
	// Stamped is the output of kubectl logs --timestamps.
	Stamped
	Docker
	// JournalJSON is only recognised: Text is the whole entry.
	JournalJSON
	// BootMarker is journalctl's "-- Reboot --" or "-- Boot ID --". Text is the ID.
	BootMarker
	// Heading is its "-- Logs begin at ...". Inner is that date, and Clock the
	// one after "end at".
	Heading
)

// IsPrefixed reports whether every line of a log in this form has a prefix.
func (f Form) IsPrefixed() bool { return f >= Syslog && f <= JournalJSON }

// Line is a line's parts. The slices point into it.
type Line struct {
	Form  Form
	Clock Clock
	// Inner is the time that the message itself gives, under a prefix.
	Inner Clock
	// Lead is what came before the line proper: see ParseLead.
	Lead []byte
	// Host, at offset HostAt, and Program are those of a Syslog line.
	Host, Program []byte
	HostAt        int
	// Partial marks a fragment that the next line of the same Stream continues.
	Partial bool
	Stream  crilog.Stream
	Text    []byte

	// unknownMonth marks a Syslog line whose time, if any, is its message's.
	unknownMonth bool
	// epoch marks one whose time is a count of seconds.
	epoch bool
	// after is the text that follows a marker, a heading or a JSON object.
	after []byte
}

// maxLead is far enough for grep -H in a must-gather.
const maxLead = 700

// Parse reads a line that has no line ending.
func Parse(text []byte) Line {
	var line Line
	if line.read(text, 0) {
		return line
	}
	for at := 1; at < min(len(text), maxLead); at++ {
		if !mayEndLead(text[at-1]) || text[at] == ' ' {
			continue
		}
		if line.read(text, at) && (line.IsUnmistakable() && !isQuoted(text[:at]) || isLead(text[:at])) {
			line.Lead = text[:at]
			return line
		}
	}
	lead := bareLead(text)
	return Line{Lead: lead, Text: text[len(lead):]}
}

func mayEndLead(b byte) bool {
	switch b {
	case ' ', '\t', ':', '-', '>', '`', '}', '|', '"':
		return true
	}
	return false
}

// IsUnmistakable reports whether the form is safe to find after any text. A
// lone timestamp is not: messages mention times.
func (l *Line) IsUnmistakable() bool {
	return l.Form == Syslog || l.Form == CRI || l.Form == Klog || l.Form == Dmesg && l.Clock.Kind == Local
}

// read parses the line that starts exactly at the offset.
func (l *Line) read(text []byte, at int) bool {
	*l = Line{}
	c := cursor{text, at}
	var ok bool
	switch first := c.peek(); {
	case first == '{':
		ok = l.readJSON(c.rest())
	case first == '[':
		ok = l.readBracketed(c)
	case first == '-':
		return l.readMarker(c)
	case first == '<':
		ok = l.readPriority(c)
	case isDigit(first):
		ok = l.readDated(c) || l.readEpoch(c) || l.readSyslog(c) || l.readKmsg(c) || l.readTalosDmesg(c)
	default:
		ok = l.readOwn(c) || l.readSyslog(c) || l.readTalosDmesg(c)
	}
	if ok && l.Form.IsPrefixed() && l.Form != JournalJSON {
		l.readInner()
	}
	return ok
}

func (l *Line) readOwn(c cursor) bool {
	l.Text = c.rest()
	if klog := c; !c.takeText(`time="`) {
		l.Form, l.Clock = Klog, klog.klog()
	} else {
		l.Form = Timed
		l.Clock, _ = c.dated()
	}
	return l.Clock.Kind != NoClock
}

func (l *Line) readInner() {
	c := cursor{text: l.Text}
	if uptime := c.uptime(); uptime.Kind != NoClock && string(l.Program) == "kernel" {
		c.take(' ')
		l.Inner, l.Text = uptime, c.rest()
		return
	}
	l.Inner = OwnClock(l.Text)
	if l.Clock.Kind == NoClock {
		l.Clock = l.Inner
	}
}

// OwnClock reads the time that a program put at the start of its message.
func OwnClock(message []byte) Clock {
	c := cursor{text: message}
	if c.peek() == '{' {
		return jsonClock(message)
	}
	if c.takeText(`time="`) || isDigit(c.peek()) {
		clock, _ := c.dated()
		return clock
	}
	return c.klog()
}

func (l *Line) readSyslog(c cursor) bool {
	var s stamp
	ok, known := c.monthFirst(&s)
	if !ok {
		return false
	}
	l.Form, l.Clock, l.unknownMonth = Syslog, s.clock(), !known
	if s.year != 0 {
		l.Clock = c.zone(l.Clock)
	}
	if l.readSender(c, anySender) {
		return true
	}
	// Such as "Jul 30 10:23:51 host last message repeated 3 times".
	l.Form, l.Text = Timed, c.rest()
	return known && l.Clock.Kind != NoClock && c.spaces()
}

func (l *Line) readEpoch(c cursor) bool {
	l.Form, l.Clock = Syslog, c.epoch()
	l.epoch = l.Clock.Kind != NoClock && l.readSender(c, anySender)
	return l.epoch
}

func (l *Line) readDated(c cursor) bool {
	start := c
	var digits int
	if l.Clock, digits = c.dated(); l.Clock.Kind == NoClock {
		return false
	}
	const dateLength, micro = len("2006-01-02"), 6
	rfc3339 := start.rest()[dateLength] == 'T' && l.Clock.Kind == Zoned
	if bytes.HasPrefix(c.rest(), []byte(" std")) {
		if entry, ok := crilog.Parse(start.rest()); ok {
			l.Form, l.Text, l.Partial, l.Stream = CRI, entry.Text, entry.Partial, entry.Stream
			return true
		}
	}
	senders := certainSender
	if l.Clock.Kind == Zoned && (digits == 0 || digits == micro) && c.text[c.at-1] != 'Z' {
		senders = anySender
	}
	switch {
	case rfc3339 && bytes.IndexByte(c.text[start.at:c.at], ',') > 0:
		l.Form = Dmesg
	case l.readSender(c, senders):
		l.Form = Syslog
		return true
	case rfc3339 && (c.peek() == ' ' || c.at == len(c.text)):
		l.Form = Stamped
	default:
		l.Form, l.Text = Timed, start.rest()
		return c.peek() == ' ' || c.peek() == '\t' || c.peek() == ':'
	}
	c.take(' ')
	l.Text = c.rest()
	return true
}

// readPriority reads syslog as it is on the wire, and dmesg --raw.
func (l *Line) readPriority(c cursor) bool {
	var priority int
	if !c.take('<') || !c.number(1, 3, &priority) || !c.take('>') {
		return false
	}
	if !c.takeText("1 ") {
		return l.readBracketed(c) || l.readDated(c) || l.readSyslog(c)
	}
	// RFC 5424: time, host, program, PID, message ID, structured data.
	l.Clock, _ = c.dated()
	c.spaces()
	l.Form, l.HostAt = Syslog, c.at
	l.Host = c.word(maxName)
	c.spaces()
	l.Program = c.word(maxName)
	for range 2 {
		c.spaces()
		c.word(maxName)
	}
	c.takeText(" -")
	c.spaces()
	l.Text = c.rest()
	return l.Clock.Kind != NoClock && isHost(l.Host)
}

func (l *Line) readMarker(c cursor) bool {
	const idLength = 32
	if !c.takeText("-- ") {
		return false
	}
	inside, after, _ := bytes.Cut(c.rest(), []byte(" --"))
	l.after = bytes.TrimSpace(after)
	switch {
	case c.takeText("Reboot --"):
		l.Form = BootMarker
		return true
	case c.takeText("Boot "):
		l.Form, l.Text = BootMarker, c.word(idLength+4)
		return len(l.Text) >= idLength
	case c.takeText("Logs begin at"), c.takeText("Journal begins at"), c.takeText("No entries"):
		l.Form = Heading
		dates := append(Dates(inside), Clock{}, Clock{})
		l.Inner, l.Clock = dates[0], dates[1]
		return true
	}
	return false
}
