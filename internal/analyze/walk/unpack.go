package walk

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync/atomic"
	"time"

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
	switch {
	case unpack == nil:
		u.visitor.File(&file)
	case nesting == MaxNesting:
		u.visitor.Skip(file.Path, fmt.Sprintf("packed in more than %d layers", MaxNesting))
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

func (u *unpacker) untar(file File, nesting int) error {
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
		case tar.TypeReg, tar.TypeGNUSparse:
			// The holes of a sparse member expand as compression does.
			entry.Content = &expandingReader{archive, u}
			u.open(entry, nesting)
		case tar.TypeSymlink, tar.TypeLink:
			u.visitor.Skip(entry.Path, linkReason)
		default:
			u.visitor.Skip(entry.Path, "not a regular file")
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
