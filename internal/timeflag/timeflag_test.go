package timeflag

import (
	"testing"
	"time"
)

func TestMoment(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct{ text, zone, want string }{
		{"2026-03-01T10:30:00Z", "+08:00", "2026-03-01T10:30:00Z"},
		{"2026-03-01 10:30:00 UTC", "+08:00", "2026-03-01T10:30:00Z"},
		{"2026-03-01 10:30", "", "2026-03-01T10:30:00Z"},
		{"2026-03-01 10:30", "+08:00", "2026-03-01T02:30:00Z"},
		{"2026-03-01 10:30", "UTC-0530", "2026-03-01T16:00:00Z"},
		{"2026-03-01 10:30:00 +0100", "UTC", "2026-03-01T09:30:00Z"},
		{"2026-03-01", "", "2026-03-01T00:00:00Z"},
		{"90m", "", "2026-03-01T10:30:00Z"},
	} {
		zone, err := Zone(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Moment(c.text, zone, now); err != nil || got.UTC().Format(time.RFC3339) != c.want {
			t.Errorf("%q in %q: got %s, %v; want %s", c.text, c.zone, got, err, c.want)
		}
	}
	for _, text := range []string{"yesterday", "10:30", "01/02/2026"} {
		if got, err := Moment(text, nil, now); err == nil {
			t.Errorf("%q was read as %s", text, got)
		}
	}
	if _, err := Zone("Mars/Olympus"); err == nil {
		t.Error("an unknown zone was accepted")
	}
}
