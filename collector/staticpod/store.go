package staticpod

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nodediag/nodediag/internal/atomicfile"
	"github.com/nodediag/nodediag/internal/blocking"
	"github.com/nodediag/nodediag/internal/hostfs"
)

const (
	historyVersion = 1
	historyFile    = "history.json"
	copySuffix     = ".yaml"
	// maxHistorySize allows for every byte of text being escaped.
	maxHistorySize = 8 * maxHistoryText
	retryInterval  = 30 * time.Second
)

// store keeps the history in STATE/manifests, and beside it a plain copy of each
// pod's best version, which a person can put back with cp. Manifests can hold
// secrets, so only the owner can read any of it.
type store struct {
	// dir is empty if nothing is to be written.
	dir  string
	disk blocking.Gate
	// copies maps the name of each plain copy that is on disk to its text. A write
	// that was given up on may still replace the map.
	copies atomic.Pointer[map[string]string]
	// isUnread means that there may be a history on disk, which no save may replace.
	isUnread bool

	loadErr, saveErr error
	failedAt         time.Time
}

func newStore(stateDir string) *store {
	s := &store{}
	s.copies.Store(&map[string]string{})
	if stateDir != "" {
		s.dir, s.loadErr = filepath.Abs(filepath.Join(stateDir, "manifests"))
	}
	s.isUnread = s.dir != ""
	return s
}

// load returns the history of an earlier run, once, and otherwise nil. It goes on
// trying until that is read, set aside or known not to exist.
func (s *store) load(now time.Time) *history {
	// A disk that does not answer needs no pause: the gate keeps attempts from it.
	isPausing := s.loadErr != nil && !errors.Is(s.loadErr, blocking.ErrNoAnswer) && now.Sub(s.failedAt) < retryInterval
	if !s.isUnread || isPausing {
		return nil
	}
	path := filepath.Join(s.dir, historyFile)
	content, err := blocking.Call(&s.disk, diskLimit, func() ([]byte, error) { return hostfs.ReadLocal(path, maxHistorySize) })
	var restored *history
	if err == nil {
		restored, err = decodeHistory(content)
	}
	switch {
	case err == nil, hostfs.IsMissing(err):
		s.isUnread, err = false, nil
	case errors.Is(err, errNewerHistory):
		s.isUnread, s.dir = false, "" // a later release may come back for it
	case !errors.Is(err, blocking.ErrNoAnswer):
		s.isUnread = blocking.Do(&s.disk, diskLimit, func() error { return os.Rename(path, path+".corrupt") }) != nil
	}
	s.loadErr, s.failedAt = err, now
	return restored
}

var errNewerHistory = errors.New("it was written by a newer release, and is left as it is")

func decodeHistory(content []byte) (*history, error) {
	h := &history{restored: true, dirty: true} // the first save checks the copies
	err := json.Unmarshal(content, h)
	switch {
	case h.Version > historyVersion:
		return nil, errNewerHistory
	case err != nil:
		return nil, fmt.Errorf("it is corrupt: %w", err)
	case h.Version != historyVersion || h.Pods == nil:
		return nil, errors.New("it is corrupt: it has no version or no pods")
	}
	for key, r := range h.Pods {
		if r == nil || len(r.Versions) == 0 || key != podKey(r.pod()) || strings.Count(key, "/") != 1 {
			return nil, fmt.Errorf("it is corrupt: the record %q is incomplete", key)
		}
	}
	return h, nil
}

// save writes the history if it has changed. After a failure it waits before
// trying again.
func (s *store) save(h *history, now time.Time) {
	if s.dir == "" || s.isUnread || !h.dirty || s.saveErr != nil && now.Sub(s.failedAt) < retryInterval {
		return
	}
	content, err := json.Marshal(h)
	if err == nil {
		copies := wantedCopies(h)
		err = blocking.Do(&s.disk, diskLimit, func() error { return s.write(content, copies) })
	}
	s.saveErr, s.failedAt, h.dirty = err, now, err != nil
}

// copyName is cut to fit a file system. Names that long are not the control plane's.
func copyName(r *record) string {
	const longest = 200
	name := r.Namespace + "_" + r.Name
	return name[:min(len(name), longest)] + copySuffix
}

func wantedCopies(h *history) map[string]string {
	wanted := map[string]string{}
	for _, r := range h.Pods {
		// Until a version has proved itself, a copy is of use only once the pod is gone.
		if text := r.best().Text; text != "" && (r.Good != nil || !r.RemovedAt.IsZero()) {
			wanted[copyName(r)] = text
		}
	}
	return wanted
}

func (s *store) write(history []byte, wanted map[string]string) error {
	if err := atomicfile.Write(filepath.Join(s.dir, historyFile), history); err != nil {
		return err
	}
	copies := maps.Clone(*s.copies.Load())
	defer s.copies.Store(&copies)
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, copySuffix) && wanted[name] == "" {
			delete(copies, name)
			if err := os.Remove(filepath.Join(s.dir, name)); err != nil {
				return err
			}
		}
	}
	for name, text := range wanted {
		if copies[name] != text {
			if err := atomicfile.Write(filepath.Join(s.dir, name), []byte(text)); err != nil {
				return err
			}
			copies[name] = text
		}
	}
	return nil
}

// copyPath returns where the pod's best version is on disk, if it is.
func (s *store) copyPath(r *record) (string, bool) {
	text := (*s.copies.Load())[copyName(r)]
	return filepath.Join(s.dir, copyName(r)), text != "" && text == r.best().Text
}

func (s *store) trouble() string {
	switch {
	case s.isUnread:
		return "the manifests' earlier history could not be read, and the new one is kept in memory only: " + s.loadErr.Error()
	case s.saveErr != nil:
		return "the manifests' history is kept in memory only: " + s.saveErr.Error()
	case s.loadErr != nil:
		return "the manifests' earlier history could not be read: " + s.loadErr.Error()
	}
	return ""
}
