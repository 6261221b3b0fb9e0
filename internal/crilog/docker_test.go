package crilog

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const dockerLine = `{"log":"a \u003cb\u003e\r\n","stream":"stderr","attrs":{"tag":"x"},"time":"2026-03-01T11:00:00.5+01:00"}`

func TestParseAny(t *testing.T) {
	at := time.Date(2026, time.March, 1, 10, 0, 0, 5e8, time.UTC)
	for line, want := range map[string]Entry{
		dockerLine: {Time: at, Stream: Stderr, Text: []byte("a <b>")},
		`{"log":"begun ","stream":"stdout","time":"2026-03-01T10:00:00.5Z"}` + "\n": {Time: at, Partial: true, Text: []byte("begun ")},
		"2026-03-01T10:00:00.5Z stdout F {}":                                        {Time: at, Text: []byte("{}")},
		`{"log":"no time\n","stream":"stdout"}`:                                     {},
		`{"level":"info","time":"2026-03-01T10:00:00Z"}`:                            {},
		`{"log":"cut`: {},
	} {
		got, ok := ParseAny([]byte(line))
		if diff := cmp.Diff(want, got); diff != "" || ok == want.Time.IsZero() {
			t.Errorf("%s: ok is %t\n%s", line, ok, diff)
		}
	}
}

func FuzzParseAny(f *testing.F) {
	f.Add([]byte(dockerLine))
	f.Fuzz(func(t *testing.T, line []byte) {
		// An invalid byte becomes a replacement character, of three.
		if entry, ok := ParseAny(line); ok && (entry.Stream > Stderr || entry.Time.Location() != time.UTC || len(entry.Text) > 3*len(line)) {
			t.Errorf("%q gave %+v", line, entry)
		}
	})
}
