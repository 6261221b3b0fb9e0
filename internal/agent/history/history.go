// Package history keeps the agent's record on disk: its findings, its timeline,
// and how far it has read each log.
//
// All of it is one file that is replaced whole. So whenever the agent is killed,
// the findings on disk are exactly those of the lines up to the positions beside
// them, and reading resumes with no line lost or counted twice.
package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/internal/localfile"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	fileName    = "history.json"
	asideSuffix = ".unreadable"
	// version is the format's, the engine's stored form included.
	version = 1
	// maxBytes is above what the engine's own limits can produce in practice.
	maxBytes = 32 << 20
	// loadLimit is how long the start waits for the file. Nothing is served until then.
	loadLimit = 10 * time.Second
)

// State is what outlives the process.
type State struct {
	SavedAt time.Time `json:"saved_at"`
	// Positions gives each source's position, in that source's own form.
	Positions map[string]string `json:"positions"`
	// Drops gives what each source has lost up to its position.
	Drops map[string]Drops `json:"drops"`
	// Diagnosis is what diagnosis.Engine.Save wrote.
	Diagnosis json.RawMessage `json:"diagnosis"`
}

// Drops counts lost input by its reason.
type Drops map[model.DropReason]uint64

type envelope struct {
	Version int `json:"version"`
	// Checksum catches damage that happens to leave valid JSON.
	Checksum uint32          `json:"crc32"`
	State    json.RawMessage `json:"state"`
}

// Store is the history in one state directory.
type Store struct {
	path    string
	reading blocking.Gate
	writing sync.Mutex
	// unread means that the file has to be set aside before it is replaced.
	unread bool
	// loadErr is why Load did not read the file.
	loadErr error
}

// NewStore returns the store in dir, which the first Save creates.
func NewStore(dir string) *Store { return &Store{path: filepath.Join(dir, fileName)} }

// Path is the file's path.
func (s *Store) Path() string { return s.path }

// Load passes the saved state, if there is any, to restore. A file that it or
// restore cannot read, or that does not come in time, is set aside rather than
// overwritten, and the error says where. It must precede any Save.
func (s *Store) Load(restore func(State) error) error {
	content, err := blocking.Call(&s.reading, loadLimit, func() ([]byte, error) { return localfile.Read(s.path, maxBytes) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		var state State
		if state, err = decode(content); err == nil {
			err = restore(state)
		}
	}
	if err == nil {
		return nil
	}
	s.unread, s.loadErr = true, err
	// A disk that does not answer a read would not answer this either.
	if !errors.Is(err, blocking.ErrNoAnswer) {
		if aside, _ := s.setAside(); aside != "" { // Save tries again, and reports the error.
			return fmt.Errorf("the history was not read, and is kept as %s: %w", aside, err)
		}
	}
	return fmt.Errorf("the history was not read, and will be set aside before any is saved: %w", err)
}

// setAside moves an unread file out of the way, and returns its new path.
func (s *Store) setAside() (string, error) {
	if !s.unread {
		return "", nil
	}
	aside, err := statefile.SetAside(s.path, asideSuffix, time.Now())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	s.unread = false
	return aside, nil
}

// Loss returns an error for a day after a history was set aside, by this process
// or an earlier one, unless that file has since been taken away.
func (s *Store) Loss() error {
	aside := statefile.RecentlySetAside(s.path, asideSuffix, time.Now())
	if aside == "" {
		return nil
	}
	reason := ""
	if s.loadErr != nil {
		reason = " (" + s.loadErr.Error() + ")"
	}
	return fmt.Errorf("earlier findings may be missing, as the history was not read%s. It is kept as %s; this ends after a day, or when that file is moved elsewhere", reason, aside)
}

func decode(content []byte) (State, error) {
	var (
		sealed envelope
		state  State
	)
	if err := json.Unmarshal(content, &sealed); err != nil {
		return state, fmt.Errorf("it is damaged: %w", err)
	}
	if sealed.Version != version {
		return state, fmt.Errorf("it has format version %d, and this release reads version %d", sealed.Version, version)
	}
	if crc32.ChecksumIEEE(sealed.State) != sealed.Checksum {
		return state, errors.New("it is damaged: the checksum does not match")
	}
	return state, json.Unmarshal(sealed.State, &state)
}

// Save replaces the saved state. If it fails, the previous one is still there.
func (s *Store) Save(state State) error {
	if !s.writing.TryLock() {
		return errors.New("an earlier write has not returned")
	}
	defer s.writing.Unlock()
	body, err := json.Marshal(state)
	if err != nil {
		return err
	}
	content := fmt.Appendf(nil, `{"version":%d,"crc32":%d,"state":%s}`+"\n", version, crc32.ChecksumIEEE(body), body)
	if len(content) > maxBytes {
		return fmt.Errorf("the history would take %d bytes, and the limit is %d", len(content), maxBytes)
	}
	if _, err := s.setAside(); err != nil {
		return err
	}
	return statefile.Write(s.path, content)
}
