package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	// longestGap is the longest silence within a run. It is too short to end a finding.
	longestGap = int64(30 * time.Second)
	// No run crosses a multiple of longestRun, so that two copies of a log give the same runs.
	longestRun = int64(15 * time.Minute)
)

// meaning is what an observation says, apart from its time and its wording.
type meaning struct {
	// group is the problem's name, or else the kind of observation.
	group     string
	subject   string
	detail    string
	component model.Component
	container model.Container
	restarts  int
	weight    model.Weight
	severity  model.Severity
	lasting   bool
	isSymptom bool
}

// errorLines is a group that only explains findings, so nothing is missed for want of one.
const errorLines = "error"

func meaningOf(observation model.Observation) meaning {
	switch o := observation.(type) {
	case model.Symptom:
		return meaning{
			group: string(o.Problem), subject: o.Subject, detail: o.Flag, component: o.Component,
			container: o.Container, weight: o.Weight, severity: o.Severity, lasting: o.Lasting, isSymptom: true,
		}
	case model.Event:
		return meaning{group: "event", detail: string(o.Kind), subject: o.Subject, component: o.Component, container: o.Container, restarts: o.Restarts}
	case model.Recovery:
		return meaning{group: "recovery", detail: string(o.Problem), subject: o.Subject, container: o.Container}
	case model.ErrorLine:
		return meaning{group: errorLines, subject: o.Unit, detail: model.Shape(o.Message), component: o.Component, container: o.Container}
	case model.Identity:
		return meaning{group: "container name", detail: o.Sandbox, container: o.Container}
	case model.Snapshot:
		return meaning{group: "snapshot", subject: o.Scope}
	}
	return meaning{group: "manifests"}
}

type seriesKey struct {
	track *Track
	meaning
}

// A series is the hits of one track that mean the same.
type series struct {
	*seriesKey
	// sample stands in for the hits whose lines are no longer held.
	sample *Hit
	// runs has a run for each hit, until joined is set.
	runs   []run
	joined bool
}

// A run is hits that follow each other closely. Its number and its first and last
// readings are exact, so it passes a threshold only if its hits do.
type run struct {
	first, last int64
	count       int
	// order and digest are those of the first hit.
	order  int
	digest uint64
	// firstHit and lastHit are nil once their lines have been let go.
	firstHit, lastHit *Hit
}

func runOf(hit *Hit) run {
	return run{first: hit.Reading, last: hit.Reading, count: hit.count(), order: hit.Order, digest: hit.Digest, firstHit: hit, lastHit: hit}
}

// count is the number of lines that the hit stands for.
func (h *Hit) count() int {
	symptom, _ := h.Observation.(model.Symptom)
	return 1 + symptom.Repeats
}

// held is the number of lines that the run keeps.
func (r *run) held() int {
	switch {
	case r.firstHit == nil && r.lastHit == nil:
		return 0
	case r.firstHit == r.lastHit:
		return 1
	}
	return 2
}

// absorb adds the other run to r, if it is close enough.
func (r *run) absorb(other run) bool {
	if other.first > r.last+longestGap || r.first > other.last+longestGap || r.first/longestRun != other.first/longestRun {
		return false
	}
	if other.first < r.first {
		r.first, r.firstHit, r.order, r.digest = other.first, other.firstHit, other.order, other.digest
	}
	if other.last >= r.last {
		r.last, r.lastHit = other.last, other.lastHit
	}
	r.count += other.count
	return true
}

// usage is the memory that some series take.
type usage struct{ lines, runs int }

func (u *usage) add(other usage)    { u.lines, u.runs = u.lines+other.lines, u.runs+other.runs }
func (u usage) minus(o usage) usage { return usage{u.lines - o.lines, u.runs - o.runs} }

// spare is what the series could give up, which is all but its first and last run.
func (s *series) spare() usage {
	var spare usage
	for i := 1; i < len(s.runs)-1; i++ {
		spare.add(usage{s.runs[i].held(), 1})
	}
	return spare
}

// add takes a hit, and returns by how much the spare usage has grown.
func (s *series) add(hit *Hit) usage {
	next, count := runOf(hit), len(s.runs)
	if s.joined && s.runs[count-1].absorb(next) {
		return usage{}
	}
	if s.runs = append(s.runs, next); count < 2 {
		return usage{}
	}
	return usage{s.runs[count-1].held(), 1}
}

// join puts the runs in order of time, and makes one of those that lie close together.
func (s *series) join() {
	slices.SortStableFunc(s.runs, func(a, b run) int { return cmp.Compare(a.first, b.first) })
	var joined []run
	for _, each := range s.runs {
		if len(joined) == 0 || !joined[len(joined)-1].absorb(each) {
			joined = append(joined, each)
		}
	}
	s.runs, s.joined = joined, true
}

// lesserHalf picks half of the spare runs that pass: the shortest, and of equals
// those furthest from the start and the end of the series.
func (s *series) lesserHalf(pass func(*run) bool) []*run {
	var positions []int
	for i := 1; i < len(s.runs)-1; i++ {
		if pass(&s.runs[i]) {
			positions = append(positions, i)
		}
	}
	length := func(i int) int64 { return (s.runs[i].last - s.runs[i].first) / int64(time.Second) }
	depth := func(i int) int { return min(i, len(s.runs)-1-i) }
	slices.SortStableFunc(positions, func(a, b int) int {
		return cmp.Or(cmp.Compare(length(a), length(b)), cmp.Compare(depth(b), depth(a)))
	})
	lesser := make([]*run, (len(positions)+1)/2)
	for i := range lesser {
		lesser[i] = &s.runs[positions[i]]
	}
	return lesser
}

// shedLines frees lines, and keeps every count and silence.
func (s *series) shedLines() {
	wasJoined := s.joined
	if s.join(); wasJoined {
		for _, lesser := range s.lesserHalf(func(r *run) bool { return r.held() > 0 }) {
			lesser.firstHit, lesser.lastHit = nil, nil
		}
	}
}

// shedRuns frees runs, and returns the number of hits that are lost with them.
func (s *series) shedRuns() (lost int) {
	wasJoined := s.joined
	if s.join(); wasJoined {
		for _, lesser := range s.lesserHalf(func(*run) bool { return true }) {
			lost, lesser.count = lost+lesser.count, 0
		}
		s.runs = slices.Clone(slices.DeleteFunc(s.runs, func(r run) bool { return r.count == 0 }))
	}
	return lost
}
