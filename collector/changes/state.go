package changes

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/internal/localfile"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	fileName      = "last-good.json"
	formatVersion = 1
	asideSuffix   = ".unreadable"
	maxItems      = 160
)

// state is the stored form.
type state struct {
	Version int     `json:"version"`
	Items   []*item `json:"items"`

	dirty     bool
	scannedAt time.Time
}

// item is one file or fact, as one component depends on it.
type item struct {
	Name      string          `json:"name"`
	Component model.Component `json:"component"`
	Kind      host.InputKind  `json:"kind,omitempty"`
	AtStart   bool            `json:"at_start,omitempty"`
	Good      version         `json:"good"`
	Current   version         `json:"current"`

	// difference is kept, since each report asks for it.
	difference model.Change
	between    [2]string
}

func (it *item) isFile() bool { return path.IsAbs(it.Name) }

// track returns the input's item, or nil if there is no room for another.
func (s *state) track(input host.Input) *item {
	if i := slices.IndexFunc(s.Items, func(it *item) bool { return it.Name == input.Path && it.Component == input.Component }); i >= 0 {
		return s.Items[i]
	}
	if len(s.Items) >= maxItems {
		return nil
	}
	s.Items = append(s.Items, &item{Name: input.Path, Component: input.Component, Kind: input.Kind, AtStart: input.AtStart})
	return s.Items[len(s.Items)-1]
}

// forgetUnused drops the files that have gone, once their component has done without them.
func (s *state) forgetUnused(inputs []host.Input, now time.Time) {
	s.Items = slices.DeleteFunc(s.Items, func(it *item) bool {
		isGone := it.isFile() && it.Good.Digest == "" && it.Current.Digest == "" && now.Sub(it.Current.At) > longRun
		return isGone && !slices.ContainsFunc(inputs, func(input host.Input) bool { return input.Path == it.Name })
	})
}

func (s *state) changes() (all []model.Change) {
	for _, it := range s.Items {
		between := [2]string{it.Good.Digest, it.Current.Digest}
		if between[0] == between[1] {
			continue
		}
		if it.between != between {
			it.difference, it.between = it.change(it.Good, it.Current), between
		}
		all = append(all, it.difference)
	}
	return all
}

// load sets aside a file that cannot be decoded, and leaves one from a newer release alone.
func load(directory string, now time.Time) (*state, error) {
	const largest = 16 << 20
	fresh, file := &state{Version: formatVersion}, filepath.Join(directory, fileName)
	if directory == "" {
		return fresh, nil
	}
	content, err := localfile.Read(file, largest)
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, nil
	} else if err != nil {
		return nil, err
	}
	var saved state
	err = json.Unmarshal(content, &saved)
	switch {
	case saved.Version > formatVersion:
		return nil, fmt.Errorf("%s has version %d, from a newer release", file, saved.Version)
	case err != nil || saved.Version == 0 || slices.Contains(saved.Items, nil):
		_, err := statefile.SetAside(file, asideSuffix, now)
		return fresh, err
	}
	return &saved, nil
}

// save returns what is wrong with the stored state, if anything is.
func (s *state) save(directory string, now time.Time) (problem string) {
	if directory == "" {
		return ""
	}
	file := filepath.Join(directory, fileName)
	if s.dirty {
		content, err := json.Marshal(s)
		if err = cmp.Or(err, statefile.Write(file, content)); err != nil {
			return "cannot save the last good state: " + err.Error()
		}
		s.dirty = false
	}
	if aside := statefile.RecentlySetAside(file, asideSuffix, now); aside != "" {
		return "the last good state could not be read, and was set aside as " + aside
	}
	return ""
}
