package bundle

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestCapturesAreCopiedAndADamagedOneIsNamed(t *testing.T) {
	earlier := sample()
	earlier.Firewall = func() (string, error) { return "table inet lab, chain in, handle 2: dport 6443 drop\n", nil }
	packed, dir := pack(t, earlier), t.TempDir()
	whole, cut := filepath.Join(dir, "night.tar.gz"), filepath.Join(dir, "cut.tar.gz")
	check(t, errors.Join(os.WriteFile(whole, packed, 0o600), os.WriteFile(cut, packed[:len(packed)/2], 0o600)))

	contents := sample()
	contents.Captures = func() ([]string, error) { return []string{cut, whole, "testdata/version-1.tar.gz"}, nil }
	contents.Firewall = func() (string, error) { return "", errors.New("no permission") }
	found := members(t, pack(t, contents))
	expectIn(t, found, "evidence/night/firewall.txt", "dport 6443 drop")
	expectIn(t, found, "evidence/version-1/bundle.json", "bundle_version")
	expectIn(t, found, "omitted.txt", "cut.tar.gz: it is damaged", "the firewall's rules: no permission")
}
