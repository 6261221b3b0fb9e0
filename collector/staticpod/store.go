package staticpod

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/internal/localfile"
)

const (
	historyFile = "history.json"
	asideSuffix = ".corrupt"
	// maxHistorySize allows for every byte of text being escaped.
	maxHistorySize = 8 * maxHistoryText
	retryInterval  = 30 * time.Second
)

// store keeps the history in STATE/manifests, and the archive of copies below it.
// Manifests can hold secrets, so only the owner can read any of it.
type store struct {
	// dir is empty if nothing is to be written.
	dir  string
	disk *blocking.Gate
	// runEnded returns an error once the source has been stopped or given up on.
	runEnded func() error
	// archive is used only by the call that holds the gate.
	archive archive
	// isUnread means that there may be a history on disk, which no save may replace.
	isUnread bool
	stored

	loadErr, saveErr   error
	loadedAt, failedAt time.Time
}

// stored is what the last look at the state directory found.
type stored struct {
	// copies holds the names of the wanted copies that are whole.
	copies  map[string]bool
	copyErr error
	// aside is a history that was set aside not long ago.
	aside string
	// lacksHistory means that the file is not there, as after a cleanup.
	lacksHistory bool
}

func newStore(stateDir string, disk *blocking.Gate) *store {
	s := &store{disk: disk, runEnded: func() error { return nil }}
	if stateDir != "" {
		s.dir, s.loadErr = filepath.Abs(filepath.Join(stateDir, "manifests"))
	}
	s.isUnread, s.archive.dir = s.dir != "", filepath.Join(s.dir, copiesDirectory)
	return s
}

func (s *store) historyPath() string { return filepath.Join(s.dir, historyFile) }

// modify alters the state directory, unless the run has ended. The directory
// then belongs to its successor, which knows more.
func modify[T any](s *store, do func() (T, error)) (T, error) {
	return blocking.Call(s.disk, diskLimit, func() (none T, _ error) {
		if err := s.runEnded(); err != nil {
			return none, err
		}
		return do()
	})
}

// load returns the history of an earlier run, once, and otherwise nil. It goes on
// trying until that is read, set aside or known not to exist.
func (s *store) load(now time.Time) *history {
	// A disk that does not answer needs no pause: the gate keeps attempts from it.
	isPausing := s.loadErr != nil && !errors.Is(s.loadErr, blocking.ErrNoAnswer) && now.Sub(s.loadedAt) < retryInterval
	if !s.isUnread || isPausing {
		return nil
	}
	path := s.historyPath()
	content, err := blocking.Call(s.disk, diskLimit, func() ([]byte, error) { return localfile.Read(path, maxHistorySize) })
	var restored *history
	if err == nil {
		restored, err = decodeHistory(content)
	}
	switch {
	case err == nil, hostfs.IsMissing(err):
		s.isUnread, err = false, nil
	case errors.Is(err, errNewerHistory): // That release may come back for it.
	case !errors.Is(err, blocking.ErrNoAnswer):
		s.aside, _ = modify(s, func() (string, error) { return statefile.SetAside(path, asideSuffix, now) })
		s.isUnread = s.aside == ""
	}
	s.loadErr, s.loadedAt = err, now
	return restored
}

// saveCopies brings the archive up to date, and notes what is really on disk.
func (s *store) saveCopies(wanted map[string]wantedCopy, now time.Time) {
	if s.dir == "" {
		return
	}
	mayAdopt := !s.isUnread // A newer release may mean something else by those files.
	found, err := modify(s, func() (found stored, _ error) {
		var adoptErr error
		if mayAdopt {
			adoptErr = s.archive.adopt(now)
		}
		found.copies, found.copyErr = s.archive.sync(wanted, now)
		found.copyErr = cmp.Or(found.copyErr, adoptErr)
		found.aside = statefile.RecentlySetAside(s.historyPath(), asideSuffix, now)
		_, err := os.Stat(s.historyPath())
		found.lacksHistory = hostfs.IsMissing(err)
		return found, nil
	})
	if err != nil {
		found = stored{copyErr: err, aside: s.aside}
	}
	s.stored = found
}

// save writes the history if it has changed or gone. After a failure it waits
// before trying again.
func (s *store) save(h *history, now time.Time) {
	isPausing := s.saveErr != nil && !errors.Is(s.saveErr, blocking.ErrNoAnswer) && now.Sub(s.failedAt) < retryInterval
	if s.dir == "" || s.isUnread || !h.dirty && !s.lacksHistory || isPausing {
		return
	}
	content, err := json.Marshal(h)
	if err == nil {
		_, err = modify(s, func() (struct{}, error) { return struct{}{}, statefile.Write(s.historyPath(), content) })
	}
	s.saveErr, s.failedAt, h.dirty = err, now, err != nil
}

// copyPath returns where a version of the pod is on disk, or "" if it is not.
func (s *store) copyPath(r *record, v *version) string {
	if v == nil || !s.copies[copyName(r.pod(), v.Digest)] {
		return ""
	}
	return filepath.Join(s.archive.dir, copyName(r.pod(), v.Digest))
}

// loss says why a manifest may have gone unnoticed, if the history was not read.
func (s *store) loss() string {
	const lead = "the manifests' earlier history could not be read"
	switch {
	case s.isUnread:
		return fmt.Sprintf("%s from %s, and the new one is kept in memory only: %v", lead, s.historyPath(), s.loadErr)
	case s.aside == "":
		return ""
	}
	reason := ""
	if s.loadErr != nil {
		reason = " (" + s.loadErr.Error() + ")"
	}
	return fmt.Sprintf("%s%s, so compare the directory with the copies in %s. It is kept as %s; this ends after a day, or when that file is moved elsewhere",
		lead, reason, s.archive.dir, s.aside)
}

// trouble says why the history or the copies are not being written.
func (s *store) trouble() string {
	if err := cmp.Or(s.saveErr, s.copyErr); err != nil && !s.isUnread {
		return "the manifests' history is kept in memory only: " + err.Error()
	}
	return ""
}
