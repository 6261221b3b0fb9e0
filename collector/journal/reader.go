package journal

import (
	"fmt"
	"io"
	"os"

	"github.com/nodediag/nodediag/internal/journalfile"
)

// entryReader reads one journal file, as journalfile.Reader does.
type entryReader interface {
	io.Closer
	Header() journalfile.Header
	Refresh() error
	Skip(old func(*journalfile.Stamp) bool) (journalfile.Stamp, error)
	Next() (*journalfile.Entry, error)
}

// An opener makes a reader, which then owns the file.
type opener func(*os.File) (entryReader, error)

func (r Reader) opener() (opener, error) {
	switch r {
	case Native, "":
		return nativeOpener(), nil
	case Libsystemd:
		return libsystemdOpener()
	}
	return nil, fmt.Errorf("unknown journal reader %q: use %s or %s", string(r), Native, Libsystemd)
}

type nativeReader struct {
	*journalfile.Reader
	io.Closer
}

// nativeOpener makes readers that share their buffers.
func nativeOpener() opener {
	buffers := new(journalfile.Buffers)
	return func(file *os.File) (entryReader, error) {
		reader, err := buffers.NewReader(file)
		if err != nil {
			return nil, err
		}
		return nativeReader{reader, file}, nil
	}
}
