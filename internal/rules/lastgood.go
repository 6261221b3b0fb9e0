package rules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"

	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/internal/localfile"
)

const (
	lastGoodName    = "settings.json"
	lastGoodVersion = 1
	// maxLastGood leaves room for base64.
	maxLastGood = 2 * maxBytes
)

// lastGood is the stored copy of a settings file that was accepted.
type lastGood struct {
	Version int `json:"version"`
	// File is the absolute path that it was read from.
	File     string `json:"file"`
	Checksum uint32 `json:"crc32"`
	Content  []byte `json:"content"`
}

// SaveLastGood keeps a copy of the snapshot in stateDir, readable by its owner only.
func (s Snapshot) SaveLastGood(stateDir string) error {
	file, err := filepath.Abs(s.path)
	if err != nil {
		return err
	}
	content := []byte(s.content)
	stored, err := json.Marshal(lastGood{Version: lastGoodVersion, File: file, Checksum: crc32.ChecksumIEEE(content), Content: content})
	if err != nil {
		return err
	}
	stored = append(stored, '\n')
	path := filepath.Join(stateDir, lastGoodName)
	if old, err := localfile.Read(path, maxLastGood); err == nil && bytes.Equal(old, stored) {
		return nil
	}
	return statefile.Write(path, stored)
}

// ReadLastGood returns the copy of the file at path. The error is
// fs.ErrNotExist if there is none, or only one of another file.
func ReadLastGood(stateDir, path string) (Snapshot, error) {
	name := filepath.Join(stateDir, lastGoodName)
	stored, err := localfile.Read(name, maxLastGood)
	if err != nil {
		return Snapshot{}, err
	}
	saved, err := decodeLastGood(stored)
	if err != nil {
		return Snapshot{}, fmt.Errorf("%s: %w", name, err)
	}
	if file, err := filepath.Abs(path); err != nil || file != saved.File {
		return Snapshot{}, fmt.Errorf("%s is a copy of %s: %w", name, saved.File, fs.ErrNotExist)
	}
	return Snapshot{path: name, content: string(saved.Content)}, nil
}

func decodeLastGood(stored []byte) (saved lastGood, err error) {
	if err := json.Unmarshal(stored, &saved); err != nil {
		return saved, fmt.Errorf("it is damaged: %w", err)
	}
	if saved.Version != lastGoodVersion {
		return saved, fmt.Errorf("it has format version %d, and this release reads version %d", saved.Version, lastGoodVersion)
	}
	if sum := crc32.ChecksumIEEE(saved.Content); sum != saved.Checksum {
		return saved, fmt.Errorf("it is damaged: its checksum is %d, not %d", sum, saved.Checksum)
	}
	return saved, nil
}
