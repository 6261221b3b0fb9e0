package logline

import (
	"bytes"
	"regexp"
	"time"
)

// readBracketed reads dmesg's forms and journalctl's monotonic one.
func (l *Line) readBracketed(c cursor) bool {
	start := c
	if l.Clock = c.uptime(); l.Clock.Kind == NoClock {
		c = start
		if l.Clock = c.bracketedDate(); l.Clock.Kind == NoClock {
			return l.readHumanDmesg(start) || l.readTalosTime(start)
		}
	}
	if l.Form = Syslog; !l.readSender(c, kernelSender) {
		c.take(' ')
		l.Form, l.Text = Dmesg, c.rest()
	}
	return true
}

// readHumanDmesg reads dmesg -H, which gives "[Jul30 10:23]" for the first line of
// each minute. The others, with "[  +0.000012]", have no time of their own.
func (l *Line) readHumanDmesg(c cursor) bool {
	const longestMonth = 12
	var s stamp
	c.take('[')
	if c.spaces(); c.take('+') {
		if !c.number(1, 9, &s.second) {
			return false
		}
		if _, digits := c.fraction(); digits != 6 {
			return false
		}
	} else {
		end := bytes.IndexAny(c.rest()[:min(len(c.rest()), longestMonth)], " 0123456789")
		if end < 2 {
			return false
		}
		s.month, c.at = monthNumber(c.rest()[:end]), c.at+end
		if c.spaces(); s.month == 0 || !c.number(1, 2, &s.day) || !c.spaces() || !c.number(2, 2, &s.hour) || !c.take(':') || !c.number(2, 2, &s.minute) {
			return false
		}
	}
	if !c.takeText("] ") {
		return false
	}
	l.Form, l.Clock, l.Text = Dmesg, s.clock(), c.rest()
	return true
}

// bracketedDate reads "[Tue Jul 30 10:23:51 2019]". The weekday is in any
// language and of one or two words, and adds nothing.
func (c *cursor) bracketedDate() Clock {
	const longestWeekday = 24
	c.take('[')
	for range 2 {
		if len(c.word(longestWeekday)) == 0 || !c.spaces() {
			break
		}
		var s stamp
		date := *c
		if _, known := date.monthFirst(&s); known && date.spaces() && date.number(4, 4, &s.year) && date.take(']') {
			*c = date
			return s.clock()
		}
	}
	return Clock{}
}

// readKmsg reads a record of /dev/kmsg: "6,339,5140900,-;text". The numbers are the
// priority, the sequence and the microseconds since the boot.
func (l *Line) readKmsg(c cursor) bool {
	const longestFlags = 48
	var priority, sequence, micros int
	if !c.number(1, 4, &priority) || !c.take(',') || !c.number(1, 12, &sequence) || !c.take(',') || !c.number(1, 15, &micros) || !c.take(',') {
		return false
	}
	flags, text, found := bytes.Cut(c.rest(), []byte(";"))
	if !found || len(flags) == 0 || len(flags) > longestFlags || bytes.IndexByte([]byte("-c+"), flags[0]) < 0 {
		return false
	}
	*l = Line{Form: Dmesg, Clock: Clock{Nanos: int64(micros) * int64(time.Microsecond), Kind: Uptime}, Text: text}
	return true
}

// talosDmesg is "kern:  notice: [TIME]: ", after the node if talosctl printed it.
var talosDmesg = regexp.MustCompile(`^(?:([\w.:-]+): +)?(?:kern|user|daemon|auth|syslog): +[a-z]+: \[`)

func (l *Line) readTalosDmesg(c cursor) bool {
	const longestPrefix = 100
	head := c.rest()[:min(len(c.rest()), longestPrefix)]
	if !bytes.Contains(head, []byte(": [2")) {
		return false
	}
	parts := talosDmesg.FindSubmatch(head)
	if parts == nil {
		return false
	}
	hostAt := c.at
	if c.at += len(parts[0]) - len("["); !l.readTalosTime(c) {
		return false
	}
	l.Host, l.HostAt = parts[1], hostAt
	return true
}

func (l *Line) readTalosTime(c cursor) bool {
	c.take('[')
	clock, _ := c.dated()
	if clock.Kind != Zoned || !c.takeText("]: ") {
		return false
	}
	*l = Line{Form: Dmesg, Clock: clock, Text: c.rest()}
	return true
}
