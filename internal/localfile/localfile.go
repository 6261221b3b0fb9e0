// Package localfile reads a file by the name that this process knows it by. It
// reads only regular files, so it never blocks on a FIFO or opens a device.
package localfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Reasons for which a file is not read.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("file is too large")
)

// Open opens a regular file for reading.
func Open(path string) (*os.File, error) {
	if err := requireRegular(os.Stat(path)); err != nil {
		return nil, readError(path, err)
	}
	// The file may have been swapped since the check, so check again.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, readError(path, err)
	}
	if err := requireRegular(file.Stat()); err != nil {
		_ = file.Close() // Nothing was written.
		return nil, readError(path, err)
	}
	return file, nil
}

// Read reads a regular file of at most limit bytes. Its errors name the absolute path.
func Read(path string, limit int64) ([]byte, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := readError(path, fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit))
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, tooLarge
	}
	return content, err
}

func requireRegular(info fs.FileInfo, err error) error {
	if err == nil && !info.Mode().IsRegular() {
		return ErrNotRegular
	}
	return err
}

// readError words every failure alike, whichever system call it came from.
func readError(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &fs.PathError{Op: "read", Path: path, Err: err}
}
