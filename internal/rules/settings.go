// Package rules loads the rule packs, built-in and the user's, and the optional
// settings file, which may hold a pack's keys too.
package rules

import (
	"errors"
	"slices"
	"sync"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// version is the format's, for settings and packs. A file that states none has this one.
const version = 1

// Settings is a checked configuration, ready for use.
type Settings struct {
	Catalog *catalog.Catalog
	Matcher *signature.Matcher
	Checks  []model.Check
	Ignore  []model.Ignore
	// Maintenance lists the nodes that page nobody.
	Maintenance []model.Scope
	// Disabled lists the sources that are switched off.
	Disabled []string
	// Units, LogFiles and PodLogs are read beside the built-in ones.
	Units, LogFiles, PodLogs []string
	// SignatureFiles are read only for the signatures that name them.
	SignatureFiles []string
	// Packs holds what the user's files declare, the settings file last.
	Packs []Pack
	// Warnings names each built-in declaration that one of the user's replaces.
	Warnings []string
}

// NeedsNodeObject reports whether a setting depends on the node's labels or its cordon.
func (s *Settings) NeedsNodeObject() bool {
	return slices.ContainsFunc(s.Maintenance, model.Scope.NeedsObject) || slices.ContainsFunc(s.Ignore, model.Ignore.NeedsObject)
}

// Default returns the settings of an agent that is given no file.
var Default = sync.OnceValue(func() *Settings {
	settings, err := Load(Paths{}, nil)
	if err != nil {
		panic(err) // the packs are compiled in, and every test loads them
	}
	return settings
})

// Load reads and checks the user's files. sources lists the names that may be
// switched on or off. Errors in a file begin with its name and the line.
func Load(paths Paths, sources []string) (*Settings, error) { return Read(paths).Settings(sources) }

// Settings is the second half of Load.
func (s Snapshot) Settings(sources []string) (*Settings, error) {
	if s.failure != "" {
		return nil, errors.New(s.failure)
	}
	all, err := builtinPacks()
	if err != nil {
		return nil, err
	}
	settings := &Settings{}
	for _, each := range s.packs {
		pack, err := decodePack(each)
		if err != nil {
			return nil, err
		}
		settings.Packs = append(settings.Packs, pack)
	}
	var f settingsFile
	doc, err := decode(s.settings, &f)
	if err != nil {
		return nil, err
	}
	if s.settings.Name != "" {
		settings.Packs = append(settings.Packs, Pack{Declarations: f.Declarations, doc: doc})
	}
	for _, pack := range settings.Packs {
		warnings, err := all.add(pack)
		if err != nil {
			return nil, err
		}
		settings.Warnings = append(settings.Warnings, warnings...)
	}
	if err := f.applyThresholds(doc, all); err != nil {
		return nil, err
	}
	if settings.Catalog, err = all.catalog(); err != nil {
		return nil, err
	}
	if settings.Matcher, err = all.matcher(settings.Catalog, f.Units); err != nil {
		return nil, err
	}
	if settings.Checks, err = all.verifiedChecks(settings.Catalog); err != nil {
		return nil, err
	}
	if err := f.fill(doc, settings, sources); err != nil {
		return nil, err
	}
	settings.addLogsOf(all.signatures.values())
	return settings, nil
}

func (s *Settings) addLogsOf(signatures []signature.Signature) {
	for _, each := range signatures {
		if each.ReadsFile() {
			s.SignatureFiles = append(s.SignatureFiles, each.Log)
		} else if each.Log != "" && !slices.Contains(s.Units, each.Log) {
			s.Units = append(s.Units, each.Log)
		}
	}
}
