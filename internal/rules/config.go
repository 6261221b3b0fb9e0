// Package rules reads the optional settings file, and combines it with the
// built-in problems and signatures.
package rules

import (
	"errors"

	"github.com/nodediag/nodediag/internal/localfile"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

const (
	// version is the file format's. A file that states none has this one.
	version = 1
	// maxBytes is also the most that a ConfigMap can hold.
	maxBytes = 1 << 20
	// maxProblems bounds the series of nodediag_findings_active.
	maxProblems = 100
)

// Settings is a checked configuration, ready for use.
type Settings struct {
	Catalog *catalog.Catalog
	Matcher *signature.Matcher
	Ignore  []model.Key
	// Disabled lists the sources that are switched off.
	Disabled []string
	// Units, LogFiles and PodLogs are read beside the built-in ones.
	Units, LogFiles, PodLogs []string
}

// Load reads and checks the file at path. With no path it gives the defaults.
// sources lists the names that may be switched on or off.
func Load(path string, sources []string) (*Settings, error) { return Read(path).Settings(sources) }

// Snapshot is what one attempt to read the file found. Two are equal if the file
// did not change between them.
type Snapshot struct {
	path, content string
	// failure is the error's text, since errors do not compare.
	failure string
}

// Read is the first half of Load, and cheap enough to poll.
func Read(path string) Snapshot {
	if path == "" {
		return Snapshot{}
	}
	content, err := localfile.Read(path, maxBytes)
	if err != nil {
		return Unreadable(path, err)
	}
	return Snapshot{path: path, content: string(content)}
}

// Unreadable is the snapshot of a file that could not be read.
func Unreadable(path string, err error) Snapshot { return Snapshot{path: path, failure: err.Error()} }

// Settings is the second half of Load.
func (s Snapshot) Settings(sources []string) (*Settings, error) {
	if s.failure != "" {
		return nil, errors.New(s.failure)
	}
	return Parse(s.path, []byte(s.content), sources)
}

// Parse is Load for content that was already read. Its errors begin NAME:LINE.
func Parse(name string, content []byte, sources []string) (*Settings, error) {
	var f file
	doc, err := decode(name, content, &f)
	if err != nil {
		return nil, err
	}
	settings := &Settings{Units: f.Units, LogFiles: f.LogFiles, PodLogs: f.PodLogs}
	if settings.Catalog, err = f.catalog(doc); err != nil {
		return nil, err
	}
	if err := f.checkLists(doc); err != nil {
		return nil, err
	}
	if settings.Disabled, err = f.disabled(doc, sources); err != nil {
		return nil, err
	}
	if settings.Ignore, err = f.ignored(doc, settings.Catalog); err != nil {
		return nil, err
	}
	if settings.Matcher, err = f.matcher(doc, settings.Catalog); err != nil {
		return nil, err
	}
	return settings, nil
}
