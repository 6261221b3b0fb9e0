package page

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
)

// latency is one target's recent results, a column for each.
type latency struct {
	Latest  model.ProbeResult
	Stages  string
	Since   string
	Failed  int
	Columns []column
}

type column struct {
	X, Height int
	OK        bool
	Title     string
}

func latencies(results []model.ProbeResult, now time.Time) []latency {
	// The chart's size, as in the template's viewBox.
	const columns = 70
	var targets [][]model.ProbeResult
	for _, r := range results {
		i := slices.IndexFunc(targets, func(t []model.ProbeResult) bool { return t[0].Probe == r.Probe && t[0].Target == r.Target })
		if i < 0 {
			i, targets = len(targets), append(targets, nil)
		}
		targets[i] = append(targets[i], r)
	}
	all := make([]latency, len(targets))
	for i, results := range targets {
		results = results[max(len(results)-columns, 0):]
		l := latency{Latest: results[len(results)-1], Since: render.Clock(results[0].Time, now)}
		l.Stages = render.Stages(l.Latest)
		for j, r := range results {
			title := strings.TrimSpace(render.Clock(r.Time, now) + " " + render.Stages(r) + "\n" + r.Detail)
			l.Columns = append(l.Columns, column{X: columns - len(results) + j, Height: columnHeight(r), OK: r.OK, Title: title})
			if !r.OK {
				l.Failed++
			}
		}
		all[i] = l
	}
	return all
}

// columnHeight is logarithmic, from 0.1 ms to 10 s in 30 steps.
func columnHeight(r model.ProbeResult) int {
	const floor, perDecade, lowest, highest = 1e-4, 6, 2, 30
	seconds := floor
	for _, stage := range r.Stages {
		seconds += stage.Seconds
	}
	return min(max(int(perDecade*math.Log10(seconds/floor)), lowest), highest)
}
