package logline

import "bytes"

// readBracketed reads dmesg's forms and journalctl's monotonic one.
func (l *Line) readBracketed(c cursor) bool {
	start := c
	if l.Clock = c.uptime(); l.Clock.Kind == NoClock {
		c = start
		if l.Clock = c.bracketedDate(); l.Clock.Kind == NoClock {
			return l.readHumanDmesg(start)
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
