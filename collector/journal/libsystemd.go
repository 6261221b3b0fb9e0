//go:build sdjournal && cgo && linux

package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/coreos/go-systemd/v22/sdjournal"

	"github.com/nodediag/nodediag/internal/journalfile"
)

func libsystemdOpener() (opener, error) { return openLibsystemd, nil }

// libsystemdReader leaves a file's entries to libsystemd. Each file is opened by
// name: given a directory, the library passes over a format that it does not
// know in silence. This way both readers also share one kind of position.
type libsystemdReader struct {
	file    *os.File
	journal *sdjournal.Journal
	header  journalfile.Header
	builder journalfile.Builder
	// held is set while the journal stands on an entry that Next has yet to return.
	held bool
}

func openLibsystemd(file *os.File) (entryReader, error) {
	r := &libsystemdReader{file: file}
	if err := r.Refresh(); err != nil {
		return nil, err
	}
	journal, err := sdjournal.NewJournalFromFiles(file.Name())
	switch {
	case !stillNamed(file):
		err = fs.ErrNotExist
	case err != nil:
		// The text has the file's path in this process, not on the host.
		err = errors.New(strings.Replace(err.Error(), fmt.Sprintf(" in paths %q", []string{file.Name()}), "", 1))
	default:
		err = journal.SetDataThreshold(0)
	}
	if err != nil {
		if journal != nil {
			err = errors.Join(err, journal.Close())
		}
		return nil, fmt.Errorf("libsystemd: %w", err)
	}
	r.journal = journal
	return r, nil
}

// stillNamed reports whether file was not rotated away since it was opened.
func stillNamed(file *os.File) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(file.Name())
	return err == nil && os.SameFile(opened, named)
}

func (r *libsystemdReader) Close() error { return errors.Join(r.journal.Close(), r.file.Close()) }

func (r *libsystemdReader) Header() journalfile.Header { return r.header }

func (r *libsystemdReader) Refresh() error {
	header, err := journalfile.ReadHeader(r.file)
	if err != nil && !errors.Is(err, journalfile.ErrUnsupported) {
		return err
	}
	r.header = header
	return nil
}

func (r *libsystemdReader) Skip(old func(*journalfile.Stamp) bool) (last journalfile.Stamp, err error) {
	for {
		if err := r.advance(); errors.Is(err, io.EOF) {
			return last, nil
		} else if err != nil {
			return last, err
		}
		stamp := &r.builder.Entry().Stamp
		if !old(stamp) {
			return last, nil
		}
		last, r.held = *stamp, false
	}
}

func (r *libsystemdReader) Next() (*journalfile.Entry, error) {
	for {
		if err := r.advance(); err != nil {
			return nil, err
		}
		// Merging relies on no file running ahead of its last Refresh.
		if r.builder.Entry().Seqnum > r.header.Tail.Seqnum {
			return nil, io.EOF
		}
		r.held = false
		read, err := r.journal.GetEntry()
		if err != nil {
			continue // the gap in the numbers counts it
		}
		for name, value := range read.Fields {
			r.builder.Set([]byte(name), []byte(value))
		}
		entry := r.builder.Entry()
		// The library does not say where it skipped, so it may have been here.
		entry.AfterDamage = true
		return entry, nil
	}
}

// advance moves to the next entry, unless one is held, and reads its stamp.
func (r *libsystemdReader) advance() error {
	if r.held {
		return nil
	}
	moved, err := r.journal.Next()
	if err == nil && moved == 0 {
		return io.EOF
	}
	cursor, cursorError := r.journal.GetCursor()
	realtime, realtimeError := r.journal.GetRealtimeUsec()
	monotonic, monotonicError := r.journal.GetMonotonicUsec()
	if err := errors.Join(err, cursorError, realtimeError, monotonicError); err != nil {
		return fmt.Errorf("%w: libsystemd: %w", journalfile.ErrCorrupt, err)
	}
	r.builder.Reset()
	r.builder.Set([]byte("__CURSOR"), []byte(cursor))
	entry := r.builder.Entry()
	entry.Realtime, entry.Monotonic, r.held = realtime, monotonic, true
	return nil
}
