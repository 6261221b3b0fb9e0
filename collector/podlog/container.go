package podlog

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/model"
)

// maxRuns is well above what the kubelet keeps of a container.
const maxRuns = 16

// container is one container's log directory, whether or not its logs are read.
type container struct {
	folder
	id  model.Container
	key string
	// latest is the highest restart count seen, or -1, and latestLog its file.
	latest    int
	latestLog fileID
	// streams is keyed by restart count.
	streams map[int]*stream
	// unread says why a log that matters is not open.
	unread error
	// gone says that its directory has been deleted.
	gone bool
}

// run is the files of one start of a container.
type run struct {
	// live is N.log, which is missing for a moment during a rotation.
	live fs.DirEntry
	// rotated is oldest first, and leaves out compressed files.
	rotated    []fs.DirEntry
	wasRotated bool
}

// start is a Started event that waits for its turn among the lines.
type start struct {
	at       time.Time
	restarts int
	of       *container
}

func (s start) event() model.Event {
	c := s.of
	return model.Event{
		Stamp: model.Stamp{Time: s.at}, Kind: model.Started, Component: crilog.Writer(c.id), Container: c.id, Restarts: s.restarts,
		Evidence: model.Evidence{Time: s.at, Source: c.logPath(s.restarts), Text: "the container started, with a restart count of " + strconv.Itoa(s.restarts)},
	}
}

func (p *pods) newContainer(owner *pod, name string) *container {
	c := &container{folder: owner.child(name), id: owner.id, latest: -1}
	if owner.followed {
		c.streams = map[int]*stream{}
	}
	c.id.Name, c.key = name, keyOf(c.hostPath)
	if restarts, ok := p.saved.Started[c.key]; ok {
		c.latest, p.started[c.key] = restarts, restarts
		delete(p.saved.Started, c.key)
	}
	return c
}

func groupRuns(entries []fs.DirEntry) map[int]run {
	runs := map[int]run{}
	for _, entry := range entries {
		file, ok := crilog.ParseName(entry.Name())
		if !ok || !entry.Type().IsRegular() && entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		r := runs[file.Restarts]
		switch {
		case file.Rotation == "":
			r.live = entry
		case !file.Compressed:
			r.rotated = append(r.rotated, entry)
		}
		r.wasRotated = r.wasRotated || file.Rotation != ""
		runs[file.Restarts] = r
	}
	return runs
}

func (p *pods) updateLogs(c *container, entries []fs.DirEntry, followed bool, now time.Time) {
	runs := groupRuns(entries)
	order := slices.Sorted(maps.Keys(runs))
	order = order[max(len(order)-maxRuns, 0):]
	p.finishStreams(c, runs)
	if c.hasStartedOver(runs, order) {
		c.latest = -1
	}
	for _, restarts := range order {
		if restarts >= c.latest {
			p.noteStart(c, restarts, runs[restarts], now)
		}
	}
	if !followed {
		return
	}
	// The newest first, as it has the best claim to the last room.
	var unread error
	for i, restarts := range slices.Backward(order) {
		if err := p.follow(c, restarts, runs[restarts], now); i == len(order)-1 || errors.Is(err, errTooManyLogs) {
			unread = cmp.Or(unread, err)
		}
	}
	c.unread, c.isIncomplete = unread, unread != nil
}

// hasStartedOver reports whether the logs were deleted and the count begun again,
// as when an edit is undone and the pod gets its old UID back.
func (c *container) hasStartedOver(runs map[int]run, order []int) bool {
	if len(order) == 0 {
		return true
	}
	highest := order[len(order)-1]
	r := runs[highest]
	if highest != c.latest || r.wasRotated || c.latestLog == (fileID{}) {
		// The kubelet also deletes the log of a start that failed, and keeps the one before.
		return highest < c.latest && highest == 0
	}
	info, err := r.live.Info()
	return err == nil && idOf(info) != c.latestLog
}

// noteStart queues an event for a run that is new. The log is not opened.
func (p *pods) noteStart(c *container, restarts int, r run, now time.Time) {
	entry := r.live
	if len(r.rotated) > 0 {
		entry = r.rotated[0]
	}
	if entry == nil {
		return
	}
	info, err := entry.Info()
	if err != nil {
		return // it is gone again, and the folder will be listed anew
	}
	isNew := restarts > c.latest
	if c.latest, c.latestLog = restarts, idOf(info); !isNew {
		return
	}
	// The creation of the newest log was also the last change to its directory.
	at, ok := birthTime(c.path + "/" + entry.Name())
	if !ok {
		at = c.listed.modified()
	}
	at = slices.MinFunc([]time.Time{at, info.ModTime(), now}, time.Time.Compare)
	// A run that was rotated before the first look began at some unknown time.
	if !p.hasLooked && (at.Before(p.saved.Time) || r.wasRotated) {
		p.started[c.key], p.moved = restarts, true
		return
	}
	if !p.hasRoom(len(p.starts), 2*maxEntries) {
		return
	}
	p.starts = append(p.starts, start{at, restarts, c})
}

func (c *container) logPath(restarts int) string {
	return c.hostPath + "/" + strconv.Itoa(restarts) + ".log"
}
