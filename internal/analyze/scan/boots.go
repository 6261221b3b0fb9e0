package scan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/journalfile"
)

// bootDigest makes a boot a copy of the same boot in any other form of the log.
const bootDigest = 1

// bootClue is what journalfile.Boots needs of an entry.
type bootClue struct {
	stamp   journalfile.Stamp
	sender  journalfile.Sender
	host    string
	message string
	at      moment
	line    int
}

type hostBoot struct {
	host string
	boot journalfile.ID
}

// bootClues holds the earliest clues of each boot, so that boots are found in a
// journal that was saved newest first, too.
type bootClues map[hostBoot][]*bootClue

func compareClues(a, b *bootClue) int {
	return cmp.Or(cmp.Compare(a.stamp.Realtime, b.stamp.Realtime), cmp.Compare(a.line, b.line))
}

func (c bootClues) add(clue *bootClue, at moment, line int) {
	const mostBoots, mostClues = 2_000, 48
	clue.at, clue.line = at, line
	key := hostBoot{clue.host, clue.stamp.Boot}
	clues := c[key]
	position, _ := slices.BinarySearchFunc(clues, clue, compareClues)
	if clues == nil && len(c) >= mostBoots || position > 0 && clue.message == "" {
		return
	}
	clues = slices.Insert(clues, position, clue)
	if len(clues) > 1 && clues[1].message == "" {
		clues = slices.Delete(clues, 1, 2)
	}
	c[key] = clues[:min(len(clues), mostClues)]
}

func (c bootClues) emit(emit func(timeline.Hit)) {
	hosts := map[string]*journalfile.Boots{}
	var builder journalfile.Builder
	for _, clues := range slices.SortedFunc(maps.Values(c), func(a, b []*bootClue) int { return compareClues(a[0], b[0]) }) {
		first := clues[0]
		if hosts[first.host] == nil {
			hosts[first.host] = new(journalfile.Boots)
		}
		for _, clue := range clues {
			builder.Reset()
			builder.Set([]byte("MESSAGE"), []byte(clue.message))
			entry := builder.Entry()
			entry.Stamp, entry.Sender = clue.stamp, clue.sender
			if event := hosts[first.host].Observe(entry); event != nil {
				event.Evidence.Source = ""
				emit(timeline.Hit{Track: &first.at.track.Track, Reading: event.Time.UnixNano(), Line: first.line, Digest: bootDigest, Observation: *event})
			}
		}
	}
}
