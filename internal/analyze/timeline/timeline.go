package timeline

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
)

// Timeline gathers tracks and hits, in the same order on every run. Call Place
// once after the last, and then Replay once.
type Timeline struct {
	options   Options
	tracks    []*Track
	store     *store
	undated   []Hit
	inventory Inventory
	ends      map[string]time.Time
}

// New returns an empty timeline.
func New(options Options) *Timeline {
	return &Timeline{options: options, store: newStore(&options), ends: map[string]time.Time{}}
}

// AddTrack takes a track that is complete. Every hit's track must be added.
func (t *Timeline) AddTrack(track *Track) { t.tracks = append(t.tracks, track) }

// Add takes a hit.
func (t *Timeline) Add(hit Hit) {
	switch hit.Observation.(type) {
	case model.Snapshot, model.Manifests, model.Routine:
		t.undated = append(t.undated, hit)
	default:
		t.store.add(hit)
	}
}

// Place works out every track's node and times.
func (t *Timeline) Place() Extent {
	nameNodes(t.tracks, &t.inventory)
	extent := Extent{Assumptions: placeClocks(t.tracks, t.options), Ends: t.ends}
	markOlderArchives(t.tracks)
	t.addContainerStarts()
	for _, track := range t.tracks {
		switch {
		case !track.hasTimes():
			extent.addNode(&t.options, track.node)
		case track.Role == Objects:
			// A state holds from before the last change in it, and until it was saved.
			end := model.Later(track.end(), t.options.Since)
			if until := t.options.Until; !until.IsZero() && until.Before(end) && !track.start().After(until) {
				end = until
			}
			extent.Cover(&t.options, track.node, end, end)
		default:
			extent.Cover(&t.options, track.node, track.start(), track.end())
		}
	}
	extent.LogEnds, extent.Omitted = logEnds(t.tracks), t.store.omissions()
	return extent
}

// Replay gives the selected observations in order of time, those without one first.
func (t *Timeline) Replay() iter.Seq[model.Observation] {
	return func(yield func(model.Observation) bool) {
		undated, stopped := t.stampUndated(), false
		// flush gives what is undated and due before the time, or all for nil.
		flush := func(before *time.Time) {
			for len(undated) > 0 && !stopped && (before == nil || undated[0].Origin().Time.Before(*before)) {
				stopped, undated = !yield(undated[0]), undated[1:]
			}
		}
		play(t.store.playbacks(t.filePositions()), func(track *Track, observation model.Observation) bool {
			if observation = t.narrow(track, observation); observation != nil {
				when := observation.Origin().Time
				flush(&when)
				stopped = stopped || !yield(observation)
			}
			return !stopped
		})
		flush(nil)
	}
}

// filePositions numbers the files as they were read. One file's tracks share a number.
func (t *Timeline) filePositions() map[*Track]int {
	position := map[*Track]int{}
	for i, track := range t.tracks {
		if position[track] = i; i > 0 && t.tracks[i-1].Path == track.Path {
			position[track] = position[t.tracks[i-1]]
		} else if track.isOlder {
			position[track] += len(t.tracks) // Of two copies of a line, the newer archive's counts.
		}
	}
	return position
}

func (t *Timeline) stampUndated() []model.Observation {
	stamped := t.workers()
	for _, hit := range t.undated {
		stamp := model.Stamp{Node: hit.Track.node}
		if hit.Track.Role == Listing {
			stamp.Time = t.endOf(stamp.Node)
		}
		if !hit.Track.isOlder || asHistory(hit.Observation) != nil {
			stamped = append(stamped, restamp(hit, stamp))
		}
	}
	slices.SortStableFunc(stamped, func(a, b model.Observation) int {
		return cmp.Compare(a.Origin().Time.Unix(), b.Origin().Time.Unix())
	})
	return stamped
}

// endOf is when a node's data ends. The cluster's ends with the last node's.
func (t *Timeline) endOf(node string) time.Time {
	if node == engine.Cluster {
		for _, end := range t.ends {
			t.ends[node] = model.Later(t.ends[node], end)
		}
	}
	return t.ends[node]
}

// narrow returns nil outside the selected time. From before Since it keeps what
// is needed to judge the rest: names, the starts that excuse errors, and
// faults that last until they are known to be over.
func (t *Timeline) narrow(track *Track, observation model.Observation) model.Observation {
	const longestGrace, longestBackOff = 5 * time.Minute, 6 * time.Minute
	when, since := observation.Origin().Time, t.options.Since
	if !t.options.Until.IsZero() && when.After(t.options.Until) {
		return nil
	}
	if track.isOlder {
		observation = asHistory(observation)
	}
	isEarly := when.Before(since)
	switch o := observation.(type) {
	case model.Identity:
		return o
	case model.Recovery:
		// A container in a crash loop is ready too, for a moment.
		if o.Container.Pod != "" && t.ends[o.Node].Sub(when) < longestBackOff {
			return nil
		}
		return o
	case model.Event:
		// A boot at a guessed time would excuse errors that had nothing to do with it.
		if o.Kind == model.Boot && track.guessed {
			return nil
		}
		startsUp := o.Kind == model.Boot || o.Kind == model.Started && o.Restarts == 0
		if o.Kind == model.Ready || startsUp && since.Sub(when) <= longestGrace {
			return o
		}
	case model.Symptom:
		if o.Lasting {
			return o
		}
	}
	if isEarly {
		return nil
	}
	return observation
}
