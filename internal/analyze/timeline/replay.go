package timeline

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// A playback gives the moments of one run.
type playback struct {
	*run
	series *series
	rank   rank
	// reading and when are the next moment's, and left the hits still to account for.
	reading int64
	when    time.Time
	left    int
	// stops counts the moments that are still to come before the last.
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

// step is about how far apart a run's moments are played.
const step = int64(10 * time.Second)

func (s *store) playbacks(position map[*Track]int) []*playback {
	var all []*playback
	for _, each := range s.series {
		if each.joined {
			each.join()
		}
		// No silence ends a container's name, so a run's first and last hits say it all.
		_, isName := each.sample.Observation.(model.Identity)
		for i := range each.runs {
			r := &each.runs[i]
			p := &playback{
				run: r, series: each, reading: r.first, when: each.track.timeOf(r.first), left: r.count,
				rank: rank{isBoot: each.detail == string(model.Boot), file: position[each.track], line: r.order},
			}
			if each.track.NewestFirst {
				p.rank.line = -p.rank.line
			}
			if !isName {
				p.stops = max(min(r.count-2, int((r.last-r.first)/step)), 0)
			}
			all = append(all, p)
		}
	}
	slices.SortStableFunc(all, comparePlaybacks)
	return withoutCopies(all)
}

func comparePlaybacks(a, b *playback) int {
	if order := a.when.Compare(b.when); order != 0 {
		return order
	}
	return cmp.Or(a.rank.compare(b.rank), cmp.Compare(a.opening().Part, b.opening().Part))
}

// opening is the run's first hit, or one like it.
func (p *playback) opening() *Hit { return cmp.Or(p.firstHit, p.series.sample) }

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
		if p.digest == 0 {
			return false
		}
		of := p.series
		key := sameLine{of.track.node, of.group, of.subject, of.detail, of.container.Pod, p.digest}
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
func play(waiting []*playback, emit func(*Track, model.Observation) bool) {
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
			p.reading += (p.last - p.reading) / int64(p.stops+1)
			if when := p.series.track.timeOf(p.reading); when.After(p.when) {
				p.when = when
			}
			heap.Push(&running, p)
		}
	}
}

// take makes the observation of the current moment, and moves its node's time on.
func (p *playback) take(reached map[string]time.Time) model.Observation {
	var own *Hit
	share := p.left
	switch {
	case p.left == p.count:
		if own = p.firstHit; p.first != p.last || own != p.lastHit {
			share = max(min(p.opening().count(), p.left-p.stops-1), 1)
		}
	case p.stops == 0:
		own = p.lastHit
	default:
		share = p.left / (p.stops + 1)
		p.stops--
	}
	p.left -= share
	hit := *cmp.Or(own, p.opening())
	if own == nil {
		hit.Fraction, hit.Observation = 0, withoutLine(hit.Observation)
	}
	node := hit.Track.node
	reached[node] = model.Later(reached[node], p.when.Add(hit.Fraction))
	observation := restamp(hit, model.Stamp{Time: reached[node], Node: node})
	if symptom, ok := observation.(model.Symptom); ok {
		symptom.Repeats = share - 1
		return symptom
	}
	return observation
}

// withoutLine takes from an observation what was true only of its own line.
func withoutLine(observation model.Observation) model.Observation {
	switch o := observation.(type) {
	case model.Symptom:
		o.Evidence, o.Since = nil, time.Time{}
		return o
	case model.Event:
		o.Evidence = model.Evidence{}
		return o
	case model.ErrorLine:
		o.Evidence = model.Evidence{}
		return o
	}
	return observation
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
	case model.ErrorLine:
		o.Stamp, o.Evidence = stamp, locate(o.Evidence)
		return o
	case model.Recovery:
		o.Stamp = stamp
		return o
	case model.Identity:
		o.Stamp = stamp
		return o
	case model.Routine:
		o.Node = stamp.Node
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
