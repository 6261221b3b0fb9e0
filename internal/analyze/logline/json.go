package logline

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
)

func (l *Line) readJSON(object []byte) bool {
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

func jsonClock(object []byte) Clock {
	for _, key := range [...]string{`"ts"`, `"time"`, `"timestamp"`, `"@timestamp"`} {
		c := cursor{text: value(object, key)}
		c.take('"')
		number := c
		if clock, _ := c.dated(); clock.Kind != NoClock {
			return clock
		}
		if clock := number.epoch(); clock.Kind != NoClock {
			return clock
		}
	}
	return Clock{}
}
