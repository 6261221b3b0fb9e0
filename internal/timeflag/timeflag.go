// Package timeflag reads times and zones as people type them.
package timeflag

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	prommodel "github.com/prometheus/common/model"
)

// Zone reads a zone's name or an offset. It returns nil for an empty text.
func Zone(text string) (*time.Location, error) {
	if text == "" {
		return nil, nil
	}
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse(layout, strings.TrimPrefix(text, "UTC")); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(text, offset), nil
		}
	}
	zone, err := time.LoadLocation(text)
	if err != nil {
		return nil, fmt.Errorf("%q is no zone known here: use a name such as Europe/Berlin, or an offset such as +08:00", text)
	}
	return zone, nil
}

// Moment reads what Date does, or a duration before now. An empty text gives zero.
func Moment(text string, zone *time.Location, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil {
		return now.Add(-ago.Abs()), nil
	}
	// Prometheus' form has days and weeks, but no fractions.
	if ago, err := prommodel.ParseDuration(text); err == nil {
		return now.Add(-time.Duration(ago)), nil
	}
	if t, ok := Date(text, zone); ok {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time: use 2026-03-01T10:30:00Z, '2026-03-01 10:30' or a duration such as 2h", text)
}

// Date reads a date with or without a time. One without a zone is in zone, or in
// UTC if that is nil.
func Date(text string, zone *time.Location) (time.Time, bool) {
	// Reports print times as "2026-03-01 10:30:00 UTC", and people paste them.
	normal := strings.Replace(text, " UTC", "Z", 1)
	if !strings.Contains(normal, "T") {
		normal = strings.Replace(normal, " ", "T", 1)
	}
	for _, clock := range []string{"T15:04:05", "T15:04", ""} {
		// In a URL that was not escaped, the + of an offset arrives as a space.
		for _, typed := range []string{normal, strings.Replace(normal, " ", "+", 1)} {
			for _, offset := range []string{"", "Z07:00", "Z0700", " Z07:00", " Z0700"} {
				if t, err := time.ParseInLocation(time.DateOnly+clock+offset, typed, cmp.Or(zone, time.UTC)); err == nil {
					return t, true
				}
			}
		}
	}
	return time.Time{}, false
}
