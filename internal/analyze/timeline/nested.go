package timeline

import (
	"path"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/model"
)

// markOlderArchives finds the archives that lie in the tree of a newer one, as the
// Insights operator's do in a must-gather. Archives side by side are not nested.
func markOlderArchives(tracks []*Track) {
	const older = 15 * time.Minute
	archiveEnds, treeEnds := map[string]time.Time{}, map[string]time.Time{}
	for _, track := range tracks {
		if !track.hasTimes() {
			continue
		}
		archive := layout.ArchiveOf(track.Place.Root + "/")
		archiveEnds[archive] = model.Later(archiveEnds[archive], track.end())
		if track.Place.Whole {
			treeEnds[track.Place.Root] = model.Later(treeEnds[track.Place.Root], track.end())
		}
	}
	for _, track := range tracks {
		archive := layout.ArchiveOf(track.Place.Root + "/")
		end := archiveEnds[archive]
		track.isOlder = archive != "" && !end.IsZero() &&
			slices.ContainsFunc(ancestors(path.Dir(archive)), func(tree string) bool { return treeEnds[tree].Sub(end) > older })
	}
}

// asHistory lowers what an older archive shows. Its states are out of date, and its
// events are the newer one's to tell.
func asHistory(observation model.Observation) model.Observation {
	switch o := observation.(type) {
	case model.Symptom:
		o.Severity, o.Lasting = model.Info, false
		if o.Summary != "" {
			o.Summary += " (in an older archive within this one)"
		}
		return o
	case model.Event, model.ErrorLine, model.Snapshot, model.Manifests:
		return nil
	}
	return observation
}
