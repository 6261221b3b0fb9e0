package journalfile

import (
	"errors"
	"fmt"
	"io"
)

// The types of object that the reader looks into.
const (
	objectData       = 1
	objectEntry      = 3
	objectEntryArray = 6
	// Types up to here are stepped over. That leaves room for new ones.
	maxObjectType = 15
)

const (
	alignment        = 8
	objectHeaderSize = 16
	entryHeaderSize  = 64
	// maxEntrySize leaves room for four times the fields that journald accepts.
	maxEntrySize = 64 << 10
	// windowSize is small enough to stay in the processor's cache, and
	// windowBehind keeps an entry's new fields, which precede it, in view.
	windowSize   = 128 << 10
	windowBehind = 4 << 10
)

// errDamaged marks bytes that are not what the format requires there.
var errDamaged = fmt.Errorf("%w: an object is damaged or missing", ErrCorrupt)

// Reader reads one file's entries in order, by walking its objects from front
// to back. It steps over damage, and can follow a file that is being written.
// It belongs to one goroutine.
type Reader struct {
	file    io.ReaderAt
	header  Header
	raw     [minHeaderSize]byte
	buffers *Buffers

	// window holds the file's bytes from windowStart.
	window      []byte
	windowStart uint64

	// next is the offset of the next object or, while lost, of where to look for one.
	next uint64
	lost bool
	// previous is the offset of the last entry read, and seqnum its number.
	previous, seqnum uint64
	damaged          bool

	entry Entry
	data  dataReader
}

// NewReader reads the header of file. An error wraps ErrCorrupt or
// ErrUnsupported, unless it is file's own.
func NewReader(file io.ReaderAt) (*Reader, error) { return new(Buffers).NewReader(file) }

// NewReader is like the function, for a reader that uses b.
func (b *Buffers) NewReader(file io.ReaderAt) (*Reader, error) {
	header, err := ReadHeader(file)
	if err != nil {
		return nil, err
	}
	return &Reader{file: file, header: header, buffers: b, next: header.firstObject}, nil
}

// Header returns the header as of NewReader or the last Refresh.
func (r *Reader) Header() Header { return r.header }

// Damaged reports whether any part of the file was skipped, or found missing.
func (r *Reader) Damaged() bool { return r.damaged }

// Refresh reads the header again, so that Next goes on to what was written since.
func (r *Reader) Refresh() error {
	header, err := readHeader(r.file, r.raw[:])
	if err != nil {
		return err
	}
	if header.FileID != r.header.FileID {
		return fmt.Errorf("%w: it was overwritten", ErrCorrupt)
	}
	r.header, r.window = header, r.window[:0]
	return nil
}

// Next returns the next entry, valid until the following call, or io.EOF. Any
// other error is the file's own.
func (r *Reader) Next() (*Entry, error) {
	for r.next <= r.header.lastObject {
		offset := r.next
		isEntry, size, err := r.object(offset)
		if err == nil && isEntry {
			err = r.readEntry(offset, size)
			if offset == r.header.lastObject && r.unfinished(err) {
				break
			}
		}
		switch {
		case err == nil && isEntry:
			r.entry.AfterDamage = r.lost
			r.next, r.previous, r.seqnum, r.lost = offset+aligned(size), offset, r.entry.Seqnum, false
			return &r.entry, nil
		case err == nil && !r.lost:
			r.next += aligned(size)
		case err == nil || errors.Is(err, errDamaged):
			// Sizes are no guide until the next sound entry, so try every offset.
			r.lose(offset + alignment)
		case errors.Is(err, io.EOF):
			// The file was cut short. If it grows again, it does so at its old end.
			r.lose(max(aligned(r.header.lastObject), offset+alignment))
		default:
			return nil, err
		}
	}
	return nil, io.EOF
}

// unfinished reports whether the entry just read, with that result, may still be
// under the writer's hands: journald announces an object before it fills it in.
func (r *Reader) unfinished(result error) bool {
	if result != nil {
		return errors.Is(result, errDamaged)
	}
	e, tail := &r.entry, &r.header.Tail
	return e.Hash == 0 || e.Realtime != tail.Realtime && (e.Monotonic == 0 || e.Boot != tail.Boot)
}

func (r *Reader) lose(resumeAt uint64) {
	r.next, r.lost, r.damaged = resumeAt, true, true
}

// object reads the header of the object at offset.
func (r *Reader) object(offset uint64) (isEntry bool, size uint64, err error) {
	raw, err := r.view(offset, objectHeaderSize)
	if err != nil {
		return false, 0, err
	}
	size = le.Uint64(raw[8:])
	overshoots := offset < r.header.lastObject && size > r.header.lastObject-offset
	if raw[0] == 0 || raw[0] > maxObjectType || size < objectHeaderSize || size > maxFileSize || overshoots {
		return false, 0, errDamaged
	}
	return raw[0] == objectEntry, size, nil
}

func (r *Reader) readEntry(offset, size uint64) error {
	itemSize := uint64(16)
	if r.header.compact {
		itemSize = 4
	}
	if size <= entryHeaderSize || size > maxEntrySize || (size-entryHeaderSize)%itemSize != 0 {
		return errDamaged
	}
	raw, err := r.view(offset, size)
	if err != nil {
		return err
	}
	e := &r.entry
	e.Stamp, e.message, e.pending = parseStamp(raw), nil, r
	if e.Seqnum <= r.seqnum || e.Seqnum > r.header.Tail.Seqnum || e.Realtime == 0 {
		return errDamaged
	}
	return r.readFields(offset, raw[entryHeaderSize:], int(itemSize))
}

func parseStamp(raw []byte) Stamp {
	return Stamp{
		Seqnum:    le.Uint64(raw[16:]),
		Realtime:  le.Uint64(raw[24:]),
		Monotonic: le.Uint64(raw[32:]),
		Boot:      ID(raw[40:56]),
		Hash:      le.Uint64(raw[56:]),
	}
}

// view returns size bytes at offset, moving the window there if need be. It
// returns io.EOF if the file ends before them.
func (r *Reader) view(offset, size uint64) ([]byte, error) {
	if raw := r.inWindow(offset); uint64(len(raw)) >= size {
		return raw[:size], nil
	}
	if r.data.cache == nil {
		r.buffers.equip(r)
	}
	const lastObjectGuess = 1 << 10
	start := max(offset-min(offset, windowBehind), r.previous)
	length := min(max(offset+size, r.header.lastObject+lastObjectGuess)-start, windowSize)
	if uint64(cap(r.window)) < length {
		// A quiet file never needs the whole window.
		r.window = make([]byte, min(2*length, windowSize))
	}
	n, err := r.file.ReadAt(r.window[:length], int64(start))
	r.window, r.windowStart = r.window[:n], start
	if raw := r.inWindow(offset); uint64(len(raw)) >= size {
		return raw[:size], nil
	}
	return nil, err
}

// inWindow returns what the window holds from offset on.
func (r *Reader) inWindow(offset uint64) []byte {
	// An offset before the window wraps around, and so fails the test too.
	if at := offset - r.windowStart; at < uint64(len(r.window)) {
		return r.window[at:]
	}
	return nil
}

// readFull fills buffer from offset, without moving the window.
func (r *Reader) readFull(buffer []byte, offset uint64) error {
	if offset > maxFileSize {
		return errDamaged
	}
	n, err := r.file.ReadAt(buffer, int64(offset))
	switch {
	case n == len(buffer):
		return nil
	case errors.Is(err, io.EOF):
		return errDamaged
	}
	return err
}

func aligned(size uint64) uint64 { return (size + alignment - 1) &^ (alignment - 1) }
