package journalfile

import (
	"errors"
	"sort"
)

const arrayHeaderSize = 24

// Skip moves a new reader past the entries at the front of the file for which
// old holds, by bisection, and returns the last of them. Where the file's index
// is damaged it stops early, so Next may still return some that are old.
func (r *Reader) Skip(old func(*Stamp) bool) (last Stamp, err error) {
	// The index is a chain of arrays that at least double in size.
	const maxArrays = 64
	itemSize := uint64(8)
	if r.header.compact {
		itemSize = 4
	}
	var raw [arrayHeaderSize]byte
	array, remaining := r.header.entryArray, r.header.Entries
	for arrays := 0; arrays < maxArrays && array != 0 && remaining > 0; arrays++ {
		if err = r.readFull(raw[:], array); err != nil {
			break
		}
		size := le.Uint64(raw[8:])
		if raw[0] != objectEntryArray || size < arrayHeaderSize || size > maxFileSize {
			break
		}
		count := min((size-arrayHeaderSize)/itemSize, remaining)
		skipped := sort.Search(int(count), func(i int) bool {
			offset, size, stamp, failure := r.indexed(array+arrayHeaderSize+uint64(i)*itemSize, itemSize)
			if failure != nil {
				err = failure
				return true
			}
			if !old(&stamp) {
				return true
			}
			r.next, r.previous, r.seqnum, last = offset+aligned(size), offset, stamp.Seqnum, stamp
			return false
		})
		if uint64(skipped) < count {
			break
		}
		array, remaining = le.Uint64(raw[16:]), remaining-count
	}
	if errors.Is(err, errDamaged) {
		err = nil
	}
	return last, err
}

// indexed reads the start of the entry that the index item at position names.
func (r *Reader) indexed(position, itemSize uint64) (offset, size uint64, stamp Stamp, err error) {
	var raw [entryHeaderSize]byte
	if err := r.readFull(raw[:itemSize], position); err != nil {
		return 0, 0, stamp, err
	}
	offset = le.Uint64(raw[:])
	if offset < r.next || offset > r.header.lastObject || offset%alignment != 0 {
		return 0, 0, stamp, errDamaged
	}
	if err := r.readFull(raw[:], offset); err != nil {
		return 0, 0, stamp, err
	}
	size, stamp = le.Uint64(raw[8:]), parseStamp(raw[:])
	if raw[0] != objectEntry || size <= entryHeaderSize || size > maxEntrySize ||
		stamp.Seqnum <= r.seqnum || stamp.Seqnum > r.header.Tail.Seqnum {
		return 0, 0, stamp, errDamaged
	}
	return offset, size, stamp, nil
}
