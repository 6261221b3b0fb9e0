package walk

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/nodediag/nodediag/internal/analyze/plaintext"
)

// sniffSize reaches past the magic bytes of a tar header.
const sniffSize = 512

// unpacker opens the layers of one source.
type unpacker struct {
	visitor  Visitor
	done     <-chan struct{}
	progress *atomic.Int64
	// packed counts the bytes taken from the source, and expanded those that
	// its layers gave.
	packed, expanded int64
	members          int
}

func (u *unpacker) open(file File, nesting int) {
	var head []byte
	head, file.Content = plaintext.Peek(file.Content, sniffSize)
	unpack := u.unpackerFor(head)
	switch format := unsupportedFormat(head); {
	case format != "":
		u.visitor.Skip(file.unopened("packed with " + format + ", which is not read: unpack it first"))
	case unpack == nil:
		u.visitor.File(&file)
	case nesting == MaxNesting:
		u.visitor.Skip(file.unopened(fmt.Sprintf("packed in more than %d layers", MaxNesting)))
	default:
		if err := unpack(file, nesting+1); err != nil {
			u.visitor.Damaged(file.Path, err)
		}
	}
}

func (u *unpacker) unpackerFor(head []byte) func(File, int) error {
	at := func(offset int, magic string) bool {
		return len(head) >= offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	switch {
	case at(0, "\x1f\x8b"):
		return u.gunzip
	case at(0, "\x28\xb5\x2f\xfd"), at(1, "\x2a\x4d\x18") && head[0]&0xf0 == 0x50:
		return u.unzstd
	case at(0, "\xfd7zXZ\x00"):
		return u.unxz
	case at(0, "BZh") && at(4, "1AY&SY"):
		return u.bunzip2
	case at(0, "PK\x03\x04"):
		return u.unzip
	case at(257, "ustar\x00"), at(257, "ustar  \x00"):
		return u.untar
	}
	return nil
}

// unsupportedFormat names the packing or encryption that a file begins with, if it
// is one that cannot be opened here.
func unsupportedFormat(head []byte) string {
	for _, known := range [...]struct{ magic, name string }{
		{"7z\xbc\xaf\x27\x1c", "7-Zip"}, {"Rar!\x1a\x07", "RAR"}, {"\x04\x22\x4d\x18", "lz4"}, {"\x02\x21\x4c\x18", "lz4"},
		{"\x5d\x00\x00", "lzma"}, {"LZIP\x01", "lzip"}, {"\x89LZO", "lzop"}, {"\x1f\x9d", "compress"}, {"\xff\x06\x00\x00sNaPpY", "Snappy"},
		{"07070100", "cpio"}, {"07070200", "cpio"}, {"070707", "cpio"}, {"\xc7\x71", "cpio"}, {"hsqs", "SquashFS"}, {"MSCF\x00", "cabinet"},
		{"PK\x07\x08PK", "zip in several parts"}, {"H4sI", "gzip and base64"},
		{"-----BEGIN PGP MESSAGE", "PGP"}, {"\x8c\x0d\x04", "PGP"}, {"age-encryption.org/", "age"}, {"Salted__", "OpenSSL"},
	} {
		if bytes.HasPrefix(head, []byte(known.magic)) {
			return known.name
		}
	}
	return ""
}

// untar also reads the archives that follow the first, as after cat a.tar b.tar.
func (u *unpacker) untar(file File, nesting int) error {
	rest := bufio.NewReader(file.Content)
	for file.Content = rest; ; {
		if err := u.untarOne(file, nesting); err != nil {
			return err
		}
		if more, err := skipPadding(rest); !more {
			return err
		}
	}
}

// skipPadding reads the zeros after an archive's end, and reports whether anything
// follows. Every member is whole by now, so only a wrong checksum or a limit is an error.
func skipPadding(stream *bufio.Reader) (more bool, err error) {
	for {
		next, err := stream.ReadByte()
		switch {
		case errors.Is(err, gzip.ErrChecksum), errors.Is(err, zstd.ErrCRCMismatch), errors.Is(err, ErrExpansion):
			return false, err
		case err != nil:
			return false, nil
		case next != 0:
			return true, stream.UnreadByte()
		}
	}
}

func (u *unpacker) untarOne(file File, nesting int) error {
	// A whole archive ends with a marker, before its stream does. tar.Reader also
	// accepts one that was cut between two members.
	archive := tar.NewReader(explainingReader{file.Content, cutShort})
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if err := u.countMember(); err != nil {
			return err
		}
		entry := member(file, header.Name, header.ModTime)
		switch header.Typeflag {
		case tar.TypeDir, tar.TypeXGlobalHeader:
		case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
			// The holes of a sparse member expand as compression does.
			entry.Content = &expandingReader{archive, u}
			u.open(entry, nesting)
		case tar.TypeSymlink:
			u.visitor.Skip(entry.link(header.Linkname))
		case tar.TypeLink:
			// A hard link names its target from the top of the archive.
			u.visitor.Skip(entry.link(strings.Repeat("../", max(entry.Depth-file.Depth-1, 0)) + path.Clean("/" + header.Linkname)[1:]))
		default:
			special := entry.unopened(specialReason)
			special.Special = slices.Contains([]byte{tar.TypeChar, tar.TypeBlock, tar.TypeFifo}, header.Typeflag)
			u.visitor.Skip(special)
		}
	}
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// member describes a file in an archive. Its name is only ever shown.
func member(archive File, name string, modified time.Time) File {
	// Windows PowerShell writes zip archives with backslashes.
	name = path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))
	return File{
		Path:     archive.Path + name,
		Place:    archive.Place + name,
		Depth:    archive.Depth + strings.Count(name, "/"),
		Modified: modified,
	}
}
