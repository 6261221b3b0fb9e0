package page

import (
	"math"
	"strconv"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// percent is a place across a chart. Being relative, it suits any window.
type percent float64

func (p percent) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) + "%" }

// window is the stretch of time that a chart shows.
type window struct{ from, to time.Time }

// include widens w to hold a stretch, unless that has no time.
func (w *window) include(from, to time.Time) {
	if !from.IsZero() {
		w.from, w.to = model.Earlier(w.from, from), model.Later(w.to, to)
	}
}

func (w window) length() time.Duration { return w.to.Sub(w.from) }

// padded leaves room for what happened just before and after.
func (w window) padded() window {
	const least = 15 * time.Second
	margin := max(w.length()/20, least)
	return window{w.from.Add(-margin), w.to.Add(margin)}
}

func (w window) overlaps(from, to time.Time) bool {
	return !from.IsZero() && !to.Before(w.from) && !from.After(w.to)
}

func (w window) place(t time.Time) percent {
	return percent(math.Min(math.Max(100*t.Sub(w.from).Seconds()/w.length().Seconds(), 0), 100))
}

type tick struct {
	X     percent
	Label string
}

// ticks marks round times, few enough for their labels to fit.
func (w window) ticks() []tick {
	const most, day = 7, 24 * time.Hour
	var step time.Duration
	for _, step = range []time.Duration{
		5 * time.Second, 10 * time.Second, 15 * time.Second, 30 * time.Second,
		time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
		time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day,
	} {
		if w.length()/step < most {
			break
		}
	}
	for w.length()/step >= most {
		step *= 2
	}
	layout := "15:04"
	switch {
	case step < time.Minute:
		layout = time.TimeOnly
	case step >= day:
		layout = time.DateOnly
	case w.length() > day:
		layout = "Jan 2 15:04"
	}
	var ticks []tick
	for t := w.from.Truncate(step); t.Before(w.to) && len(ticks) < most; t = t.Add(step) {
		// A label at the very edge would be cut off.
		if x := w.place(t); x > 4 && x < 96 {
			ticks = append(ticks, tick{x, t.UTC().Format(layout)})
		}
	}
	return ticks
}
