package walk

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"
)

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
