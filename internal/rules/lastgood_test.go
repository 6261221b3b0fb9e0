package rules

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var lastGoodOf = Paths{Settings: "/etc/nodediag/nodediag.yaml"}

func lastGoodFixture(t testing.TB) []byte {
	t.Helper()
	stored, err := os.ReadFile("testdata/last-good-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func stateWith(t *testing.T, stored []byte) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, lastGoodName), stored, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLastGoodVersion1OpensForItsOwnFileOnly(t *testing.T) {
	dir := stateWith(t, lastGoodFixture(t))
	saved, err := ReadLastGood(dir, lastGoodOf)
	if err != nil {
		t.Fatal(err)
	}
	if settings, err := saved.Settings(nil); err != nil || !slices.Equal(settings.Units, []string{"multipathd.service"}) {
		t.Errorf("got %+v, %v", settings, err)
	}
	if _, err := ReadLastGood(dir, Paths{Settings: "/etc/other.yaml"}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("for another file: %v", err)
	}
}

func TestLastGoodKeepsEveryByteForItsOwnerOnly(t *testing.T) {
	dir, paths, content := t.TempDir(), Paths{"/etc/a.yaml", "/etc/packs"}, bytes.Repeat([]byte{0xff}, maxBytes)
	read := Snapshot{paths: paths, settings: file{paths.Settings, content}, packs: []file{{"/etc/packs/b.yaml", content}}}
	if err := read.SaveLastGood(dir); err != nil {
		t.Fatal(err)
	}
	if saved, err := ReadLastGood(dir, paths); err != nil || !bytes.Equal(saved.settings.Content, content) || !slices.EqualFunc(saved.packs, read.packs, file.equal) {
		t.Errorf("got %d bytes and %d packs, %v", len(saved.settings.Content), len(saved.packs), err)
	}
	if info, err := os.Stat(filepath.Join(dir, lastGoodName)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestADamagedOrNewerLastGoodIsNamed(t *testing.T) {
	stored := lastGoodFixture(t)
	for want, content := range map[string][]byte{
		"damaged":          stored[:len(stored)/2],
		"checksum":         bytes.Replace(stored, []byte(`"content":"d`), []byte(`"content":"e`), 1),
		"format version 2": bytes.Replace(stored, []byte(`"version":1`), []byte(`"version":2`), 1),
	} {
		if _, err := ReadLastGood(stateWith(t, content), lastGoodOf); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzLastGood(f *testing.F) {
	f.Add(lastGoodFixture(f))
	f.Fuzz(func(t *testing.T, stored []byte) {
		if saved, err := decodeLastGood(stored); err == nil && saved.Version != lastGoodVersion {
			t.Errorf("accepted version %d", saved.Version)
		}
	})
}
