package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nodediag/nodediag/internal/host/blocking"
)

const diskLimit = 2 * time.Second

// Store keeps a small value as JSON across restarts and reboots. The value has a
// field "version". A disk that hangs holds up no caller for long.
type Store[T any] struct {
	path  string
	saved []byte
	disk  blocking.Gate
}

// Load returns the value in the named file, if there is one of that version. A file that
// cannot be used is kept beside the new one. With no directory nothing is ever saved.
func (s *Store[T]) Load(dir, name string, version int) (value T, found bool) {
	if dir == "" {
		return value, false
	}
	path := filepath.Join(dir, name)
	content, err := blocking.Call(&s.disk, diskLimit, func() ([]byte, error) { return os.ReadFile(path) })
	if err == nil {
		var header struct{ Version int }
		var loaded T
		if json.Unmarshal(content, &header) == nil && header.Version == version && json.Unmarshal(content, &loaded) == nil {
			s.path, s.saved = path, content
			return loaded, true
		}
		_, err = SetAside(path, ".unreadable", time.Now())
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		s.path = path
	}
	return value, false
}

// Save writes the value if it has changed.
func (s *Store[T]) Save(value *T) error {
	content, err := json.Marshal(value)
	if err != nil || s.path == "" || bytes.Equal(content, s.saved) {
		return err
	}
	if err = blocking.Do(&s.disk, diskLimit, func() error { return Write(s.path, content) }); err == nil {
		s.saved = content
	}
	return err
}
