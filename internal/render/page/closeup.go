package page

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// closeUps finds the bursts of trouble that would be slivers of the whole
// period: the worst few, oldest first.
func closeUps(v *view, whole window) (windows []window) {
	const most, shortPeriod = 3, 20 * time.Minute
	if whole.length() < shortPeriod {
		return nil
	}
	sliver, pause := whole.length()/4, whole.length()/12
	var stretches, bursts []window
	for _, f := range v.Findings {
		if w := (window{f.Since, f.end(v.Report)}); whole.overlaps(w.from, w.to) && w.length() <= sliver {
			stretches = append(stretches, w)
		}
	}
	byStart := func(a, b window) int { return a.from.Compare(b.from) }
	slices.SortFunc(stretches, byStart)
	for _, w := range stretches {
		if n := len(bursts); n > 0 && w.from.Sub(bursts[n-1].to) <= pause {
			bursts[n-1].include(w.from, w.to)
		} else {
			bursts = append(bursts, w)
		}
	}
	for _, f := range v.Findings {
		if f.Severity < model.Warning || f.Since.IsZero() {
			continue
		}
		holds := func(w window) bool {
			return w.length() <= sliver && !f.Since.Before(w.from) && !f.end(v.Report).After(w.to)
		}
		if i := slices.IndexFunc(bursts, holds); i >= 0 && len(windows) < most && !slices.ContainsFunc(windows, holds) {
			windows = append(windows, bursts[i])
		}
	}
	slices.SortFunc(windows, byStart)
	return windows
}
