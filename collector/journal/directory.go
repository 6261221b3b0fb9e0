package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/journalfile"
)

const (
	runtimeRoot    = "/run/log/journal"
	persistentRoot = "/var/log/journal"
	systemName     = "system"
	// maxFiles is ten times what journald keeps by default in both places together.
	maxFiles = 2000
)

// file is a journal file as last listed.
type file struct {
	// path is the host's name for it.
	path   string
	info   fs.FileInfo
	header journalfile.Header
	// failure is why it cannot be read, if so.
	failure error
	// final means that it will not grow, and done that it was read to the end.
	final, done bool
}

// archived goes by the name, which changes at rotation. The header's state
// follows only once the file has reached the disk.
func (f *file) archived() bool { return strings.Contains(path.Base(f.path), "@") }

func (f *file) activeSystem() bool { return path.Base(f.path) == systemName+".journal" }

// start orders a stream's files. An empty one is the newest.
func (f *file) start() uint64 {
	if f.header.Entries == 0 {
		return math.MaxUint64
	}
	return f.header.HeadSeqnum
}

func (f *file) streamKey() streamKey {
	name, _, _ := strings.Cut(path.Base(f.path), "@")
	return streamKey{
		Runtime:  strings.HasPrefix(f.path, runtimeRoot),
		Name:     strings.TrimSuffix(name, ".journal"),
		SeqnumID: f.header.SeqnumID,
	}
}

// directories lists the journal files of this machine.
type directories struct {
	root hostfs.Root
	// listed maps host paths to what the last listing found there.
	listed map[string]*file
	// visited holds each directory of that listing as it was just before.
	visited []visit
	// failures are the directories that could not be listed.
	failures []error
}

type visit struct {
	localPath string
	info      fs.FileInfo
}

// changed is a cheap test for files that came, went or were renamed.
func (d *directories) changed() bool {
	return slices.ContainsFunc(d.visited, func(before visit) bool {
		now, err := os.Stat(before.localPath)
		if err != nil || before.info == nil {
			return (err != nil) != (before.info == nil)
		}
		return !unchanged(before.info, now)
	})
}

func unchanged(before, now fs.FileInfo) bool {
	return os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Mode() == now.Mode()
}

// list returns the files in order of their paths, runtime files first.
func (d *directories) list() []*file {
	d.visited, d.failures = d.visited[:0], nil
	var paths, machines []string
	for _, root := range []string{runtimeRoot, persistentRoot} {
		for _, entry := range d.readDir(root) {
			// Other directories hold namespaces, or other hosts' journals.
			if id := new(journalfile.ID); id.UnmarshalText([]byte(entry.Name())) == nil {
				machines = append(machines, path.Join(root, entry.Name()))
			} else if isJournal(entry) {
				paths = append(paths, path.Join(root, entry.Name()))
			}
		}
	}
	for _, dir := range d.own(machines) {
		for _, entry := range d.readDir(dir) {
			if isJournal(entry) {
				paths = append(paths, path.Join(dir, entry.Name()))
			}
		}
	}
	slices.Sort(paths)
	if excess := len(paths) - maxFiles; excess > 0 {
		d.failures = append(d.failures, fmt.Errorf("there are %d journal files, and the limit is %d", len(paths), maxFiles))
		paths = slices.DeleteFunc(paths, func(name string) bool {
			if strings.Contains(name, "@") {
				excess--
				return excess >= 0
			}
			return false
		})
		paths = paths[:min(len(paths), maxFiles)]
	}
	listed, files := make(map[string]*file, len(paths)), make([]*file, 0, len(paths))
	for _, name := range paths {
		if found := d.examine(name); found != nil {
			listed[name], files = found, append(files, found)
		}
	}
	d.listed = listed
	return files
}

func isJournal(entry fs.DirEntry) bool {
	return !entry.IsDir() && strings.HasSuffix(strings.TrimSuffix(entry.Name(), "~"), ".journal")
}

// own picks this machine's directories from among those of its containers and of
// the image that it was cloned from. If it cannot tell, it picks all.
func (d *directories) own(machines []string) []string {
	const limit = 128
	if len(machines) < 2 {
		return machines
	}
	id, _ := d.root.ReadFile("/etc/machine-id", limit) // it need not be mounted
	matching := slices.DeleteFunc(slices.Clone(machines), func(dir string) bool {
		return path.Base(dir) != strings.TrimSpace(string(id))
	})
	if len(matching) == 0 {
		return machines
	}
	return matching
}

func (d *directories) readDir(dir string) []fs.DirEntry {
	if localPath, err := d.root.Resolve(dir); err == nil {
		info, _ := os.Stat(localPath) // nil stands for missing, and ReadDir says why
		d.visited = append(d.visited, visit{localPath, info})
	}
	entries, err := d.root.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.failures = append(d.failures, err)
	}
	return entries
}

// examine reads a file's header, unless it is a known archive. It returns nil if
// the file is gone.
func (d *directories) examine(name string) *file {
	if known := d.listed[name]; known != nil && known.archived() && (known.failure == nil || known.done) {
		return known
	}
	found := &file{path: name}
	handle, err := d.root.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		found.info, _ = d.root.Stat(name) // nil if that is denied too
		found.failure = err
		return found
	}
	defer handle.Close()
	if found.info, err = handle.Stat(); err == nil {
		found.header, err = journalfile.ReadHeader(handle)
	}
	// Whether an unknown format can be read is for the reader to say.
	if !errors.Is(err, journalfile.ErrUnsupported) {
		found.fail(err)
	}
	return found
}

// fail records err, under the host's name for the file.
func (f *file) fail(err error) {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		f.failure = &fs.PathError{Op: "read", Path: f.path, Err: err}
	}
}

// age is the time since the file was written, or 0 if that is unknown.
func (f *file) age(now time.Time) time.Duration {
	if f.info == nil {
		return 0
	}
	return now.Sub(f.info.ModTime())
}
