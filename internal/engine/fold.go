package engine

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// totals is what a finding shows of all its episodes.
type totals struct {
	since    time.Time
	count    int
	episodes int
	latest   []model.Episode
}

// fold leaves one item for each fault that keeps coming back: its latest record,
// which takes over the effects of the others. items is sorted by onset.
func fold(items []*item) []*item {
	type sameFault struct {
		nodeKey
		since  time.Time
		isInfo bool
	}
	faults := map[sameFault][]*item{}
	for _, it := range items {
		if it.origin != nil {
			continue // an agent has folded it
		}
		it.total = totals{it.Since, it.Count, it.Earlier.Resumed + 1, it.ownEpisodes()}
		key := sameFault{nodeKey{it.Node, it.key()}, it.Since, it.judged == model.Info}
		if it.Earlier.Episodes > 0 && it.Earlier.WereInfo == key.isInfo {
			key.since = it.Earlier.Since
		}
		faults[key] = append(faults[key], it)
	}
	into := map[*item]*item{}
	for _, records := range faults {
		for len(records) > 0 {
			folded := foldLatest(records)
			for _, it := range records[len(records)-folded : len(records)-1] {
				into[it] = records[len(records)-1]
			}
			records = records[:len(records)-folded]
		}
	}
	if len(into) == 0 {
		return items
	}
	items, moved := withoutMerged(items, into)
	for _, it := range items {
		if cause := moved[it]; cause != nil && !cause.followsFrom(it) {
			it.cause = cause
		}
	}
	return items
}

// foldLatest sums up in the last record those before it that have the same root
// cause, if they make a recurring fault. It returns how many that record stands for.
func foldLatest(records []*item) int {
	last := records[len(records)-1]
	first := len(records) - 1
	for first > 0 && records[first-1].root().Problem == last.root().Problem {
		first--
	}
	episodes, latest := last.episodes(last.judged)
	if episodes == last.total.episodes {
		return 1
	}
	total := totals{last.Earlier.Since, last.Earlier.Count + last.Count, episodes, latest}
	if oldest := records[first]; first > 0 {
		total.since, total.count, total.episodes = oldest.Since, total.count-oldest.Earlier.Count, episodes-oldest.Earlier.Episodes
		total.latest = latest[max(0, len(latest)-max(total.episodes, 1)):]
	}
	if total.episodes < recurringFrom {
		return 1
	}
	last.total = total
	return len(records) - first
}

// withoutMerged drops the items that went into another. Their effects become roots, and
// moved gives each the item that took its cause's place.
func withoutMerged(items []*item, into map[*item]*item) (kept []*item, moved map[*item]*item) {
	kept, moved = slices.DeleteFunc(items, func(it *item) bool { return into[it] != nil }), map[*item]*item{}
	for _, it := range kept {
		if cause := into[it.cause]; cause != nil {
			moved[it], it.cause = cause, nil
		}
	}
	return kept, moved
}
