package scan

import (
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/logline"
)

func TestTwoClocksGiveTheZoneAndTheYear(t *testing.T) {
	for _, test := range []struct {
		prefix, message string
		ahead           time.Duration
		// year is 0 where the message has none.
		year     int
		disagree bool
	}{
		{prefix: "Jul 30 10:23:51", message: "I0730 10:23:50.500000"},
		{prefix: "Jul 30 15:53:51", message: "I0730 10:23:51.000000", ahead: 5*time.Hour + 30*time.Minute},
		{prefix: "Jan  1 01:00:00", message: "I1231 23:00:00.000000", ahead: 2 * time.Hour},
		{prefix: "Dec 31 19:00:00", message: "I0101 00:00:00.000000", ahead: -5 * time.Hour},
		{prefix: "Jul 30 12:23:51", message: "2019-07-30T10:23:51Z", ahead: 2 * time.Hour, year: 2019},
		{prefix: "Jan  1 01:00:00", message: "2019-12-31T23:00:00Z", ahead: 2 * time.Hour, year: 2020},
		{prefix: "Dec 31 19:00:00", message: "2020-01-01T00:00:00Z", ahead: -5 * time.Hour, year: 2019},
		{prefix: "Dec 31 23:59:59", message: "2020-01-01T00:00:01Z", year: 2019},
		{prefix: "Jul 30 10:30:00", message: "I0730 10:23:00.000000", disagree: true},
		{prefix: "Jul 31 10:23:51", message: "2019-07-30T10:23:51Z", disagree: true},
	} {
		line := logline.Parse([]byte(test.prefix + " oak kubelet[1]: " + test.message + " text"))
		ahead, agree := zoneBetween(line.Clock, line.Inner, delay)
		if agree == test.disagree || agree && ahead != test.ahead {
			t.Errorf("%s and %s: ahead by %s, agree %t", test.prefix, test.message, ahead, agree)
		}
		if year := yearOf(line.Clock, line.Inner.Time()); test.year != 0 && year != test.year {
			t.Errorf("%s beside %s is in %d, not %d", test.prefix, test.message, test.year, year)
		}
	}
}
