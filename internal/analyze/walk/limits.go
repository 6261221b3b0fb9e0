package walk

import (
	"context"
	"fmt"
	"io"
)

// The limits on one source.
const (
	// MaxNesting counts archives and compressions: a .tar.gz is two layers.
	MaxNesting = 12
	// A source may expand to FreeExpansion plus MaxRatio times its size. That is
	// above what one layer of gzip can reach, even counted again by a tar.
	MaxRatio      = 5000
	FreeExpansion = 2 << 30
	MaxMembers    = 2_000_000
	// MaxBuffered applies to a zip archive or a binary journal inside another
	// stream, since neither can be read from front to back.
	MaxBuffered = 512 << 20
	// MaxWindow is the memory that a zstd or xz stream may ask for.
	MaxWindow = 256 << 20
)

// ErrExpansion ends a source that has expanded beyond the limit.
var ErrExpansion = fmt.Errorf("it expands to more than %d GiB plus %d times its size", FreeExpansion>>30, MaxRatio)

func (u *unpacker) check() error {
	select {
	case <-u.done:
		return context.Canceled
	default:
	}
	if u.expanded > FreeExpansion+MaxRatio*u.packed {
		return ErrExpansion
	}
	return nil
}

func (u *unpacker) countMember() error {
	if u.members++; u.members > MaxMembers {
		return fmt.Errorf("it holds more than %d files", MaxMembers)
	}
	return u.check()
}

func (u *unpacker) countPacked(n int) {
	u.packed += int64(n)
	u.progress.Add(int64(n))
}

type sourceReader struct {
	source   io.Reader
	unpacker *unpacker
}

func (r *sourceReader) Read(p []byte) (int, error) {
	if err := r.unpacker.check(); err != nil {
		return 0, err
	}
	n, err := r.source.Read(p)
	r.unpacker.countPacked(n)
	return n, err
}

type sourceReaderAt struct {
	source   io.ReaderAt
	unpacker *unpacker
}

func (r *sourceReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.source.ReadAt(p, offset)
	r.unpacker.countPacked(n)
	return n, err
}

type expandingReader struct {
	layer    io.Reader
	unpacker *unpacker
}

func (r *expandingReader) Read(p []byte) (int, error) {
	if err := r.unpacker.check(); err != nil {
		return 0, err
	}
	n, err := r.layer.Read(p)
	r.unpacker.expanded += int64(n)
	return n, err
}
