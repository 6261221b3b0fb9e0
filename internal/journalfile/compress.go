package journalfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/pierrec/lz4/v4"
)

// The flags of a compressed data object.
const (
	compressedXZ = 1 << iota
	compressedLZ4
	compressedZstd
)

const maxPayload = len(messagePrefix) + MaxMessage

// expander decompresses payloads into one buffer of at most maxPayload bytes.
type expander struct {
	buffer []byte
	zstd   *zstd.Decoder
}

func (x *expander) expand(compression byte, packed []byte) ([]byte, error) {
	err := errors.New("unknown method")
	switch compression {
	case compressedXZ:
		err = x.expandXZ(packed)
	case compressedLZ4:
		err = x.expandLZ4(packed)
	case compressedZstd:
		err = x.expandZstd(packed)
	}
	switch {
	case err == nil:
		return x.buffer, nil
	case errors.Is(err, ErrTooLarge):
		return nil, err
	}
	// The cause stays out of the chain, where its io.EOF would pass for the file's.
	return nil, fmt.Errorf("%w: decompressing: %s", errDamaged, err.Error())
}

func (x *expander) expandXZ(packed []byte) error {
	// The largest dictionary that any version of journald has used.
	const maxDictionary = 8 << 20
	reader, err := xz.NewReader(bytes.NewReader(packed), maxDictionary)
	if err != nil {
		return err
	}
	reader.Multistream(false)
	out := bytes.NewBuffer(x.buffer[:0])
	_, err = out.ReadFrom(io.LimitReader(reader, int64(maxPayload)+1))
	if x.buffer = out.Bytes(); len(x.buffer) > maxPayload {
		return ErrTooLarge
	}
	return err
}

// expandLZ4 reads journald's own framing: the expanded size, then one block.
func (x *expander) expandLZ4(packed []byte) error {
	const sizeBytes = 8
	if len(packed) <= sizeBytes {
		return io.ErrUnexpectedEOF
	}
	size := le.Uint64(packed)
	if size > uint64(maxPayload) {
		return ErrTooLarge
	}
	x.buffer = slices.Grow(x.buffer[:0], int(size))[:size]
	n, err := lz4.UncompressBlock(packed[sizeBytes:], x.buffer)
	if err == nil && n != len(x.buffer) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (x *expander) expandZstd(packed []byte) error {
	if x.zstd == nil {
		decoder, err := zstd.NewReader(nil,
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxMemory(uint64(maxPayload)))
		if err != nil {
			return err
		}
		x.zstd = decoder
	}
	expanded, err := x.zstd.DecodeAll(packed, x.buffer[:0])
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return ErrTooLarge
	}
	if err == nil {
		x.buffer = expanded
	}
	return err
}
