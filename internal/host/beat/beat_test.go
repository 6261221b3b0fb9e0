package beat

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkStaysOnItsBeatsHoweverLongItTakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(Next(10 * time.Second))
		start := time.Now()
		var rarely []time.Duration
		var last time.Time
		for time.Since(start) <= 30*time.Second {
			began, isDue := time.Since(start), IsDue(time.Since(last), 10*time.Second)
			time.Sleep(300 * time.Millisecond)
			if isDue {
				rarely, last = append(rarely, began), time.Now()
			}
			time.Sleep(Next(2 * time.Second))
		}
		if want := []time.Duration{0, 10 * time.Second, 20 * time.Second, 30 * time.Second}; !slices.Equal(rarely, want) {
			t.Errorf("done at %v, want %v", rarely, want)
		}
		if got := Next(0); got != 0 {
			t.Errorf("no interval waits %v", got)
		}
	})
}
