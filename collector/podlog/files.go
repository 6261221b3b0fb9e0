package podlog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

// absentInterval is how often files are looked for that do not exist, as most do not.
const absentInterval = 5 * time.Second

// File is a plain log file.
type File struct {
	// Path is the host's name for it.
	Path string
	// Writer is what logs there. If empty, it is taken from the file's name.
	Writer model.Component
}

// FilesConfig says which plain log files to follow.
type FilesConfig struct {
	Root hostfs.Root
	// Files are followed besides the logs of RKE2 and k3s. A node need not have them.
	Files []File
	// Publish, if set, is given the paths that are being read, before each status.
	Publish func(paths []string)
}

// NewFiles returns the source for plain log files. It does no I/O.
func NewFiles(config FilesConfig) model.Source { return newFiles(config) }

type files struct {
	root      hostfs.Root
	publish   func(paths []string)
	sink      model.Sink
	logs      []*plainLog
	saved     position
	committed string
	moved     bool
	caughtUp  bool
	soughtAt  time.Time
	// since, if set, replaces the look-back.
	since time.Time
	line  model.Line
}

// plainLog is one path. Its tail has no segments until the file has been opened.
type plainLog struct {
	tail
	key   string
	line  model.Line
	clock plainClock
	// frame, if set, takes the prefix off a line, and says whether to pass it on.
	frame func(*model.Line) bool
	// wasAbsent says that the file was seen missing, so all of it is new.
	wasAbsent bool
	// inBacklog says that the last line read had others waiting behind it.
	inBacklog bool
	failure   error
}

func newFiles(config FilesConfig) *files {
	f := &files{root: config.Root, publish: config.Publish}
	for _, file := range slices.Concat(config.Files, []File{
		{Path: "/var/lib/rancher/rke2/agent/logs/kubelet.log"},
		{Path: "/var/lib/rancher/rke2/agent/containerd/containerd.log"},
		{Path: "/var/lib/rancher/k3s/agent/containerd/containerd.log"},
	}) {
		hostPath := path.Clean(file.Path)
		if !slices.ContainsFunc(f.logs, func(log *plainLog) bool { return log.line.Source == hostPath }) {
			writer := cmp.Or(file.Writer, model.WriterOf(strings.TrimSuffix(hostPath, ".log")))
			f.logs = append(f.logs, &plainLog{key: keyOf(hostPath), line: model.Line{Writer: writer, Source: hostPath}})
		}
	}
	return f
}

// Run implements model.Source.
func (f *files) Run(ctx context.Context, sink model.Sink) error {
	f.start(sink, time.Now())
	defer f.stop()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
			timer.Reset(sleep.Aligned(f.step(time.Now())))
		}
	}
}

func (f *files) start(sink model.Sink, now time.Time) {
	f.sink, f.committed = sink, sink.Position()
	var lost bool
	if f.saved, lost = decodePosition(f.committed, now); lost {
		sink.Dropped(model.DropGap, 1)
	}
}

func (f *files) stop() {
	for _, log := range f.logs {
		log.close()
	}
}

// step reads one batch from each file, and returns how long the next can wait.
func (f *files) step(now time.Time) time.Duration {
	wait := f.readAll(now)
	if f.caughtUp = f.caughtUp || wait > 0; f.caughtUp {
		if f.publish != nil {
			f.publish(f.openPaths())
		}
		f.sink.Status(f.status())
	}
	return wait
}

// readAll is step without the status.
func (f *files) readAll(now time.Time) time.Duration {
	wait := absentInterval
	isOpen := func(log *plainLog) bool { return len(log.segments) > 0 }
	seeks := !slices.ContainsFunc(f.logs, isOpen) || now.Sub(f.soughtAt).Abs() >= absentInterval
	if seeks {
		f.soughtAt = now
	}
	for _, log := range f.logs {
		if !seeks && log.wasAbsent && !isOpen(log) {
			continue
		}
		if log.failure = f.open(log, now); len(log.segments) == 0 {
			continue
		}
		if wait = min(wait, readInterval); f.read(log) {
			wait = 0
		}
	}
	if f.moved {
		at := position{Time: now, Logs: merged(f.saved.Logs, nil)}
		for _, log := range f.logs {
			if len(log.segments) > 0 {
				at.Logs[log.key] = place{mark: log.mark}
			}
		}
		f.committed, f.moved = new(positionEncoder).encode(at), false
	}
	f.sink.Commit(f.committed)
	return wait
}

// open adds the file that the path now names, if it is a new one.
func (f *files) open(log *plainLog, now time.Time) error {
	info, err := f.root.Stat(log.line.Source)
	if err == nil && (log.has(info) || len(log.segments) > maxSegments) {
		return nil
	}
	var opened segment
	if err == nil {
		opened, err = openSegment(f.root, log.line.Source)
	}
	if hostfs.IsMissing(err) {
		log.wasAbsent = true
		return nil
	} else if err != nil {
		return err
	}
	if log.segments, f.moved = append(log.segments, opened), true; len(log.segments) > 1 {
		return nil
	}
	switch at, isSaved := f.saved.Logs[log.key]; {
	case isSaved:
		f.resume(log, at.mark)
	case log.wasAbsent:
		log.moveTo(mark{})
	case !f.since.IsZero():
		log.clock.calibrate(opened)
		log.seek(f.since, log.clock.timeOf)
	default:
		log.clock.calibrate(opened)
		log.seek(slices.MaxFunc([]time.Time{f.saved.Time, now.Add(-lookBack)}, time.Time.Compare), log.clock.timeOf)
	}
	return nil
}

// resume goes on from a mark. If the file was rotated meanwhile, by a rename or
// by copying and truncating, the rest is in a neighbour such as kubelet.log.1.
func (f *files) resume(log *plainLog, at mark) {
	if !log.segments[0].holds(at) {
		dir, name := path.Split(log.line.Source)
		entries, _ := f.root.ReadDir(dir) // without them the gap is counted
		for _, entry := range entries {
			if entry.Name() == name || !strings.HasPrefix(entry.Name(), strings.TrimSuffix(name, path.Ext(name))) {
				continue
			}
			rotated, err := openSegment(f.root, dir+entry.Name())
			if err != nil {
				continue
			}
			if rotated.holds(at) {
				log.segments = slices.Insert(log.segments, 0, rotated)
				break
			}
			_ = rotated.file.Close() // it was only read
		}
	}
	if !log.resume(at) {
		f.sink.Dropped(model.DropGap, 1)
	}
}

// read delivers one batch, and reports whether more is waiting.
func (f *files) read(log *plainLog) (hasMore bool) {
	if _, truncated := log.poll(); truncated {
		f.resume(log, log.mark)
		f.moved = true
	}
	for left := newBatch(); !left.isFull(); {
		text, ok := log.peek()
		if !ok {
			log.inBacklog = false
			break
		}
		left.take(len(text))
		log.clock.calibrate(log.segments[0])
		// A line with no time continues the one before, or else has just arrived.
		if when, hasTime := log.clock.timeOf(text); hasTime {
			log.line.Time = when
		} else if !log.inBacklog {
			log.line.Time = log.clock.written
		}
		log.line.Text, log.line.Number = bytes.TrimSuffix(text, []byte("\r")), log.advance()
		if f.line = log.line; log.frame == nil || log.frame(&f.line) {
			f.sink.Line(&f.line)
		}
		log.inBacklog, f.moved = true, true
	}
	log.line.Text, f.line.Text = nil, nil
	log.giveBack()
	if log.cut > 0 {
		f.sink.Dropped(model.DropOversize, log.cut)
		log.cut = 0
	}
	return log.inBacklog
}

func (f *files) openPaths() (paths []string) {
	for _, log := range f.logs {
		if len(log.segments) > 0 {
			paths = append(paths, log.line.Source)
		}
	}
	return paths
}

func (f *files) status() (model.SourceState, string) {
	for _, log := range f.logs {
		switch {
		case log.failure != nil:
			return model.SourceFailing, log.failure.Error()
		case log.err != nil:
			return model.SourceFailing, fmt.Sprintf("read %s: %v", log.line.Source, errors.Unwrap(log.err))
		}
	}
	open := f.openPaths()
	if len(open) == 0 {
		return model.SourceAbsent, "this node has none of the plain log files"
	}
	return model.SourceOK, "reading " + strings.Join(open, ", ")
}
