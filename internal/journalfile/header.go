// Package journalfile reads systemd's binary journal files, and says what a
// journal entry, in any of its forms, means to diagnosis.
//
// It reads with ReadAt and maps nothing, so a file that is truncated or zeroed
// underneath costs entries, never a signal. The format is specified in
// docs/JOURNAL_FILE_FORMAT.md of systemd.
package journalfile

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
)

// Signature is how every journal file starts.
const Signature = "LPKSHHRH"

// Reasons for which a file or a message is not read.
var (
	ErrCorrupt     = errors.New("corrupt journal file")
	ErrUnsupported = errors.New("unsupported journal format")
	ErrTooLarge    = fmt.Errorf("journal message is over the limit of %d bytes", MaxMessage)
)

// The features that a reader must understand. Keyed hashes need no code: hashes
// serve look-ups by value, and this reader only goes from entry to entry.
const (
	featureXZ = 1 << iota
	featureLZ4
	featureKeyedHash
	featureZstd
	featureCompact

	knownFeatures = featureXZ | featureLZ4 | featureKeyedHash | featureZstd | featureCompact
)

const (
	// minHeaderSize covers the fields that every version of the format has.
	minHeaderSize = 208
	maxHeaderSize = 4096
	// maxFileSize keeps sums of offsets and sizes from overflowing.
	maxFileSize = 1 << 40
)

var le = binary.LittleEndian

// ID is one of systemd's 128-bit identifiers.
type ID [16]byte

// String gives the 32 hexadecimal digits that journalctl prints.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText is String for encoders.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads 32 hexadecimal digits.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return errors.New("an ID has 32 hexadecimal digits")
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// Header is what a file says about itself.
type Header struct {
	FileID ID
	// SeqnumID is shared by files whose sequence numbers continue each other.
	SeqnumID ID
	Entries  uint64
	// HeadSeqnum numbers the first entry.
	HeadSeqnum uint64
	// Tail describes the last entry, except for its Hash.
	Tail Stamp

	compact                             bool
	firstObject, lastObject, entryArray uint64
}

// ReadHeader reads the start of a journal file. With ErrUnsupported the header
// is still valid, though the entries cannot be read.
func ReadHeader(file io.ReaderAt) (Header, error) {
	return readHeader(file, make([]byte, minHeaderSize))
}

func readHeader(file io.ReaderAt, raw []byte) (Header, error) {
	if n, err := file.ReadAt(raw[:minHeaderSize], 0); n < minHeaderSize {
		if errors.Is(err, io.EOF) {
			return Header{}, fmt.Errorf("%w: it ends within the header", ErrCorrupt)
		}
		return Header{}, err
	}
	if string(raw[:len(Signature)]) != Signature {
		return Header{}, fmt.Errorf("%w: it does not start with %s", ErrCorrupt, Signature)
	}
	features := le.Uint32(raw[12:])
	header := Header{
		FileID:     ID(raw[24:40]),
		SeqnumID:   ID(raw[72:88]),
		Entries:    le.Uint64(raw[152:]),
		HeadSeqnum: le.Uint64(raw[168:]),
		Tail: Stamp{
			Boot:      ID(raw[56:72]),
			Seqnum:    le.Uint64(raw[160:]),
			Realtime:  le.Uint64(raw[192:]),
			Monotonic: le.Uint64(raw[200:]),
		},
		compact:     features&featureCompact != 0,
		firstObject: le.Uint64(raw[88:]),
		lastObject:  le.Uint64(raw[136:]),
		entryArray:  le.Uint64(raw[176:]),
	}
	if header.firstObject < minHeaderSize || header.firstObject > maxHeaderSize || header.firstObject%alignment != 0 ||
		header.lastObject > maxFileSize {
		return Header{}, fmt.Errorf("%w: the header's sizes are impossible", ErrCorrupt)
	}
	if unknown := features &^ knownFeatures; unknown != 0 {
		return header, fmt.Errorf("%w: unknown incompatible flags %#x", ErrUnsupported, unknown)
	}
	return header, nil
}
