package logline

import (
	"bytes"
	"iter"
	"time"
)

// Split cuts lines that ran together, as they do when pasted into a ticket. It
// shortens l to its own message, and returns the text from the next line on,
// or nil.
//
// A message may quote other lines, so the next one must have the same form, a
// time close by, and stand outside quotes unless it names the same host.
func (l *Line) Split() []byte {
	if l.Form == Bare || l.Form == JSON || l.Form >= Docker {
		return l.after
	}
	text := l.Text
	rest := l.splitAtTimestamp()
	if l.Form == Syslog && bytes.HasSuffix(l.Text, []byte(" --")) {
		var marker Line
		if at := bytes.LastIndex(l.Text, []byte("-- ")); at > 0 && marker.read(l.Text, at) {
			l.Text, rest = bytes.TrimRight(text[:at], " "), text[at:]
		}
	}
	return rest
}

func (l *Line) splitAtTimestamp() []byte {
	text := l.Text
	quotes, counted := 0, 0
	for at := range l.candidates(text) {
		var next Line
		if !next.read(text[:min(len(text), at+probeLength)], at) || !l.isFollowedBy(&next) {
			continue
		}
		if at > counted {
			quotes, counted = quotes+countQuotes(text[counted:at]), at
		}
		sameHost := len(l.Host) > 0 && bytes.Equal(l.Host, next.Host)
		// A month that is not understood may be the end of the previous message.
		if next.unknownMonth && (!l.unknownMonth || text[at-1] != ' ') {
			continue
		}
		if (quotes%2 == 0 || sameHost) && !bytes.HasSuffix(text[:at], []byte(`\n`)) {
			l.Text = bytes.TrimRight(text[:at], " \t")
			return text[at:]
		}
	}
	return nil
}

// probeLength holds any prefix, and keeps the work on a long line linear.
const probeLength = 600

// candidates yields the offsets in text where a line of l's form may start.
func (l *Line) candidates(text []byte) iter.Seq[int] {
	// How far before its first colon a timestamp can start.
	const furthest, nearest = 32, 7
	mark := byte(':')
	switch {
	case l.epoch:
		mark = '.'
	case l.Form == Dmesg || l.Clock.Kind == Uptime:
		mark = '['
	}
	return func(yield func(int) bool) {
		for at := 1; at < len(text); at++ {
			found := bytes.IndexByte(text[at:], mark)
			if found < 0 {
				return
			}
			at += found
			switch rest := text[at:]; {
			case mark == '.':
				if at > secondDigits && !yield(at-secondDigits) {
					return
				}
			case mark == '[':
				if !yield(at) {
					return
				}
			case len(rest) > 5 && rest[3] == ':' && isDigit(rest[1]) && isDigit(rest[4]) && isDigit(text[at-1]):
				for start := max(at-furthest, 1); start <= at-nearest; start++ {
					if l.mayStartWith(text[start]) && !yield(start) {
						return
					}
				}
			}
		}
	}
}

// mayStartWith spares most attempts at a timestamp in an ordinary line.
func (l *Line) mayStartWith(b byte) bool {
	if l.Form == Klog || l.Clock.Kind == Yearless {
		return b != ' ' && b != '"' && (l.Form != Klog || b-'A' < 26)
	}
	return b == '1' || b == '2' || b == 't' || l.Form == Timed && b-'A' < 26
}

func (l *Line) isFollowedBy(next *Line) bool {
	// A program that uses logrus quotes its messages, and client-go logs beside it with klog.
	if l.Form == Timed && next.Form == Klog && bytes.HasPrefix(l.Text, []byte(`time="`)) {
		return true
	}
	if next.Form != l.Form || next.Clock.Kind != l.Clock.Kind {
		return false
	}
	if l.Form == Stamped || l.Form == Timed {
		// A time in a message is followed by words, and a log line by its header.
		gap := time.Duration(next.Clock.Nanos - l.Clock.Nanos).Abs()
		return gap < 24*time.Hour && (next.Inner.Kind != NoClock || hasLevel(next.Text) || l.Form == Stamped && next.Clock.Nanos%1000 != 0)
	}
	return true
}

// hasLevel recognises the header of logrus, and of etcd before 3.4.
func hasLevel(text []byte) bool {
	head := text[:min(len(text), len(`time="2006-01-02T15:04:05.000000000+00:00" level=`))]
	return bytes.Contains(head, []byte(`" level=`)) || bytes.Contains(head, []byte(" | "))
}
