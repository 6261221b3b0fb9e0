package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestABundleGetsItsNameOnlyWhenWhole(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(path string) error
		fails     bool
		want      string
	}{
		"whole":       {func(string) error { return nil }, false, "bundle"},
		"interrupted": {func(string) error { return context.Canceled }, true, ""},
		"name taken":  {func(path string) error { return os.WriteFile(path, []byte("other"), 0o600) }, true, "other"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "b.tar.gz")
			err := writeWhole(path, func(w io.Writer) error {
				_, err := io.WriteString(w, "bundle")
				if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
					t.Error("a kill now would leave a part under the final name")
				}
				return errors.Join(err, c.meanwhile(path))
			})
			if got, _ := os.ReadFile(path); (err != nil) != c.fails || string(got) != c.want {
				t.Errorf("got %q, %v", got, err)
			}
			left, _ := os.ReadDir(filepath.Dir(path))
			for _, entry := range left {
				if info, err := entry.Info(); err != nil || entry.Name() != "b.tar.gz" || info.Mode() != 0o600 {
					t.Errorf("left %v, %v", info, err)
				}
			}
		})
	}
}
