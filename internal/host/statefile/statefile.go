// Package statefile writes the agent's own files, and keeps those that it cannot read.
package statefile

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// Write replaces the file at path, so that a crash leaves either the old content
// or the new. Only its owner can read the file and any directory made for it.
func Write(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	removeUnfinished(path)
	file, err := renameio.TempFile(dir, path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // The write's error is the one to report.
	if _, err := file.Write(content); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// removeUnfinished deletes the temporary files that crashes left while writing
// path, which would otherwise pile up. renameio names them "."+name+number.
func removeUnfinished(path string) {
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir) // The write reports a directory that cannot be used.
	for _, entry := range entries {
		if number, ok := strings.CutPrefix(entry.Name(), "."+filepath.Base(path)); ok && number != "" && strings.Trim(number, "0123456789") == "" {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
