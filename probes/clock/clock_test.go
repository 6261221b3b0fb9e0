package clock

import (
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness/hosttree"
)

func TestClock(t *testing.T) {
	type step struct {
		uptime, offset time.Duration
		synchronised   bool
		want           string
	}
	const hour, minute = time.Hour, time.Minute
	for name, steps := range map[string][]step{
		"never synchronised": {{hour, 0, false, ""}, {9 * hour, time.Second, false, ""}},
		"a step and its end": {{hour, 0, true, ""}, {hour + minute, -hour, true, "set back by 1h0m0s"}, {hour + 7*minute, -hour, true, ""}},
		"a step undone":      {{hour, 0, true, ""}, {hour + minute, minute, true, "forward by 1m0s"}, {hour + 2*minute, 0, true, ""}},
		"the first setting":  {{minute, 0, false, ""}, {2 * minute, hour, true, ""}},
		"the daemon is gone": {{hour, 0, true, ""}, {2 * hour, 0, false, "not been synchronised for 60 minutes"}, {3 * hour, 0, true, ""}},
	} {
		t.Run(name, func(t *testing.T) {
			n, c := hosttree.New(t), new(check)
			for _, s := range steps {
				c.read = func() (reading, error) {
					return reading{wall: n.Now.Round(0).Add(s.uptime + s.offset), uptime: s.uptime, synchronised: s.synchronised}, nil
				}
				n.Expect(c.Check(t.Context()), s.want)
			}
		})
	}
}
