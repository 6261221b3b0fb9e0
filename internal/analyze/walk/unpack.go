package walk

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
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
	content := bufio.NewReaderSize(file.Content, sniffSize)
	file.Content = content
	head, err := content.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		// Peek has consumed the error, which the file's reader must still see.
		file.Content = io.MultiReader(bytes.NewReader(head), failingReader{err})
	}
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
		return func(file File, nesting int) error {
			return u.decompressed(file, bzip2.NewReader(file.Content), nesting)
		}
	case at(0, "PK\x03\x04"):
		return u.unzip
	case at(257, "ustar\x00"), at(257, "ustar  \x00"):
		return u.untar
	}
	return nil
}

func (u *unpacker) decompressed(file File, plain io.Reader, nesting int) error {
	file.Content, file.random = &expandingReader{plain, u}, nil
	u.open(file, nesting)
	return nil
}

func (u *unpacker) gunzip(file File, nesting int) error {
	plain, err := gzip.NewReader(file.Content)
	if err != nil {
		return err
	}
	return u.decompressed(file, plain, nesting)
}

func (u *unpacker) unzstd(file File, nesting int) error {
	plain, err := zstd.NewReader(file.Content, zstd.WithDecoderConcurrency(1),
		zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(MaxWindow))
	if err != nil {
		return err
	}
	defer plain.Close()
	return u.decompressed(file, plain, nesting)
}

func (u *unpacker) unxz(file File, nesting int) error {
	packed := bufio.NewReaderSize(file.Content, 1<<16)
	if head, _ := packed.Peek(sniffSize); xzWindow(head) > MaxWindow {
		return fmt.Errorf("its compression window is larger than %d MiB", MaxWindow>>20)
	}
	plain, err := xz.NewReader(packed)
	if err != nil {
		return err
	}
	return u.decompressed(file, plain, nesting)
}

func (u *unpacker) untar(file File, nesting int) error {
	archive := tar.NewReader(file.Content)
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
		u.visitor.Skip(entry.Path, linkReason)
	case zipped.Flags&encrypted != 0:
		u.visitor.Skip(entry.Path, "encrypted")
	default:
		content, err := zipped.Open()
		if err != nil {
			u.visitor.Skip(entry.Path, err.Error())
			return
		}
		defer content.Close()
		entry.Content = &expandingReader{content, u}
		u.open(entry, nesting)
	}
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
