// Package evidence saves what a root cause rests on when it appears. By the morning
// the kubelet has deleted the logs, and the stray file and the processes are gone.
//
// A capture is a small bundle, so it has the bundle's format, version and redaction.
package evidence

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/internal/model"
)

// The bounds on what is kept.
const (
	maxCaptures = 64
	maxBytes    = 32 << 20
	maxAge      = 30 * 24 * time.Hour
)

const timeLayout, extension = "20060102T150405Z", ".tar.gz"

// Store is a directory of captures, each named TIME-PROBLEM.tar.gz.
type Store string

type capture struct {
	path    string
	at      time.Time
	problem string
	size    int64
}

// save adds a capture, and deletes what is then over the bounds.
func (s Store) save(problem model.ProblemName, at time.Time, content []byte) error {
	name := at.UTC().Format(timeLayout) + "-" + string(problem) + extension
	return cmp.Or(statefile.Write(filepath.Join(string(s), name), content), s.prune(at))
}

// list returns the captures, oldest first.
func (s Store) list() ([]capture, error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var all []capture
	for _, entry := range entries {
		stem, isCapture := strings.CutSuffix(entry.Name(), extension)
		stamp, problem, _ := strings.Cut(stem, "-")
		at, timeErr := time.Parse(timeLayout, stamp)
		if info, infoErr := entry.Info(); isCapture && timeErr == nil && infoErr == nil {
			all = append(all, capture{filepath.Join(string(s), entry.Name()), at, problem, info.Size()})
		}
	}
	return all, err
}

// byWorth orders captures so that a problem that keeps coming back cannot crowd out
// another: the newest of each problem, then the second newest of each, and so on.
func byWorth(captures []capture) []capture {
	newer, rank := map[string]int{}, map[string]int{}
	for _, c := range slices.Backward(captures) {
		rank[c.path] = newer[c.problem]
		newer[c.problem]++
	}
	return slices.SortedStableFunc(slices.Values(captures), func(a, b capture) int {
		return cmp.Or(cmp.Compare(rank[a.path], rank[b.path]), b.at.Compare(a.at))
	})
}

// Paths lists the captures, those that are most worth having first.
func (s Store) Paths() (paths []string, _ error) {
	captures, err := s.list()
	for _, c := range byWorth(captures) {
		paths = append(paths, c.path)
	}
	return paths, err
}

func (s Store) prune(now time.Time) error {
	captures, err := s.list()
	var count, size int64
	for _, c := range byWorth(captures) {
		if now.Sub(c.at) > maxAge || count == maxCaptures || size+c.size > maxBytes {
			err = cmp.Or(err, os.Remove(c.path))
			continue
		}
		count, size = count+1, size+c.size
	}
	// A crash in a write leaves a hidden file.
	unfinished, _ := filepath.Glob(filepath.Join(string(s), ".*"+extension+"*")) // The pattern is valid.
	for _, path := range unfinished {
		err = cmp.Or(err, os.Remove(path))
	}
	return err
}
