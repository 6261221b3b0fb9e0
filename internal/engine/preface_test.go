package engine

import (
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func TestAKillNamesItsOwnContainerAndLimit(t *testing.T) {
	id := strings.Repeat("3c7a", 16)
	for name, c := range map[string]struct {
		isKnown  bool
		killedAt int
		want     string
	}{
		"a known container": {true, 10, "Killed; it ran in shop/cart-0/java; the limit is 64 KiB"},
		"an unknown one":    {false, 10, "Killed; it ran in the container 3c7a3c7a3c7a of the pod with the UID 0b-9e; the limit is 64 KiB"},
		"a later kill":      {true, 60, "Killed"},
	} {
		s := saved(t)
		if c.isKnown {
			s.Observe(model.Identity{Stamp: s.stamp(1), Container: model.Container{ID: id, Namespace: "shop", Pod: "cart-0", Name: "java"}})
		}
		s.log(model.Symptom{Problem: "KernelOOMKill", Weight: model.Preface, Summary: "the limit is 64 KiB"}, 10)
		s.log(model.Symptom{Problem: "KernelOOMKill", Weight: model.Preface, Container: model.Container{ID: id, UID: "0b_9e"}}, 10)
		s.log(model.Symptom{Problem: "KernelOOMKill", Weight: model.Proof, Summary: "Killed"}, c.killedAt)
		if got := summaries(s.Report(at(61))); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
