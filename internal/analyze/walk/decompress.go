package walk

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// packedBuffer is how much a decoder that works byte by byte reads at a time.
const packedBuffer = 32 << 10

// BlockCutError ends a truncated stream whose format decodes only whole blocks.
// It matches io.ErrUnexpectedEOF.
type BlockCutError struct {
	Format string
	// BlockSize is the usual size of a block, unpacked.
	BlockSize string
}

func (e *BlockCutError) Error() string {
	return fmt.Sprintf("%s cannot unpack the block that was cut, so about %s before the cut may be lost too", e.Format, e.BlockSize)
}

func (*BlockCutError) Unwrap() error { return io.ErrUnexpectedEOF }

// explainingReader puts a decoder's errors in the terms of this package.
type explainingReader struct {
	decoder io.Reader
	explain func(error) error
}

func (r explainingReader) Read(p []byte) (int, error) {
	n, err := r.decoder.Read(p)
	if err != nil {
		err = r.explain(err)
	}
	return n, err
}

func inWholeBlocks(decoder io.Reader, cut *BlockCutError) io.Reader {
	return explainingReader{decoder, func(err error) error {
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return cut
		}
		return err
	}}
}

func (u *unpacker) decompressed(file File, plain io.Reader, nesting int) error {
	file.Content, file.random = &expandingReader{plain, u}, nil
	u.open(file, nesting)
	return nil
}

func (u *unpacker) gunzip(file File, nesting int) error {
	plain, err := gzip.NewReader(bufio.NewReaderSize(file.Content, packedBuffer))
	if err != nil {
		return err
	}
	return u.decompressed(file, plain, nesting)
}

func (u *unpacker) bunzip2(file File, nesting int) error {
	plain := bzip2.NewReader(bufio.NewReaderSize(file.Content, packedBuffer))
	return u.decompressed(file, inWholeBlocks(plain, &BlockCutError{Format: "bzip2", BlockSize: "900 kB"}), nesting)
}

func (u *unpacker) unzstd(file File, nesting int) error {
	plain, err := zstd.NewReader(file.Content, zstd.WithDecoderConcurrency(1),
		zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(MaxWindow))
	if err != nil {
		return err
	}
	defer plain.Close()
	return u.decompressed(file, inWholeBlocks(plain, &BlockCutError{Format: "zstd", BlockSize: "128 KiB"}), nesting)
}

// unxz does not use ulikunitz/xz, which keeps back up to 2 MiB that it has
// decoded when the stream is cut, and takes some cuts for the end.
func (u *unpacker) unxz(file File, nesting int) error {
	plain, err := xz.NewReader(bufio.NewReaderSize(file.Content, packedBuffer), MaxWindow)
	if err != nil {
		return explainXZ(err)
	}
	return u.decompressed(file, explainingReader{plain, explainXZ}, nesting)
}

func explainXZ(err error) error {
	switch {
	case errors.Is(err, xz.ErrBuf):
		return io.ErrUnexpectedEOF
	case errors.Is(err, xz.ErrMemlimit):
		return fmt.Errorf("its compression window is larger than %d MiB", MaxWindow>>20)
	}
	return err
}
