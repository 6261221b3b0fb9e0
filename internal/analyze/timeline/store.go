package timeline

import (
	"math/bits"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// The bounds on what is kept, which bound the memory of an analysis.
const (
	// MaxExact is how many hits are kept one by one. Beyond it the most frequent
	// are kept as runs, which grow longer to stay within maxRuns.
	MaxExact = 20_000
	maxRuns  = 10_000

	// A problem may have maxSeries series, or fewestSeries once maxAllSeries are
	// in use, so that a flood of one problem cannot hide another.
	maxSeries      = 4_000
	fewestSeries   = 200
	maxAllSeries   = 16_000
	maxOtherSeries = 15_000

	slotsPerRun = 64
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
		return meaning{group: "recovery", detail: string(o.Problem), subject: o.Subject}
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

// A series is the hits of one track that mean the same: in exact while there is
// room, and from then on in runs.
type series struct {
	*seriesKey
	exact []Hit
	runs  map[int64]*run
}

// A run stands for the hits of a series in one stretch of time. It keeps the
// first and the last, and which sixty-fourths of the stretch had any, so that
// silences still end findings.
type run struct {
	first, last Hit
	count       int
	slots       uint64
}

// store holds hits in bounded memory.
type store struct {
	byKey  map[seriesKey]*series
	series []*series
	// A series with more than longest hits is kept as runs.
	exact, longest int
	// spareRuns counts the runs beyond each series' first.
	spareRuns int
	// A slot lasts one second doubled this many times.
	doublings int

	groupSizes    map[string]int
	symptomSeries int
	dropped       map[string]int
}

func newStore() *store {
	return &store{byKey: map[seriesKey]*series{}, longest: MaxExact, groupSizes: map[string]int{}, dropped: map[string]int{}}
}

func (s *store) slot() int64 { return int64(time.Second) << s.doublings }

func (s *store) add(hit Hit) {
	into := s.seriesOf(hit)
	switch {
	case into == nil:
	case into.runs != nil:
		s.addToRun(into, hit)
	default:
		if into.exact = append(into.exact, hit); len(into.exact) > 1 {
			s.exact++
		}
		if len(into.exact) > s.longest {
			s.coalesce(into)
		}
	}
	for s.exact > MaxExact {
		s.longest /= 2
		for _, other := range s.series {
			if len(other.exact) > s.longest {
				s.coalesce(other)
			}
		}
	}
	const longestSlot = 1 << 20 // seconds; runs of two years are few enough
	for s.spareRuns > maxRuns && 1<<s.doublings < longestSlot {
		s.lengthenRuns()
	}
}

func (s *store) seriesOf(hit Hit) *series {
	key := seriesKey{hit.Track, meaningOf(hit.Observation)}
	if found := s.byKey[key]; found != nil {
		return found
	}
	limit := maxOtherSeries
	if key.isSymptom {
		if limit = maxSeries; s.symptomSeries >= maxAllSeries {
			limit = fewestSeries
		}
	}
	if s.groupSizes[key.group] >= limit && !isLandmark(hit.Observation, s.groupSizes[key.group]) {
		s.dropped[key.group]++
		return nil
	}
	if s.groupSizes[key.group]++; key.isSymptom {
		s.symptomSeries++
	}
	kept := key
	created := &series{seriesKey: &kept}
	s.byKey[key], s.series = created, append(s.series, created)
	return created
}

// isLandmark gives boots and shutdowns room that containers' events cannot take.
func isLandmark(observation model.Observation, events int) bool {
	event, ok := observation.(model.Event)
	return ok && (event.Kind == model.Boot || event.Kind == model.Shutdown) && events < maxOtherSeries+maxSeries
}

func (s *store) coalesce(into *series) {
	s.exact -= len(into.exact) - 1
	into.runs = map[int64]*run{}
	for _, hit := range into.exact {
		s.addToRun(into, hit)
	}
	into.exact = nil
}

func (s *store) addToRun(into *series, hit Hit) {
	slot := max(hit.Reading, 0) / s.slot()
	s.mergeRun(into, slot/slotsPerRun, run{first: hit, last: hit, count: 1, slots: 1 << (slot % slotsPerRun)})
}

func (s *store) mergeRun(into *series, index int64, more run) {
	existing := into.runs[index]
	if existing == nil {
		if len(into.runs) > 0 {
			s.spareRuns++
		}
		created := more
		into.runs[index] = &created
		return
	}
	if isEarlier(more.first, existing.first) {
		existing.first = more.first
	}
	if isEarlier(existing.last, more.last) {
		existing.last = more.last
	}
	existing.count += more.count
	existing.slots |= more.slots
}

func isEarlier(a, b Hit) bool {
	return a.Reading < b.Reading || a.Reading == b.Reading && a.Order < b.Order
}

func (s *store) lengthenRuns() {
	s.doublings++
	s.spareRuns = 0
	for _, each := range s.series {
		shorter := each.runs
		if shorter == nil {
			continue
		}
		each.runs = make(map[int64]*run, len(shorter)/2)
		for index, half := range shorter {
			var slots uint64
			for left := half.slots; left != 0; left &= left - 1 {
				slots |= 1 << ((int64(bits.TrailingZeros64(left)) + index%2*slotsPerRun) / 2)
			}
			half.slots = slots
			s.mergeRun(each, index/2, *half)
		}
	}
}
