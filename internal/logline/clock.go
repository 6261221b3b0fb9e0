package logline

import (
	"bytes"
	"time"
)

// ClockKind says how much of a moment a timestamp gives.
type ClockKind uint8

// The kinds of timestamp, from the least to the most complete.
const (
	NoClock ClockKind = iota
	// Uptime counts from the boot.
	Uptime
	// Yearless has neither a year nor a zone, and Local has no zone.
	Yearless
	Local
	Zoned
)

// LeapYear is the year of a Yearless reading, so that any day is valid.
const LeapYear = 2000

// Clock is what a timestamp says.
type Clock struct {
	// Nanos counts from the Unix epoch. A reading without a zone counts as UTC.
	Nanos int64
	// Offset is the zone that a Zoned reading was written in, in seconds east.
	Offset int32
	Kind   ClockKind
}

// Time is the reading as a time in UTC.
func (c Clock) Time() time.Time { return time.Unix(0, c.Nanos).UTC() }

// At is the reading of a known moment.
func At(moment time.Time) Clock {
	if year := moment.Year(); year < firstYear || year > lastYear {
		return Clock{}
	}
	_, offset := moment.Zone()
	return Clock{Nanos: moment.UnixNano(), Offset: int32(offset), Kind: Zoned}
}

// Years outside these are no log's, and would overflow a count of nanoseconds.
const firstYear, lastYear = 1970, 2200

// stamp is a timestamp's fields while they are being read.
type stamp struct {
	year, month, day, hour, minute, second int
	nanos                                  int64
	digits                                 int
}

func (c *cursor) timeOfDay(s *stamp) bool {
	if !c.number(1, 2, &s.hour) || !c.take(':') || !c.number(2, 2, &s.minute) || !c.take(':') || !c.number(2, 2, &s.second) {
		return false
	}
	s.nanos, s.digits = c.fraction()
	return s.hour < 24 && s.minute < 60 && s.second <= 60
}

func (s *stamp) clock() Clock {
	kind, year := Local, s.year
	if year == 0 {
		kind, year = Yearless, LeapYear
	}
	if s.month < 1 || s.month > 12 || s.day < 1 || s.day > 31 || year < firstYear || year > lastYear {
		return Clock{}
	}
	moment := time.Date(year, time.Month(s.month), s.day, s.hour, s.minute, s.second, int(s.nanos), time.UTC)
	return Clock{Nanos: moment.UnixNano(), Kind: kind}
}

// dated reads 2019-07-30T10:23:51.123+02:00, and its relatives with a space,
// slashes, a zone's name or no zone.
func (c *cursor) dated() (clock Clock, digits int) {
	var s stamp
	dash := func() bool { return c.take('-') || c.take('/') }
	if !c.number(4, 4, &s.year) || !dash() || !c.number(2, 2, &s.month) || !dash() || !c.number(2, 2, &s.day) ||
		!c.take('T') && !c.take(' ') || !c.timeOfDay(&s) || s.year == 0 {
		return Clock{}, 0
	}
	return c.zone(s.clock()), s.digits
}

// zone reads the zone, if one follows, and applies it to local.
func (c *cursor) zone(local Clock) Clock {
	if local.Kind == NoClock {
		return local
	}
	zoned := func(offset int) Clock {
		return Clock{Nanos: local.Nanos - int64(offset)*int64(time.Second), Offset: int32(offset), Kind: Zoned}
	}
	if c.take('Z') {
		return zoned(0)
	}
	next := *c
	next.take(' ')
	if sign := next.peek(); next.take('+') || next.take('-') {
		var hours, minutes int
		if !next.number(2, 2, &hours) || hours > 14 {
			return local
		}
		if withMinutes := next; (withMinutes.take(':') || isDigit(next.peek())) && withMinutes.number(2, 2, &minutes) {
			next = withMinutes
		}
		if *c = next; sign == '-' {
			return zoned(-(hours*3600 + minutes*60))
		}
		return zoned(hours*3600 + minutes*60)
	}
	start := next.at
	for next.peek()-'A' < 26 {
		next.at++
	}
	minutes, known := zoneMinutes(string(next.text[start:min(next.at, start+6)]))
	if !known || isDigit(next.peek()) || isLetter(next.peek()) || next.peek() == '-' {
		return local
	}
	if *c = next; minutes == ambiguousZone {
		return local
	}
	return zoned(minutes * 60)
}

// monthFirst reads "Jul 30 10:23:51" in any language. known is false, and the
// clock empty, for a month that is not in the table.
func (c *cursor) monthFirst(s *stamp) (ok, known bool) {
	const longestMonth = 24
	name := c.word(longestMonth)
	if len(name) < 2 || !c.spaces() {
		return false, false
	}
	if string(name) == "Thg" { // Vietnamese puts a space before the month's number.
		if known = c.number(1, 2, &s.month); !known || !c.spaces() {
			return false, false
		}
	}
	if !c.number(1, 2, &s.day) || !c.spaces() {
		return false, false
	}
	if withYear := *c; withYear.number(4, 4, &s.year) && withYear.spaces() {
		*c = withYear
	} else {
		s.year = 0
	}
	if !c.timeOfDay(s) {
		return false, false
	}
	if !known {
		s.month = monthNumber(name)
	}
	return s.month > 0 || isWord(name), s.month > 0
}

// klog reads "E0730 10:23:51.123456".
func (c *cursor) klog() Clock {
	var s stamp
	if !c.take('I') && !c.take('E') && !c.take('W') && !c.take('F') {
		return Clock{}
	}
	if !c.number(2, 2, &s.month) || !c.number(2, 2, &s.day) || !c.spaces() || !c.timeOfDay(&s) || s.digits == 0 {
		return Clock{}
	}
	return s.clock()
}

// uptime reads "[  123.456789]".
func (c *cursor) uptime() Clock {
	var seconds int
	if !c.take('[') {
		return Clock{}
	}
	c.spaces()
	if !c.number(1, 9, &seconds) {
		return Clock{}
	}
	nanos, digits := c.fraction()
	if c.takeText(" <") { // The gap to the line before, from dmesg -d or short-delta.
		c.at += bytes.IndexByte(c.rest(), '>') + 1
		c.spaces()
	}
	if digits < 3 || !c.take(']') {
		return Clock{}
	}
	return Clock{Nanos: int64(seconds)*int64(time.Second) + nanos, Kind: Uptime}
}

const secondDigits, milliDigits = 10, 13

// epoch reads seconds or, as Kubernetes' JSON logs have, milliseconds since 1970.
func (c *cursor) epoch() Clock {
	start := c.at
	var whole int
	if c.peek() < '1' || c.peek() > '6' || !c.number(secondDigits, milliDigits, &whole) || isDigit(c.peek()) {
		return Clock{}
	}
	length := c.at - start
	part, _ := c.fraction()
	switch length {
	case secondDigits:
		return Clock{Nanos: int64(whole)*int64(time.Second) + part, Kind: Zoned}
	case milliDigits:
		return Clock{Nanos: int64(whole)*int64(time.Millisecond) + part/1000, Kind: Zoned}
	}
	return Clock{}
}

// Dates returns the first few dates with a time of day that text mentions.
func Dates(text []byte) []Clock {
	const most, yearLength = 4, 4
	var dates []Clock
	for at := yearLength; at < len(text) && len(dates) < most; at++ {
		found := bytes.IndexByte(text[at:], '-')
		if found < 0 {
			break
		}
		at += found
		if at+3 >= len(text) || text[at+3] != '-' && text[at+3] != '/' {
			continue // Most dashes are in names and UIDs.
		}
		c := cursor{text, at - yearLength}
		if date, _ := c.dated(); date.Kind != NoClock {
			dates, at = append(dates, date), c.at
		}
	}
	return dates
}
