package timeline

import (
	"fmt"
	"math"
	"time"

	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

// addContainerStarts takes the first line of each N.log, or of its oldest
// rotation, for the start of the container's run N, unless the log may be an
// excerpt: a start that never was would excuse the errors after it.
func (t *Timeline) addContainerStarts() {
	type containerRun struct {
		node      string
		container model.Container
		restarts  int
	}
	runOf := func(track *Track) containerRun {
		return containerRun{track.node, track.Place.Container, track.Place.Restarts}
	}
	oldest := map[containerRun]*Track{}
	for _, track := range t.tracks {
		if other := oldest[runOf(track)]; track.Place.Numbered && (other == nil || track.start().Before(other.start())) {
			oldest[runOf(track)] = track
		}
	}
	for _, track := range t.tracks {
		before := runOf(track)
		before.restarts--
		isBrief := track.Place.Restarts > 0 && track.end().Sub(track.start()) < time.Minute
		begins := track.Opening == logline.Starting || track.Opening == logline.Running && (oldest[before] != nil || isBrief)
		if place := track.Place; oldest[runOf(track)] == track && begins {
			t.store.add(Hit{Track: track, Reading: track.First, Line: track.FirstLine, Order: track.orderBeforeAll(), Observation: model.Event{
				Kind: model.Started, Component: place.Container.Component(), Container: place.Container, Restarts: place.Restarts,
				Evidence: model.Evidence{Text: fmt.Sprintf("the log of the container's run %d begins", place.Restarts)},
			}})
		}
	}
}

// orderBeforeAll is an Order that is replayed before all the lines of the track.
func (t *Track) orderBeforeAll() int {
	if t.NewestFirst {
		return math.MaxInt32
	}
	return -1
}
