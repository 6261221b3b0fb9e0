package agent

import (
	"slices"
	"testing"

	"github.com/nodediag/nodediag/internal/rules"
)

func TestSourcesAndTheCatalogueAgreeOnAreas(t *testing.T) {
	watched := map[string]bool{}
	for _, problem := range rules.Default().Catalog.Problems() {
		watched[problem.Area] = false
	}
	for name, areas := range sourceAreas() {
		for _, area := range areas {
			if _, known := watched[area]; !known {
				t.Errorf("%s names the area %q, which no problem has", name, area)
			}
			watched[area] = true
		}
	}
	for area, ok := range watched {
		if !ok && area != "Agent" {
			t.Errorf("no source names the area %q, so its condition could never be Unknown", area)
		}
	}
}

func TestEachSourceHasItsOwnName(t *testing.T) {
	names := slices.Sorted(slices.Values(SourceNames()))
	if len(slices.Compact(slices.Clone(names))) != len(names) {
		t.Errorf("a name is used twice: %v", names)
	}
}
