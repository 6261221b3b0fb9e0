package podlog

import (
	"bytes"
	"time"

	"github.com/nodediag/nodediag/internal/logline"
)

// plainClock reads the times of a plain log's lines.
type plainClock struct {
	// written is when the file was last written. It gives klog's times their year.
	written time.Time
	// zone is how far klog's clock, which is the host's local time, is ahead of UTC.
	zone time.Duration
	// isSyslog says that lines begin with syslog's time, not their program's.
	isSyslog bool
}

// timeOf reads a klog header, or the time="..." that containerd begins a line with.
func (c *plainClock) timeOf(line []byte) (time.Time, bool) {
	if c.isSyslog {
		when, isLocal, ok := c.syslogTime(line)
		if isLocal {
			when = when.Add(-c.zone)
		}
		return when, ok
	}
	if quoted, ok := bytes.CutPrefix(line, []byte(`time="`)); ok {
		stamp, _, _ := bytes.Cut(quoted, []byte(`"`))
		var when time.Time
		err := when.UnmarshalText(stamp)
		return when, err == nil
	}
	when, ok := c.klogTime(line)
	return when.Add(-c.zone), ok
}

// klogTime reads "E1225 04:35:19.764827" as if it were UTC.
func (c *plainClock) klogTime(line []byte) (time.Time, bool) {
	const shape = "L0000 00:00:00.000000"
	if len(line) < len(shape) || bytes.IndexByte([]byte("IWEF"), line[0]) < 0 {
		return time.Time{}, false
	}
	for i := 1; i < len(shape); i++ {
		if isDigit := line[i]-'0' <= 9; shape[i] == '0' && !isDigit || shape[i] != '0' && line[i] != shape[i] {
			return time.Time{}, false
		}
	}
	number := func(from, to int) (n int) {
		for _, digit := range line[from:to] {
			n = 10*n + int(digit-'0')
		}
		return n
	}
	month, day, hour, minute, second := number(1, 3), number(3, 5), number(6, 8), number(9, 11), number(12, 14)
	if month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 || minute > 59 || second > 59 {
		return time.Time{}, false
	}
	return c.withYear(time.Date(logline.LeapYear, time.Month(month), day, hour, minute, second, number(15, 21)*1000, time.UTC)), true
}

// syslogTime reads a time that has no zone as if it were UTC.
func (c *plainClock) syslogTime(text []byte) (when time.Time, isLocal, ok bool) {
	line, ok := parseSyslog(text)
	if when = line.Clock.Time(); line.Clock.Kind == logline.Yearless {
		when = c.withYear(when)
	}
	return when, ok && line.Clock.Kind != logline.Zoned, ok
}

// localTime reads the time of a line that gives it in the host's zone.
func (c *plainClock) localTime(line []byte) (time.Time, bool) {
	if !c.isSyslog {
		return c.klogTime(line)
	}
	when, isLocal, _ := c.syslogTime(line)
	return when, isLocal
}

// withYear picks the latest year that does not put the line after the file, in any zone.
func (c *plainClock) withYear(yearless time.Time) time.Time {
	const widestZone = 24 * time.Hour
	latest := c.written.UTC().Add(widestZone)
	when := yearless.AddDate(latest.Year()-yearless.Year(), 0, 0)
	if when.After(latest) {
		when = yearless.AddDate(latest.Year()-1-yearless.Year(), 0, 0)
	}
	return when
}

// calibrate learns the zone by comparing the file's last header with its
// modification time. The agent's own zone is that of its container, not the host's.
func (c *plainClock) calibrate(s segment) {
	const step, widest, tolerance = 15 * time.Minute, 14 * time.Hour, time.Minute
	if s.info.ModTime().Equal(c.written) {
		return
	}
	c.written = s.info.ModTime()
	var buffer [4096]byte
	from := max(s.info.Size()-int64(len(buffer)), 0)
	read, _ := s.file.ReadAt(buffer[:s.info.Size()-from], from) // what cannot be read leaves the zone as it is
	var last time.Time
	for line := range bytes.Lines(buffer[:read]) {
		if when, ok := c.localTime(line); ok {
			last = when
		}
	}
	ahead := last.Sub(c.written)
	if zone := ahead.Round(step); zone.Abs() <= widest && (ahead-zone).Abs() <= tolerance {
		c.zone = zone
	}
}
