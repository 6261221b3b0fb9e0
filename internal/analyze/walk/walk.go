// Package walk finds the files in directories, archives and compressed
// streams. It recognises them by content and unpacks nothing to disk.
package walk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// StdinName is the path of what comes from standard input.
const StdinName = "stdin"

// Source is one file on disk, or standard input. It may hold many files.
type Source struct {
	Path string
	// Size is 0 for a pipe.
	Size int64
	// Depth is 0 for what was named, 1 for an entry of a named directory, and so on.
	Depth int
	// Skip is the reason not to open it, if there is one.
	Skip string

	// target and special are as in Unopened.
	target   string
	special  bool
	modified time.Time
	stream   io.Reader
}

// List expands paths into sources, each directory in byte-wise order. "-"
// stands for stdin. A path that does not exist is an error, and a file that is
// reached twice is listed once.
func List(paths []string, stdin io.Reader) ([]Source, error) {
	l := lister{seen: map[string]bool{}}
	for _, path := range paths {
		if path == "-" {
			if stdin == nil {
				return nil, errors.New("there is no standard input to read")
			}
			l.add("-", Source{Path: StdinName, stream: stdin})
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, withoutPath(err))
		}
		l.visit(filepath.Clean(path), info, 0)
	}
	return l.sources, nil
}

type lister struct {
	sources []Source
	seen    map[string]bool
}

func (l *lister) add(identity string, source Source) {
	if !l.seen[identity] {
		l.seen[identity] = true
		l.sources = append(l.sources, source)
	}
}

func (l *lister) visit(path string, info fs.FileInfo, depth int) {
	source := Source{Path: path, Depth: depth, modified: info.ModTime()}
	switch {
	case info.IsDir():
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			l.visitEntry(filepath.Join(path, entry.Name()), entry, depth+1)
		}
		if err == nil {
			return
		}
		source.Skip = withoutPath(err).Error()
	case info.Mode().IsRegular():
		source.Size = info.Size()
	case depth > 0:
		// A named pipe is read only on request: opening one can block for ever.
		source.Skip, source.special = specialReason, true
	}
	l.add(absolute(path), source)
}

// visitEntry follows links to files only at the top and among manifests, where
// the kubelet does. Deeper in a copied host tree, a link leads to a file that
// is read under its own name, or out to the analyst's own machine.
func (l *lister) visitEntry(path string, entry fs.DirEntry, depth int) {
	skip := func(reason string) {
		target, _ := os.Readlink(path) // It is empty for what is no link.
		l.add(absolute(path), Source{Path: path, Depth: depth, Skip: reason, target: target})
	}
	isLink := entry.Type()&fs.ModeSymlink != 0
	if isLink && depth > 1 && !strings.HasSuffix(filepath.Dir(path), "manifests") {
		skip(linkReason)
		return
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		skip(withoutPath(err).Error())
	case isLink && info.IsDir():
		skip(linkReason)
	default:
		l.visit(path, info, depth)
	}
}

const linkReason, specialReason = "a link", "not a regular file"

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// File is the plain content of one file.
type File struct {
	// Path continues through archives: "ci.tar.gz/nodes/master-0/journal.gz".
	Path string
	// Place is Path made absolute, which shows the layout even of ".".
	Place string
	// Depth counts the directories and archives between it and what was named.
	Depth    int
	Modified time.Time
	// Content is valid until the visitor returns.
	Content io.Reader

	// random is set if the content lies on disk as it is.
	random *io.SectionReader
}

// WithRandomAccess lends use the whole of a file that is still unread. A file
// inside an archive is held in memory for that, up to MaxBuffered bytes, once
// visitor allows it. If the archive ends early, use gets what came before the error.
func (f *File) WithRandomAccess(visitor Visitor, use func(*io.SectionReader)) error {
	if f.random != nil {
		use(f.random)
		return nil
	}
	visitor.AwaitMemory()
	return hold(f.Content, use)
}

// Unopened is something that was not read at all.
type Unopened struct {
	// Path, Place and Depth are as in File.
	Path, Place string
	Depth       int
	Reason      string
	// Target is where a link leads, absolute or from the link's directory.
	Target string
	// Special marks a pipe, a socket or a device.
	Special bool
}

func (f *File) unopened(reason string) Unopened {
	return Unopened{Path: f.Path, Place: f.Place, Depth: f.Depth, Reason: reason}
}

func (f *File) link(target string) Unopened {
	link := f.unopened(linkReason)
	link.Target = target
	return link
}

// Visitor receives what a source holds, in order.
type Visitor interface {
	File(*File)
	Skip(Unopened)
	// Damaged names an archive that could be read only in part.
	Damaged(path string, err error)
	// AwaitMemory returns when this source may hold a whole file in memory.
	AwaitMemory()
}

// Walk hands every file in the source to visitor, and adds the bytes that it
// reads from the source to progress. It stops early once done is closed.
func (s Source) Walk(done <-chan struct{}, progress *atomic.Int64, visitor Visitor) {
	place := filepath.ToSlash(absolute(s.Path))
	if s.Skip != "" {
		visitor.Skip(Unopened{Path: s.Path, Place: place, Depth: s.Depth, Reason: s.Skip, Target: s.target, Special: s.special})
		return
	}
	u := &unpacker{visitor: visitor, done: done, progress: progress}
	defer func() { progress.Add(max(s.Size-u.packed, 0)) }()
	file := File{Path: s.Path, Place: s.Path, Depth: s.Depth, Modified: s.modified, Content: s.stream}
	if s.stream == nil {
		file.Place = place
		opened, err := os.Open(s.Path)
		if err != nil {
			visitor.Skip(file.unopened(withoutPath(err).Error()))
			return
		}
		defer opened.Close()
		file.Content = opened
		if s.Size > 0 {
			file.random = io.NewSectionReader(opened, 0, s.Size)
		}
	}
	file.Content = &sourceReader{file.Content, u}
	u.open(file, 0)
}
