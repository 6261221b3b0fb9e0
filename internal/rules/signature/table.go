package signature

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"

	"go.yaml.in/yaml/v3"
)

//go:embed table/*.yaml
var table embed.FS

// Builtin returns the built-in signatures. It decodes them at each call, so
// that their examples do not stay in memory.
func Builtin() []Signature {
	signatures, err := decodeTable(table)
	if err != nil {
		panic(err) // The table is part of the binary, and a test decodes it.
	}
	return signatures
}

func decodeTable(files fs.FS) ([]Signature, error) {
	paths, err := fs.Glob(files, "table/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []Signature
	for _, path := range paths {
		data, err := fs.ReadFile(files, path)
		if err != nil {
			return nil, err
		}
		decoder := yaml.NewDecoder(bytes.NewReader(data))
		decoder.KnownFields(true)
		var signatures []Signature
		if err := decoder.Decode(&signatures); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, signatures...)
	}
	return all, nil
}
