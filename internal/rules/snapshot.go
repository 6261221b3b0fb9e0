package rules

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/localfile"
)

const (
	// maxBytes is for the settings file, and again for all packs together. It is
	// also the most that a ConfigMap can hold.
	maxBytes = 1 << 20
	maxPacks = 100
)

// Paths names the user's files. Any may be empty.
type Paths struct {
	// Settings is the settings file, and Packs a directory of rule packs.
	Settings, Packs string
}

// IsZero reports whether no file is named.
func (p Paths) IsZero() bool { return p == Paths{} }

func (p Paths) String() string {
	return strings.Join(slices.DeleteFunc([]string{p.Settings, p.Packs}, func(path string) bool { return path == "" }), " and ")
}

// file is one file as it was read.
type file struct {
	Name    string `json:"name"`
	Content []byte `json:"content"`
}

func (f file) equal(other file) bool {
	return f.Name == other.Name && string(f.Content) == string(other.Content)
}

// Snapshot is what one attempt to read the user's files found.
type Snapshot struct {
	paths    Paths
	settings file
	packs    []file
	// failure is the error's text, since errors do not compare.
	failure string
}

// Equal reports whether nothing changed between the two attempts.
func (s Snapshot) Equal(other Snapshot) bool {
	return s.failure == other.failure && s.settings.equal(other.settings) && slices.EqualFunc(s.packs, other.packs, file.equal)
}

// Unreadable is the snapshot of files that could not be read.
func Unreadable(paths Paths, err error) Snapshot { return Snapshot{paths: paths, failure: err.Error()} }

// Read is the first half of Load, and cheap enough to poll.
func Read(paths Paths) Snapshot {
	s := Snapshot{paths: paths}
	var err error
	if paths.Settings != "" {
		s.settings, err = readFile(paths.Settings)
	}
	if err == nil && paths.Packs != "" {
		s.packs, err = readPacks(paths.Packs)
	}
	if err != nil {
		return Unreadable(paths, err)
	}
	return s
}

func readFile(path string) (file, error) {
	content, err := localfile.Read(path, maxBytes)
	return file{path, content}, err
}

// readPacks reads the YAML files of a directory in the order of their names. It
// passes over editors' hidden files, and the hidden directories of a ConfigMap.
func readPacks(directory string) ([]file, error) {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, err
	}
	var packs []file
	size := 0
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if strings.HasPrefix(entry.Name(), ".") || extension != ".yaml" && extension != ".yml" {
			continue
		}
		pack, err := readFile(filepath.Join(directory, entry.Name()))
		if err != nil {
			return nil, err
		}
		if packs, size = append(packs, pack), size+len(pack.Content); size > maxBytes || len(packs) > maxPacks {
			return nil, fmt.Errorf("%s: the packs may be %d files of 1 MiB in all", directory, maxPacks)
		}
	}
	return packs, nil
}
