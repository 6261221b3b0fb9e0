package staticpod

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/manifest"
)

// maxFiles is how many entries of the directory are examined.
const maxFiles = 2000

// stat is what the listing says about one entry.
type stat struct {
	// info describes the link itself if it is broken.
	info fs.FileInfo
	// broken says why a link leads nowhere.
	broken string
}

func (s stat) exists() bool { return s.info != nil }

func (s stat) equal(other stat) bool {
	a, b := s.info, other.info
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return s.broken == other.broken && os.SameFile(a, b) &&
		(a.IsDir() || a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && changeTime(a).Equal(changeTime(b)))
}

// listing describes the directory's entries without opening any. A directory
// that does not exist is empty.
func (d *directory) listing() (map[string]stat, error) {
	info, err := d.root.Stat(d.configured)
	d.exists, d.unlisted = err == nil, 0
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]stat{}, nil
	} else if err != nil {
		return nil, err
	}
	if d.modified = info.ModTime(); !info.IsDir() {
		// The kubelet also accepts a single file.
		d.path = path.Dir(d.configured)
		return map[string]stat{path.Base(d.configured): {info: info}}, nil
	}
	d.path = d.configured
	resolved, err := d.root.Resolve(d.path)
	if err != nil {
		return nil, err
	}
	names, err := d.names(resolved)
	if err != nil {
		return nil, err
	}
	stats := make(map[string]stat, len(names))
	for _, name := range names {
		found, err := d.stat(resolved, name)
		if err != nil {
			return nil, err
		}
		if found.exists() {
			stats[name] = found
		}
	}
	return stats, nil
}

func (d *directory) names(resolved string) ([]string, error) {
	dir, err := os.OpenFile(resolved, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", d.path, errors.Unwrap(err))
	}
	defer dir.Close()
	// Known files are always listed, so that a flood cannot make a manifest seem gone.
	var known, others []string
	for total := 0; ; {
		batch, err := dir.Readdirnames(maxFiles)
		switch {
		case errors.Is(err, io.EOF):
			d.unlisted = total - len(known) - len(others)
			return append(known, others...), nil
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s was deleted under its mount, which hides any new one: mount the parent directory", d.path)
		case err != nil:
			return nil, fmt.Errorf("list %s: %w", d.path, errors.Unwrap(err))
		}
		for _, name := range batch {
			if d.settled[name] != nil || d.known[name] {
				known = append(known, name)
			} else {
				others = append(others, name)
			}
		}
		if total += len(batch); total > maxFiles {
			slices.Sort(others)
			others = others[:min(len(others), max(maxFiles-len(known), 0))]
		}
	}
}

func (d *directory) stat(resolved, name string) (stat, error) {
	info, err := os.Lstat(filepath.Join(resolved, name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return stat{}, nil
	case err != nil:
		return stat{}, fmt.Errorf("read %s: %w", path.Join(d.path, name), errors.Unwrap(err))
	case info.Mode()&fs.ModeSymlink == 0 || !manifest.IsRead(name):
		return stat{info: info}, nil
	}
	target, err := d.root.Stat(path.Join(d.path, name))
	switch {
	case err == nil:
		return stat{info: target}, nil
	case errors.Is(err, syscall.ELOOP):
		return stat{info: info, broken: "it is a symbolic link that loops"}, nil
	case hostfs.IsMissing(err):
		return stat{info: info, broken: d.explainDangling(resolved, name)}, nil
	}
	return stat{}, err
}

// outOfSight marks a link into a part of the host that may not be mounted here.
const outOfSight = "its target is missing, or not mounted for the agent"

// explainDangling tells a link that is broken for the kubelet too from one that
// only the agent cannot follow.
func (d *directory) explainDangling(resolved, name string) string {
	if d.isUnmounted(path.Join(d.path, name), resolved) {
		return outOfSight
	}
	return "it is a symbolic link to nothing"
}

// isUnmounted reports whether a missing path may exist on the host. In a container
// the root is a mere frame for the host's directories, on another file system than
// the real path mounted, so a path that ends in the frame says nothing about the host.
func (d *directory) isUnmounted(hostPath, mounted string) bool {
	reached, err := d.root.Resolve(hostPath)
	if err != nil || d.root == "" || d.root == "/" {
		return false
	}
	for _, err = os.Stat(reached); err != nil && reached != filepath.Dir(reached); _, err = os.Stat(reached) {
		reached = filepath.Dir(reached)
	}
	return d.sameDevice(reached, string(d.root)) && !d.sameDevice(reached, mounted)
}

func sameDevice(a, b string) bool {
	var first, second syscall.Stat_t
	return syscall.Stat(a, &first) == nil && syscall.Stat(b, &second) == nil && first.Dev == second.Dev
}
