package render

import (
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func TestAFaultThatHasStoppedIsNotCalledStillBroken(t *testing.T) {
	for paused, want := range map[bool]string{false: "Still broken.", true: "It has stopped for now"} {
		r := &model.Report{Findings: []model.Finding{{ID: "a", Problem: "KubeletDown", Severity: model.Critical, Paused: paused}}}
		if got := outcome(r, Trees(r), Healthy, false); got.State != Broken || !strings.HasPrefix(got.Sentence, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}
