// Package hostfs reads the host's files from wherever they are mounted, and
// keeps the host's names for them.
package hostfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/nodediag/nodediag/internal/localfile"
)

// IsMissing reports whether err says that a path leads to nothing, which is also
// so when a file stands in the place of one of its directories.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Root is the directory at which the host's / is mounted.
type Root string

// Resolve turns a host path into one that this process can open. It follows
// symbolic links as the host would: an absolute target starts again at r.
func (r Root) Resolve(hostPath string) (string, error) {
	if r == "/" || r == "" {
		return filepath.Join("/", hostPath), nil
	}
	path, err := securejoin.SecureJoin(filepath.Clean(string(r)), hostPath)
	return path, hostError(hostPath, err)
}

// Stat describes the file at hostPath, following links.
func (r Root) Stat(hostPath string) (fs.FileInfo, error) {
	path, err := r.Resolve(hostPath)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	return info, hostError(hostPath, err)
}

// Readlink returns the host path that the link at hostPath names, which need not exist.
func (r Root) Readlink(hostPath string) (string, error) {
	dir, err := r.Resolve(filepath.Dir(hostPath))
	if err != nil {
		return "", err
	}
	target, err := os.Readlink(filepath.Join(dir, filepath.Base(hostPath)))
	if err != nil {
		return "", hostError(hostPath, err)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(hostPath), target)
	}
	return filepath.Clean(target), nil
}

// ReadDir lists the directory at hostPath, sorted by name.
func (r Root) ReadDir(hostPath string) ([]fs.DirEntry, error) {
	path, err := r.Resolve(hostPath)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	return entries, hostError(hostPath, err)
}

// Open opens a regular file for reading. It never blocks on a FIFO, and does
// not open a device.
func (r Root) Open(hostPath string) (*os.File, error) {
	path, err := r.Resolve(hostPath)
	if err != nil {
		return nil, err
	}
	file, err := localfile.Open(path)
	return file, hostError(hostPath, err)
}

// ReadFile reads a regular file of at most limit bytes.
func (r Root) ReadFile(hostPath string, limit int64) ([]byte, error) {
	path, err := r.Resolve(hostPath)
	if err != nil {
		return nil, err
	}
	content, err := localfile.Read(path, limit)
	return content, hostError(hostPath, err)
}

// hostError names the file as the host does, not by its place in our mount.
func hostError(hostPath string, err error) error {
	if err == nil {
		return nil
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &fs.PathError{Op: "read", Path: hostPath, Err: err}
}
