package logline

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
)

func (l *Line) readJSON(object []byte) bool {
	if end := firstObjectEnd(object); end > 0 {
		object, l.after = object[:end], bytes.TrimSpace(object[end:])
	}
	l.Text = object
	switch {
	case value(object, `"__REALTIME_TIMESTAMP"`) != nil:
		l.Form = JournalJSON
		return true
	case value(object, `"log"`) != nil && value(object, `"stream"`) != nil && l.readDocker(object):
		return true
	}
	l.Form, l.Clock = JSON, jsonClock(object)
	return l.Clock.Kind != NoClock
}

// firstObjectEnd is where the first of several objects on one line ends, or 0.
func firstObjectEnd(text []byte) int {
	for rest := text; ; {
		_, after, found := bytes.Cut(rest, []byte("}"))
		if !found {
			return 0
		}
		if rest = after; bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte(`{"`)) {
			break
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.Decode(new(json.RawMessage)) != nil {
		return 0
	}
	return int(decoder.InputOffset())
}

func (l *Line) readDocker(object []byte) bool {
	var entry struct {
		Log    string    `json:"log"`
		Stream string    `json:"stream"`
		Time   time.Time `json:"time"`
	}
	if json.Unmarshal(object, &entry) != nil {
		return false
	}
	text, ended := bytes.CutSuffix([]byte(entry.Log), []byte("\n"))
	// Docker splits at 16 KiB, so a short line without an end has just lost it.
	const fragment = 16 << 10
	l.Form, l.Clock, l.Text, l.Partial = Docker, At(entry.Time), bytes.TrimSuffix(text, []byte("\r")), !ended && len(text) >= fragment/2
	if entry.Stream == "stderr" {
		l.Stream = crilog.Stderr
	}
	return true
}

// value returns the text from the value of a quoted key on, or nil.
func value(object []byte, key string) []byte {
	_, rest, _ := bytes.Cut(object, []byte(key))
	c := cursor{text: rest}
	if c.spaces(); !c.take(':') {
		return nil
	}
	c.spaces()
	return c.rest()
}

// withoutExponent rewrites a leading 1.5621494315e+09, as older zap loggers have it.
func withoutExponent(text []byte) []byte {
	number := text[:len(text)-len(bytes.TrimLeft(text, "0123456789.eE+"))]
	if !bytes.ContainsAny(number, "eE") {
		return text
	}
	parsed, _ := strconv.ParseFloat(string(number), 64) // What is no number gives no time.
	return strconv.AppendFloat(nil, parsed, 'f', -1, 64)
}

func jsonClock(object []byte) Clock {
	const furthest = 16 << 10
	object = object[:min(len(object), furthest)]
	for _, key := range [...]string{`"ts"`, `"time"`, `"timestamp"`, `"@timestamp"`} {
		c := cursor{text: value(object, key)}
		c.take('"')
		number := c
		if clock, _ := c.dated(); clock.Kind != NoClock {
			return clock
		}
		number.text, number.at = withoutExponent(number.rest()), 0
		if clock := number.epoch(); clock.Kind != NoClock {
			return clock
		}
	}
	return Clock{}
}
