package walk

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"syscall"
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

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// xzWindow reads the dictionary size from the first block's header, since the
// decoder allocates whatever that asks for. It is 0 if the header is unusual.
func xzWindow(head []byte) int64 {
	const streamHeader, lzma2, hasPackedSize, hasSize = 12, 0x21, 0x40, 0x80
	if len(head) < streamHeader+2 {
		return 0
	}
	flags, rest := head[streamHeader+1], head[streamHeader+2:]
	for _, optional := range []byte{hasPackedSize, hasSize} {
		if _, n := binary.Uvarint(rest); flags&optional != 0 && n > 0 {
			rest = rest[n:]
		}
	}
	if len(rest) < 3 || rest[0] != lzma2 {
		return 0
	}
	bits := rest[2] & 0x3f
	return int64(2|bits&1) << (bits/2 + 11)
}

// hold reads a stream into memory and calls use with what came before any error.
// The memory lies outside Go's heap, so it is given back at once, and does not
// let as much garbage again pile up before the next collection.
func hold(stream io.Reader, use func(*io.SectionReader)) error {
	memory, err := syscall.Mmap(-1, 0, MaxBuffered+1, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return fmt.Errorf("cannot hold it in memory, so unpack it first: %w", err)
	}
	defer func() { _ = syscall.Munmap(memory) }()
	size := 0
	for err == nil {
		var n int
		n, err = stream.Read(memory[size:])
		if size += n; size > MaxBuffered {
			return fmt.Errorf("it needs random access and is larger than %d MiB: unpack it first", MaxBuffered>>20)
		}
	}
	if use(io.NewSectionReader(bytes.NewReader(memory), 0, int64(size))); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
