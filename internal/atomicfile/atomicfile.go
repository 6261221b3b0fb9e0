// Package atomicfile replaces a file so that a crash leaves either the old
// content or the new.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write replaces the file at path, readable by its owner only. The temporary
// name is fixed so that crashes leave no litter; a path has one writer.
func Write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temporary := path + ".new"
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(temporary) // frees the space; the write's error is the one to report
		return err
	}
	return os.Rename(temporary, path)
}
