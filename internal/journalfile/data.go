package journalfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

const (
	messagePrefix = "MESSAGE="
	// peekSize covers any field but the message, with its name.
	peekSize = maxName + 64
	// A compressed field over smallPacked bytes names no sender, so it is
	// expanded only in search of the message.
	smallPacked = 192

	cacheBits = 10
	cacheSize = 1 << cacheBits
)

// dataReader is a Reader's state for data objects. Each holds one NAME=value,
// and is shared by all the entries in the file that have that field.
type dataReader struct {
	// cache is a hash table by offset, emptied when it is half full.
	cache  *[cacheSize]cachedField
	cached int
	leads  leads
	// candidates are the current entry's objects that may hold its message.
	candidates []uint64
}

type cachedField struct {
	offset uint64
	field
}

// slot returns where offset is in the cache, or else where it would go.
func (d *dataReader) slot(offset uint64) *cachedField {
	const goldenRatio = 0x9e3779b97f4a7c15
	for i := offset * goldenRatio >> (64 - cacheBits); ; i++ {
		if slot := &d.cache[i%cacheSize]; slot.offset == offset || slot.offset == 0 {
			return slot
		}
	}
}

func (d *dataReader) remember(offset uint64, f field) {
	if d.cached++; d.cached > cacheSize/2 {
		clear(d.cache[:])
		d.cached = 1
	}
	*d.slot(offset) = cachedField{offset, f}
}

// readFields fills in the current entry from its list of data objects.
func (r *Reader) readFields(entryOffset uint64, items []byte, itemSize int) error {
	d, e := &r.data, &r.entry
	d.candidates = d.candidates[:0]
	lead := d.leads.of(items)
	e.Sender, e.Hostname = lead.sender, lead.hostname
	for at := len(lead.items); at+itemSize <= len(items); at += itemSize {
		offset := uint64(le.Uint32(items[at:]))
		if !r.header.compact {
			offset = le.Uint64(items[at:])
		}
		if offset < r.header.firstObject || offset >= entryOffset {
			return errDamaged
		}
		f, recurs, err := r.field(offset)
		switch {
		case err != nil:
			return err
		case f.kind == fieldMessage || f.kind == fieldPacked:
			d.candidates = append(d.candidates, offset)
			continue
		}
		e.apply(&f)
		if recurs && at == len(lead.items) {
			lead.items = append(lead.items, items[at:at+itemSize]...)
			if f.kind != fieldIgnored {
				lead.sender, lead.hostname = e.Sender, e.Hostname
			}
		}
	}
	return nil
}

// field reads a data object, and reports whether an earlier entry has it too.
func (r *Reader) field(offset uint64) (f field, recurs bool, err error) {
	// Most new objects, such as messages and timestamps, never recur.
	if offset > r.previous {
		f, err = r.readField(offset)
		return f, false, err
	}
	if slot := r.data.slot(offset); slot.offset != 0 {
		return slot.field, true, nil
	}
	if f, err = r.readField(offset); err == nil {
		r.data.remember(offset, f)
	}
	return f, true, err
}

func (r *Reader) readField(offset uint64) (field, error) {
	payload, size, compression, err := r.payload(offset, peekSize)
	if err != nil {
		return field{}, err
	}
	if compression != 0 {
		if size > smallPacked {
			return field{kind: fieldPacked}, nil
		}
		if payload, err = r.buffers.expander.expand(compression, payload); errors.Is(err, ErrTooLarge) {
			return field{kind: fieldPacked}, nil
		} else if err != nil {
			return field{}, err
		}
	}
	end := bytes.IndexByte(payload, '=')
	if end < 0 {
		return field{}, errDamaged
	}
	return r.buffers.names.parseField(payload[:end], payload[end+1:]), nil
}

// payload returns up to limit stored bytes of a data object, and its whole size.
func (r *Reader) payload(offset, limit uint64) (payload []byte, size uint64, compression byte, err error) {
	start := uint64(64)
	if r.header.compact {
		start = 72
	}
	raw := r.inWindow(offset)
	if uint64(len(raw)) < start {
		if raw, err = r.readStored(offset, start+peekSize); err != nil {
			return nil, 0, 0, err
		}
	}
	if uint64(len(raw)) < start || raw[0] != objectData || le.Uint64(raw[8:]) <= start {
		return nil, 0, 0, errDamaged
	}
	size, compression = le.Uint64(raw[8:])-start, raw[1]
	end := start + min(size, limit)
	if uint64(len(raw)) < end {
		if raw, err = r.readStored(offset, end); err != nil {
			return nil, 0, 0, err
		}
		if uint64(len(raw)) < end {
			return nil, 0, 0, errDamaged
		}
	}
	return raw[start:end], size, compression, nil
}

// readStored reads up to size bytes from outside the window.
func (r *Reader) readStored(offset, size uint64) ([]byte, error) {
	r.buffers.stored = slices.Grow(r.buffers.stored[:0], int(size))[:size]
	n, err := r.file.ReadAt(r.buffers.stored, int64(offset))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return r.buffers.stored[:n], nil
}

// fetchMessage returns the current entry's message, or nil if it has none.
func (r *Reader) fetchMessage() ([]byte, error) {
	var failure error
	for _, offset := range r.data.candidates {
		payload, size, compression, err := r.payload(offset, uint64(maxPayload))
		if err == nil && size > uint64(maxPayload) {
			err = ErrTooLarge
		}
		if err == nil && compression != 0 {
			payload, err = r.buffers.expander.expand(compression, payload)
		}
		if err != nil {
			// It may have been another field, such as a core dump.
			failure = err
		} else if message, ok := bytes.CutPrefix(payload, []byte(messagePrefix)); ok {
			return message, nil
		} else if r.data.cache != nil {
			// A long command line comes with each of its process's entries.
			r.data.remember(offset, field{})
		}
	}
	return nil, failure
}
