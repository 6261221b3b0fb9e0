package timeline

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// A playback gives the moments of one hit or one run.
type playback struct {
	run
	series *series
	rank   rank
	// reading and when are the next moment's, and left the hits still to account for.
	reading int64
	when    time.Time
	left    int
	// step separates the moments between the first and the last, and stops counts them.
	step  int64
	stops int
}

// rank orders moments that share a time: boots first, then by file, then as the
// lines were written.
type rank struct {
	isBoot     bool
	file, line int
}

func (r rank) compare(other rank) int {
	switch {
	case r.isBoot == other.isBoot:
		return cmp.Or(cmp.Compare(r.file, other.file), cmp.Compare(r.line, other.line))
	case r.isBoot:
		return -1
	}
	return 1
}

// longestStep is shorter than any silence that ends a finding.
const longestStep = int64(32 * time.Second)

func (s *store) playbacks(position map[*Track]int) []*playback {
	var all []*playback
	add := func(of *series, r run) {
		// No silence ends a container's name, so a run's first and last hits say it all.
		if _, isName := r.first.Observation.(model.Identity); isName {
			r.slots = 0
		}
		p := &playback{
			run: r, series: of, reading: r.first.Reading, when: of.track.timeOf(r.first.Reading), left: r.count,
			rank: rank{isBoot: of.detail == string(model.Boot), file: position[of.track], line: r.first.Order},
		}
		if of.track.NewestFirst {
			p.rank.line = -p.rank.line
		}
		if p.step = min(s.slot(), longestStep); p.countStops(s.slot()) > r.count-2 {
			p.step = s.slot()
		}
		p.stops = p.countStops(s.slot())
		all = append(all, p)
	}
	for _, each := range s.series {
		for _, hit := range each.exact {
			add(each, run{first: hit, last: hit, count: 1})
		}
		for _, index := range slices.Sorted(maps.Keys(each.runs)) {
			add(each, *each.runs[index])
		}
		each.exact, each.runs = nil, nil
	}
	slices.SortStableFunc(all, comparePlaybacks)
	return withoutCopies(all)
}

func comparePlaybacks(a, b *playback) int {
	if order := a.when.Compare(b.when); order != 0 {
		return order
	}
	return cmp.Or(a.rank.compare(b.rank), cmp.Compare(a.first.Part, b.first.Part))
}

// following is the next moment after reading: a step on in a slot that had hits,
// or else the last hit.
func (p *playback) following(reading, slot int64) int64 {
	for reading = (reading/p.step + 1) * p.step; reading/p.step < p.last.Reading/p.step; reading += p.step {
		if p.slots&(1<<(max(reading, 0)/slot%slotsPerRun)) != 0 {
			return reading
		}
	}
	return p.last.Reading
}

func (p *playback) countStops(slot int64) int {
	stops := 0
	for reading := p.following(p.first.Reading, slot); reading != p.last.Reading && stops < p.count; reading = p.following(reading, slot) {
		stops++
	}
	return stops
}

// withoutCopies drops what another file has said already. A file that says the
// same thing twice in a second is believed.
func withoutCopies(all []*playback) []*playback {
	type sameLine struct {
		node, group, subject, detail, pod string
		digest                            uint64
	}
	type tally struct {
		kept   int
		byFile map[string]int
	}
	// Forms differ in precision and in when they were stamped, so copies are
	// looked for in this second and the one before.
	var current, previous map[sameLine]*tally
	var second int64
	return slices.DeleteFunc(all, func(p *playback) bool {
		if now := p.when.Unix(); current == nil || now != second {
			if previous = current; now != second+1 {
				previous = nil
			}
			current, second = map[sameLine]*tally{}, now
		}
		if p.first.Digest == 0 {
			return false
		}
		of := p.series
		key := sameLine{of.track.node, of.group, of.subject, of.detail, of.container.Pod, p.first.Digest}
		seen := cmp.Or(current[key], previous[key])
		if seen == nil {
			seen = &tally{byFile: map[string]int{}}
		}
		current[key] = seen
		if seen.byFile[of.track.Path] += p.count; seen.byFile[of.track.Path] <= seen.kept {
			return true
		}
		seen.kept += p.count
		return false
	})
}

// play gives every moment in order. waiting is sorted, and running holds the runs
// that have begun.
func (s *store) play(waiting []*playback, emit func(*Track, model.Observation) bool) {
	var running playbackHeap
	// A line in whole seconds must not go back before one whose fraction is known.
	reached := map[string]time.Time{}
	for len(waiting)+len(running) > 0 {
		var p *playback
		if len(running) == 0 || len(waiting) > 0 && comparePlaybacks(waiting[0], running[0]) < 0 {
			p, waiting[0], waiting = waiting[0], nil, waiting[1:]
		} else {
			p, _ = heap.Pop(&running).(*playback)
		}
		if !emit(p.series.track, p.take(reached)) {
			return
		}
		if p.left > 0 {
			if p.reading = p.following(p.reading, s.slot()); p.left == 1 {
				p.reading = p.last.Reading
			}
			if when := p.series.track.timeOf(p.reading); when.After(p.when) {
				p.when = when
			}
			heap.Push(&running, p)
		}
	}
}

// take makes the observation of the current moment, and moves its node's time on.
func (p *playback) take(reached map[string]time.Time) model.Observation {
	hit, share, isBetween := p.first, 1, false
	switch {
	case p.left == p.count:
	case p.reading == p.last.Reading:
		hit, share = p.last, p.left
	default:
		share, isBetween = max(p.left/(p.stops+1), 1), true
		p.stops--
	}
	p.left -= share
	node := hit.Track.node
	reached[node] = model.Later(reached[node], p.when.Add(hit.Fraction))
	observation := restamp(hit, model.Stamp{Time: reached[node], Node: node})
	symptom, ok := observation.(model.Symptom)
	if !ok {
		return observation
	}
	if symptom.Repeats += share - 1; isBetween {
		symptom.Evidence, symptom.Since = nil, time.Time{}
	}
	return symptom
}

// restamp moves an observation to its place.
func restamp(hit Hit, stamp model.Stamp) model.Observation {
	locate := func(evidence model.Evidence) model.Evidence {
		if evidence.Text != "" && evidence.Source == "" {
			evidence.Source, evidence.Line, evidence.Time = hit.Track.Path, cmp.Or(hit.Line, evidence.Line), stamp.Time
		}
		return evidence
	}
	move := func(symptom model.Symptom) model.Symptom {
		if !symptom.Since.IsZero() {
			symptom.Since = stamp.Time.Add(symptom.Since.Sub(symptom.Time))
		}
		symptom.Stamp, symptom.Evidence = stamp, slices.Clone(symptom.Evidence)
		for i, evidence := range symptom.Evidence {
			symptom.Evidence[i] = locate(evidence)
		}
		return symptom
	}
	switch o := hit.Observation.(type) {
	case model.Symptom:
		return move(o)
	case model.Snapshot:
		o.Stamp, o.Symptoms = stamp, slices.Clone(o.Symptoms)
		for i, symptom := range o.Symptoms {
			o.Symptoms[i] = move(symptom)
		}
		return o
	case model.Event:
		o.Stamp, o.Evidence = stamp, locate(o.Evidence)
		return o
	case model.Recovery:
		o.Stamp = stamp
		return o
	case model.Identity:
		o.Stamp = stamp
		return o
	case model.Manifests:
		o.Stamp = stamp
		return o
	}
	return hit.Observation
}

type playbackHeap []*playback

func (h playbackHeap) Len() int           { return len(h) }
func (h playbackHeap) Less(i, j int) bool { return comparePlaybacks(h[i], h[j]) < 0 }
func (h playbackHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }

func (h *playbackHeap) Push(item any) {
	p, _ := item.(*playback)
	*h = append(*h, p)
}

func (h *playbackHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
