package rules

import (
	"os"
	"slices"
)

// LoadWith is Load with one more pack, which it also returns. The pack may be one
// of the files that paths names, or a settings file if paths names none.
func LoadWith(paths Paths, pack string, sources []string) (*Settings, *Pack, error) {
	added, err := readFile(pack)
	if err != nil {
		return nil, nil, err
	}
	s := Read(paths)
	isAdded := func(f file) bool { return sameFile(f.Name, pack) }
	switch i := slices.IndexFunc(s.packs, isAdded); {
	case i >= 0:
		s.packs[i] = added
	case paths.Settings == "" || isAdded(s.settings):
		s.settings = added
	default:
		s.packs = append(s.packs, added)
	}
	settings, err := s.Settings(sources)
	if err != nil {
		return nil, nil, err
	}
	return settings, &settings.Packs[slices.IndexFunc(settings.Packs, func(p Pack) bool { return p.Name() == pack })], nil
}

func sameFile(a, b string) bool {
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}

// HasSettings reports whether the file has keys that only the settings file may have.
func (p *Pack) HasSettings() bool {
	keys := p.doc.root.Content
	for i := 0; i < len(keys); i += 2 {
		if !slices.Contains([]string{"version", "components", "problems", "signatures", "checks"}, keys[i].Value) {
			return true
		}
	}
	return false
}

// CheckPack returns the error that an agent would give for a pack with this content.
func CheckPack(name string, content []byte) error {
	_, err := Snapshot{packs: []file{{name, content}}}.Settings(nil)
	return err
}
