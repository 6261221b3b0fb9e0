package statefile

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/renameio/v2"
)

func TestWriteIsPrivateAndClearsUpAfterACrash(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := filepath.Join(t.TempDir(), "state")
	path := filepath.Join(dir, "history.json")
	must(Write(path, []byte("old")))
	must(os.Chmod(path, 0o644))
	must(os.WriteFile(filepath.Join(dir, ".history.json.swp"), nil, 0o600))
	unfinished, err := renameio.TempFile(dir, path)
	must(err)
	defer unfinished.Close()

	must(Write(path, []byte("new")))

	if content, _ := os.ReadFile(path); string(content) != "new" {
		t.Errorf("the file holds %q", content)
	}
	for name, want := range map[string]os.FileMode{dir: 0o700, path: 0o600} {
		info, err := os.Stat(name)
		must(err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %o, want %o", name, got, want)
		}
	}
	if left, _ := filepath.Glob(dir + "/*"); !slices.Equal(left, []string{dir + "/.history.json.swp", path}) {
		t.Errorf("the directory holds %q", left)
	}
}
