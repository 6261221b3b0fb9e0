package podlog

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

const syslogDir, kernelLog = "/var/log", "kern.log"

// syslogNames are the files that distributions send the kernel's and services' messages to.
var syslogNames = [...]string{"syslog", "messages", kernelLog}

// Syslog follows a syslog daemon's files, for a host that keeps no journal. It
// belongs to one goroutine.
type Syslog struct {
	root       hostfs.Root
	extraUnits []string

	files     *files
	sink      model.Sink
	bySender  bool
	copies    copies
	checkedAt time.Time
}

// NewSyslog does no I/O. extraUnits are programs to read beside the node's components.
func NewSyslog(root hostfs.Root, extraUnits []string) *Syslog {
	return &Syslog{root: root, extraUnits: extraUnits}
}

// Written returns when any of the files was last written, or zero if there is none.
func (s *Syslog) Written() (latest time.Time) {
	for _, name := range syslogNames {
		latest = model.Later(latest, s.written(name))
	}
	return latest
}

// written goes by the rotations of a file that is empty.
func (s *Syslog) written(name string) (latest time.Time) {
	info, err := s.root.Stat(path.Join(syslogDir, name))
	if err != nil {
		return latest
	} else if info.Size() > 0 {
		return info.ModTime()
	}
	entries, _ := s.root.ReadDir(syslogDir) // without them it counts as never written
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), name); ok && rest != "" && strings.Trim(rest, ".-0123456789gxz") == "" {
			if info, err := entry.Info(); err == nil && info.Size() > 0 {
				latest = model.Later(latest, info.ModTime())
			}
		}
	}
	return latest
}

// Start begins at the sink's position, or else at since. With bySender, a line's
// source names its program as the journal would, not its file.
func (s *Syslog) Start(sink model.Sink, since, now time.Time, bySender bool) {
	s.files, s.sink, s.bySender = &files{root: s.root, since: since}, sink, bySender
	s.copies, s.checkedAt = copies{seed: maphash.MakeSeed()}, time.Time{}
	for i, name := range syslogNames {
		file := path.Join(syslogDir, name)
		s.files.logs = append(s.files.logs, &plainLog{
			key: keyOf(file), line: model.Line{Source: file}, clock: plainClock{isSyslog: true},
			frame: func(line *model.Line) bool { return s.frame(i, line) },
		})
	}
	s.files.start(sink, now)
}

// Step reads and commits one batch, and reports whether that was all there is.
func (s *Syslog) Step(now time.Time) (caughtUp bool) {
	caughtUp = s.files.readAll(now) > 0
	if now.Sub(s.checkedAt).Abs() >= absentInterval {
		s.checkedAt = now
		s.sink.Status(s.status())
	}
	return caughtUp
}

// Stop closes the files, and Start may follow.
func (s *Syslog) Stop() {
	s.files.stop()
	s.files, s.copies = nil, copies{}
}

func (s *Syslog) status() (model.SourceState, string) {
	// A node's services are never silent for this long while its kernel talks.
	const maxLag = 24 * time.Hour
	var current []string
	latest := s.Written()
	for i, log := range s.files.logs {
		if latest.Sub(s.written(syslogNames[i])) > maxLag {
			continue // nothing logs there any more
		}
		switch {
		case log.err != nil:
			return model.SourceFailing, fmt.Sprintf("read %s: %v", log.line.Source, errors.Unwrap(log.err))
		case errors.Is(log.failure, fs.ErrPermission):
			return model.SourceFailing, log.failure.Error() + ": add the file's group to the agent's supplementalGroups"
		case log.failure != nil:
			return model.SourceFailing, log.failure.Error()
		case len(log.segments) > 0 && !looksLikeSyslog(log.segments[0]):
			return model.SourceFailing, log.line.Source + " is in an unknown format: have the syslog daemon write its default one"
		}
		current = append(current, log.line.Source)
	}
	if slices.Equal(current, []string{path.Join(syslogDir, kernelLog)}) {
		return model.SourceFailing, "only " + current[0] + " is written, so the kubelet's messages are unseen: " +
			"have journald keep a journal, or the syslog daemon write /var/log/syslog"
	}
	return model.SourceOK, "reading " + strings.Join(current, ", ")
}

// looksLikeSyslog fails if a file ends with whole lines of which none is syslog's.
func looksLikeSyslog(file segment) bool {
	var buffer [4096]byte
	from := max(file.info.Size()-int64(len(buffer)), 0)
	read, _ := file.file.ReadAt(buffer[:], from) // a failed read is reported by the tail
	lines := bytes.Split(buffer[:read], []byte("\n"))
	if lines = lines[:len(lines)-1]; from > 0 && len(lines) > 0 {
		lines = lines[1:]
	}
	return len(lines) == 0 || slices.ContainsFunc(lines, func(line []byte) bool {
		_, ok := parseSyslog(line)
		return ok || bytes.HasSuffix(line, []byte("-- MARK --")) || bytes.Contains(line, []byte(" last message repeated "))
	})
}

func parseSyslog(text []byte) (logline.Line, bool) {
	line := logline.Parse(text)
	if line.Form == logline.Stamped {
		// In a file of unknown kind, "TIME HOST PROGRAM:" could be any message.
		_, rest, _ := bytes.Cut(line.Text, []byte(" "))
		if program, message, ok := bytes.Cut(rest, []byte(": ")); ok && !bytes.ContainsRune(program, ' ') {
			line.Form, line.Program, line.Text = logline.Syslog, program, message
		}
	}
	return line, line.Form == logline.Syslog && len(line.Lead) == 0 && line.Clock.Kind >= logline.Yearless
}

// frame leaves a line its message, and reports whether a component of the node wrote it.
func (s *Syslog) frame(file int, line *model.Line) bool {
	parsed, ok := parseSyslog(line.Text)
	if !ok {
		return false
	}
	program := string(parsed.Program)
	if line.Writer = s.writerOf(program); line.Writer == model.Application || s.copies.seen(file, line.Text) {
		return false
	}
	line.Unit = program
	if line.Text = parsed.Text; line.Writer == model.Kernel && bytes.HasPrefix(line.Text, []byte("Linux version ")) {
		s.sink.Stage(model.Event{
			Stamp: line.Stamp, Kind: model.Boot, Subject: line.Time.UTC().Format(time.RFC3339),
			Evidence: model.Evidence{Time: line.Time, Source: line.Source, Line: line.Number, Text: "the kernel started"},
		})
	}
	if s.bySender {
		line.Source, line.Number = "journal "+program, 0
	}
	return true
}

func (s *Syslog) writerOf(program string) model.Component {
	writer := model.WriterOf(program)
	if writer == model.Application && (slices.Contains(s.extraUnits, program) || slices.Contains(s.extraUnits, program+".service")) {
		return model.Platform
	}
	return writer
}
