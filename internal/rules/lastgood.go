package rules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/internal/localfile"
)

const (
	lastGoodName    = "settings.json"
	lastGoodVersion = 1
	// maxLastGood leaves room for base64 and for names.
	maxLastGood = 4 * maxBytes
)

// lastGood is the stored copy of the files that were last accepted.
type lastGood struct {
	Version int `json:"version"`
	// File and Directory are the absolute paths that Content and Packs were read from.
	File      string `json:"file"`
	Directory string `json:"directory,omitempty"`
	Checksum  uint32 `json:"crc32"`
	Content   []byte `json:"content"`
	Packs     []file `json:"packs,omitempty"`
}

func (l *lastGood) checksum() uint32 {
	sum := crc32.ChecksumIEEE(l.Content)
	for _, pack := range l.Packs {
		sum = crc32.Update(sum, crc32.IEEETable, pack.Content)
	}
	return sum
}

func (p Paths) absolute() (_ Paths, err error) {
	for _, path := range []*string{&p.Settings, &p.Packs} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return p, err
}

// SaveLastGood keeps a copy of the snapshot in stateDir, readable by its owner only. A
// snapshot of no files removes the copy, which a standby would otherwise take up.
func (s Snapshot) SaveLastGood(stateDir string) error {
	path := filepath.Join(stateDir, lastGoodName)
	if s.paths.IsZero() {
		if _, err := os.Lstat(path); err != nil {
			return nil
		}
		return os.Remove(path)
	}
	paths, err := s.paths.absolute()
	if err != nil {
		return err
	}
	copied := lastGood{Version: lastGoodVersion, File: paths.Settings, Directory: paths.Packs, Content: s.settings.Content, Packs: s.packs}
	copied.Checksum = copied.checksum()
	stored, err := json.Marshal(copied)
	if err != nil {
		return err
	}
	stored = append(stored, '\n')
	if old, err := localfile.Read(path, maxLastGood); err == nil && bytes.Equal(old, stored) {
		return nil
	}
	return statefile.Write(path, stored)
}

// ReadLastGood returns the copy of these files. The error is fs.ErrNotExist if
// there is none, or only one of other files.
func ReadLastGood(stateDir string, paths Paths) (Snapshot, error) {
	copied, err := ReadAnyLastGood(stateDir)
	if err != nil {
		return Snapshot{}, err
	}
	if paths, err = paths.absolute(); err != nil || paths != copied.paths {
		return Snapshot{}, fmt.Errorf("%s is a copy of %s: %w", copied.settings.Name, copied.paths, fs.ErrNotExist)
	}
	return copied, nil
}

// ReadAnyLastGood returns the copy, of whichever files it is.
func ReadAnyLastGood(stateDir string) (Snapshot, error) {
	name := filepath.Join(stateDir, lastGoodName)
	stored, err := localfile.Read(name, maxLastGood)
	if err != nil {
		return Snapshot{}, err
	}
	saved, err := decodeLastGood(stored)
	if err != nil {
		return Snapshot{}, fmt.Errorf("%s: %w", name, err)
	}
	return Snapshot{paths: Paths{saved.File, saved.Directory}, settings: file{name, saved.Content}, packs: saved.Packs}, nil
}

func decodeLastGood(stored []byte) (saved lastGood, err error) {
	if err := json.Unmarshal(stored, &saved); err != nil {
		return saved, fmt.Errorf("it is damaged: %w", err)
	}
	if saved.Version != lastGoodVersion {
		return saved, fmt.Errorf("it has format version %d, and this release reads version %d", saved.Version, lastGoodVersion)
	}
	if sum := saved.checksum(); sum != saved.Checksum {
		return saved, fmt.Errorf("it is damaged: its checksum is %d, not %d", sum, saved.Checksum)
	}
	return saved, nil
}
