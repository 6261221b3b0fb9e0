package staticpod

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/atomicfile"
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
	dir string
	// copies maps the name of each plain copy that is on disk to its text.
	copies map[string]string

	loadErr, saveErr error
	failedAt         time.Time
}

// openStore always returns a usable history, if need be an empty one.
func openStore(stateDir string) (*store, *history) {
	s, empty := &store{copies: map[string]string{}}, &history{Version: historyVersion, Pods: map[string]*record{}, dirty: true}
	if stateDir == "" {
		return s, empty
	}
	if s.dir, s.loadErr = filepath.Abs(filepath.Join(stateDir, "manifests")); s.loadErr != nil {
		return s, empty
	}
	path := filepath.Join(s.dir, historyFile)
	content, err := hostfs.ReadLocal(path, maxHistorySize)
	if hostfs.IsMissing(err) {
		return s, empty
	}
	var restored *history
	if err == nil {
		restored, err = decodeHistory(content)
	}
	switch {
	case err == nil:
		return s, restored
	case errors.Is(err, errNewerHistory):
		s.dir = "" // a later release may come back for it
	default:
		_ = os.Rename(path, path+".corrupt") // if it cannot be set aside, saving fails too and says so
	}
	s.loadErr = err
	return s, empty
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
	if s.dir == "" || !h.dirty || s.saveErr != nil && now.Sub(s.failedAt) < retryInterval {
		return
	}
	content, err := json.Marshal(h)
	if err == nil {
		err = atomicfile.Write(filepath.Join(s.dir, historyFile), content)
	}
	if err == nil {
		err = s.saveCopies(h)
	}
	s.saveErr, s.failedAt, h.dirty = err, now, err != nil
}

// copyName is cut to fit a file system. Names that long are not the control plane's.
func copyName(r *record) string {
	const longest = 200
	name := r.Namespace + "_" + r.Name
	return name[:min(len(name), longest)] + copySuffix
}

func (s *store) saveCopies(h *history) error {
	wanted := map[string]string{}
	for _, r := range h.Pods {
		// Until a version has proved itself, a copy is of use only once the pod is gone.
		if text := r.best().Text; text != "" && (r.Good != nil || !r.RemovedAt.IsZero()) {
			wanted[copyName(r)] = text
		}
	}
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, copySuffix) && wanted[name] == "" {
			delete(s.copies, name)
			if err := os.Remove(filepath.Join(s.dir, name)); err != nil {
				return err
			}
		}
	}
	for name, text := range wanted {
		if s.copies[name] != text {
			if err := atomicfile.Write(filepath.Join(s.dir, name), []byte(text)); err != nil {
				return err
			}
			s.copies[name] = text
		}
	}
	return nil
}

// copyPath returns where the pod's best version is on disk, if it is.
func (s *store) copyPath(r *record) (string, bool) {
	text := s.copies[copyName(r)]
	return filepath.Join(s.dir, copyName(r)), text != "" && text == r.best().Text
}

func (s *store) trouble() string {
	switch {
	case s.saveErr != nil:
		return "the manifests' history is kept in memory only: " + s.saveErr.Error()
	case s.loadErr != nil:
		return "the manifests' earlier history could not be read: " + s.loadErr.Error()
	}
	return ""
}
