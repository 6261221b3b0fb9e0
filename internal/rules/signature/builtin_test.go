package signature

import (
	"io/fs"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/internal/rules/packs"
)

// declarations is a pack. The loader imports this package, so its tests cannot use that.
type declarations struct {
	Components []catalog.Component
	Problems   []catalog.Problem
	Signatures []Signature
}

func builtin() (all declarations) {
	for _, name := range must(fs.Glob(packs.Files, "*.yaml")) {
		var pack declarations
		must(0, yaml.Unmarshal(must(packs.Files.ReadFile(name)), &pack))
		all.Components, all.Problems = append(all.Components, pack.Components...), append(all.Problems, pack.Problems...)
		all.Signatures = append(all.Signatures, pack.Signatures...)
	}
	return all
}

func builtinSignatures() []Signature { return builtin().Signatures }

var builtinCatalog = sync.OnceValue(func() *catalog.Catalog {
	all := builtin()
	return must(catalog.New(all.Components, all.Problems))
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
