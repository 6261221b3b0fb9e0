package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// The bounds on what is kept, which bound the memory of an analysis.
const (
	// MaxLines is how many hits are kept with their text, and maxRuns how many
	// runs are kept at all. Neither counts the two ends of a series.
	MaxLines = 20_000
	maxRuns  = 250_000

	// A track may have manySeries of each problem, or manyEvents of what is no
	// problem. It gets someSeries once crowded series are in use, and fewSeries
	// once full are.
	manySeries, manyEvents = 4_000, 15_000
	someSeries, crowded    = 256, 30_000
	fewSeries, full        = 16, 100_000
)

// store holds hits in bounded memory. When it is full, the track that takes the
// most gives way, so that a noisy node costs a quiet one nothing.
type store struct {
	options *Options
	byKey   map[seriesKey]*series
	series  []*series
	byTrack map[*Track]*share
	shares  []*share
	spare   usage
}

// A share is one track's part of the store.
type share struct {
	track  *Track
	series []*series
	spare  usage
	sizes  map[quota]int
	// refused and shed count the hits of each group that were lost: for want of a
	// series, and with their runs.
	refused, shed map[string]int
}

// A quota is series that compete for room. Applications cannot take that of the
// node's own pods, nor containers' events that of boots.
type quota struct {
	group                     string
	ofApplication, isLandmark bool
}

func newStore(options *Options) *store {
	return &store{options: options, byKey: map[seriesKey]*series{}, byTrack: map[*Track]*share{}}
}

func (s *store) add(hit Hit) {
	owner := s.shareOf(hit.Track)
	into := s.seriesOf(owner, &hit)
	if into == nil {
		return
	}
	s.account(owner, into.add(&hit))
	if s.spare.lines > MaxLines {
		s.shrink(MaxLines, func(u usage) int { return u.lines }, func(_ *share, of *series) { of.shedLines() })
	}
	if s.spare.runs > maxRuns {
		s.shrink(maxRuns, func(u usage) int { return u.runs }, func(owner *share, of *series) { owner.shed[of.group] += of.shedRuns() })
	}
}

func (s *store) account(owner *share, change usage) {
	owner.spare.add(change)
	s.spare.add(change)
}

func (s *store) shareOf(track *Track) *share {
	found := s.byTrack[track]
	if found == nil {
		found = &share{track: track, sizes: map[quota]int{}, refused: map[string]int{}, shed: map[string]int{}}
		s.byTrack[track], s.shares = found, append(s.shares, found)
	}
	return found
}

func (s *store) seriesOf(owner *share, hit *Hit) *series {
	key := seriesKey{hit.Track, meaningOf(hit.Observation)}
	if found := s.byKey[key]; found != nil {
		return found
	}
	kind := quota{
		group: key.group, ofApplication: key.container.Component() == model.Application,
		isLandmark: key.detail == string(model.Boot) || key.detail == string(model.Shutdown),
	}
	if owner.sizes[kind] >= s.room(key) {
		owner.refused[key.group]++
		return nil
	}
	owner.sizes[kind]++
	created := &series{seriesKey: new(key), sample: hit}
	s.byKey[key], s.series, owner.series = created, append(s.series, created), append(owner.series, created)
	return created
}

// room is the number of series that the key's track may have in one quota.
func (s *store) room(key seriesKey) int {
	switch {
	case len(s.series) < crowded || s.isAskedFor(key.track):
		if key.isSymptom {
			return manySeries
		}
		return manyEvents
	case len(s.series) < full:
		return someSeries
	}
	return fewSeries
}

// isAskedFor guesses whether --node names the track's node, which is not known for certain yet.
func (s *store) isAskedFor(track *Track) bool {
	return len(s.options.Nodes) > 0 && slices.ContainsFunc([]string{track.Host, track.Place.Node, path.Base(track.Place.Root)}, s.options.Selects)
}

// shrink frees a quarter of the limit, from the largest series of the largest shares.
func (s *store) shrink(limit int, size func(usage) int, shed func(*share, *series)) {
	for size(s.spare) > limit*3/4 {
		owner := slices.MaxFunc(s.shares, func(a, b *share) int { return cmp.Compare(size(a.spare), size(b.spare)) })
		before, largest := make([]usage, len(owner.series)), 0
		for i, each := range owner.series {
			before[i] = each.spare()
			largest = max(largest, size(before[i]))
		}
		for i, each := range owner.series {
			if 2*size(before[i]) > largest {
				shed(owner, each)
				s.account(owner, each.spare().minus(before[i]))
			}
		}
	}
}

// omissions says what the limits have cost. The tracks must have their nodes.
func (s *store) omissions() (all []model.Omission) {
	for _, owner := range s.shares {
		note := func(lost map[string]int, why string) {
			for _, group := range slices.Sorted(maps.Keys(lost)) {
				if lost[group] > 0 && group != errorLines {
					all = append(all, model.Omission{
						Node: owner.track.node, What: fmt.Sprintf("%s of %s in %s, %s", model.Count(lost[group], "line"), group, owner.track.Path, why),
					})
				}
			}
		}
		note(owner.refused, "past the limit on different subjects")
		note(owner.shed, fmt.Sprintf("the shortest bursts, past the limit of %d", maxRuns))
	}
	return all
}
