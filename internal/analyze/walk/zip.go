package walk

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
)

func (u *unpacker) unzip(file File, nesting int) error {
	var zipErr error
	readErr := file.WithRandomAccess(u.visitor, func(random *io.SectionReader) { zipErr = u.readZip(file, random, nesting) })
	return cmp.Or(zipErr, readErr)
}

func (u *unpacker) readZip(file File, random *io.SectionReader, nesting int) error {
	if file.random != nil {
		random = io.NewSectionReader(&sourceReaderAt{random, u}, 0, random.Size())
	}
	archive, err := zip.NewReader(random, random.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		if err := u.salvageZip(file, bufio.NewReader(random), nesting); err != nil {
			return err
		}
		return io.ErrUnexpectedEOF
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor(zstd.WithDecoderMaxWindow(MaxWindow)))
	for _, zipped := range archive.File {
		if err := u.countMember(); err != nil {
			return err
		}
		u.openZipped(member(file, zipped.Name, zipped.Modified), zipped, nesting)
	}
	return nil
}

func (u *unpacker) openZipped(entry File, zipped *zip.File, nesting int) {
	const encrypted = 1
	switch {
	case zipped.Mode().IsDir() || strings.HasSuffix(zipped.Name, `\`):
	case zipped.Mode()&fs.ModeSymlink != 0:
		// Any other mode has content: zip marks what it read from a pipe as a pipe.
		u.visitor.Skip(entry.link(zippedTarget(zipped)))
	case zipped.Flags&encrypted != 0:
		u.visitor.Skip(entry.unopened("encrypted"))
	default:
		content, err := zipped.Open()
		if err != nil {
			u.visitor.Skip(entry.unopened(err.Error()))
			return
		}
		defer content.Close()
		entry.Content = &expandingReader{content, u}
		u.open(entry, nesting)
	}
}

// zippedTarget is where a link leads, or empty if that cannot be read.
func zippedTarget(link *zip.File) string {
	const longestPath = 4096
	content, err := link.Open()
	if err != nil {
		return ""
	}
	defer content.Close()
	target, _ := io.ReadAll(io.LimitReader(content, longestPath))
	return string(target)
}

// zipHeader is the local header that precedes each member of a zip archive.
type zipHeader struct {
	Magic                   [4]byte
	Version, Flags, Method  uint16
	Time, Date              uint16
	CRC, PackedSize, Size   uint32
	NameLength, ExtraLength uint16
}

// salvageZip reads a zip archive from the front. The directory that a zip
// reader starts from is at the end, so it is the first thing that a broken
// download loses.
func (u *unpacker) salvageZip(file File, archive *bufio.Reader, nesting int) error {
	for seekZipHeader(archive) {
		if err := u.countMember(); err != nil {
			return err
		}
		var header zipHeader
		if err := binary.Read(archive, binary.LittleEndian, &header); err != nil {
			return err
		}
		names := make([]byte, int(header.NameLength)+int(header.ExtraLength))
		if _, err := io.ReadFull(archive, names); err != nil {
			return err
		}
		name := string(names[:header.NameLength])
		content := io.LimitReader(archive, int64(header.PackedSize))
		if header.Method == zip.Deflate {
			content = flate.NewReader(archive)
		}
		entry := member(file, name, file.Modified)
		entry.Content = &expandingReader{content, u}
		if !strings.HasSuffix(name, "/") {
			u.open(entry, nesting)
		}
		if _, err := io.Copy(io.Discard, entry.Content); err != nil {
			return err
		}
	}
	return nil
}

func seekZipHeader(archive *bufio.Reader) bool {
	const magic = "PK\x03\x04"
	for {
		next, err := archive.Peek(len(magic))
		if err != nil || string(next) == magic {
			return err == nil
		}
		_, _ = archive.Discard(1)
	}
}
