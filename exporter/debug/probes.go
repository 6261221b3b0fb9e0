package debug

import (
	"cmp"
	"slices"
	"sync"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// What is kept of probe results.
const (
	maxTargets         = 32
	recentEachTarget   = 60
	failuresEachTarget = 10
	maxDetailBytes     = 512
)

// RecordProbe keeps a probe's result. It is safe for concurrent use.
func (s *Server) RecordProbe(result model.ProbeResult) {
	// It is redacted when it is shown, and cut after that: half a secret may not be recognised.
	result.Detail = safetext.Truncate(result.Detail, 8*maxDetailBytes)
	result.Target = redact.Text(result.Target)
	result.Stages = copyOf(result.Stages)
	s.probes.record(result)
}

// probeHistory keeps each target's failures apart, so that neither its own
// successes nor another target's failures push them out.
type probeHistory struct {
	mu      sync.Mutex
	targets []*targetHistory
}

// targetHistory's lists run from old to new. A failure moves to olderFailures
// when it leaves recent.
type targetHistory struct {
	recent, olderFailures []model.ProbeResult
}

func (t *targetHistory) latest() model.ProbeResult { return t.recent[len(t.recent)-1] }

func (h *probeHistory) record(result model.ProbeResult) {
	h.mu.Lock()
	defer h.mu.Unlock()
	i, found := slices.BinarySearchFunc(h.targets, result, func(t *targetHistory, r model.ProbeResult) int {
		return cmp.Or(cmp.Compare(t.latest().Probe, r.Probe), cmp.Compare(t.latest().Target, r.Target))
	})
	if !found {
		h.targets = slices.Insert(h.targets, i, &targetHistory{})
	}
	t := h.targets[i]
	if len(t.recent) == recentEachTarget {
		if !t.recent[0].OK {
			t.olderFailures = last(append(t.olderFailures, t.recent[0]), failuresEachTarget)
		}
		t.recent = slices.Delete(t.recent, 0, 1)
	}
	t.recent = append(t.recent, result)
	if len(h.targets) > maxTargets {
		stalest := slices.MinFunc(h.targets, func(a, b *targetHistory) int { return a.latest().Time.Compare(b.latest().Time) })
		h.targets = slices.DeleteFunc(h.targets, func(t *targetHistory) bool { return t == stalest })
	}
}

func last(results []model.ProbeResult, n int) []model.ProbeResult {
	return results[max(len(results)-n, 0):]
}

// all returns every result, target by target and oldest first.
func (h *probeHistory) all() []model.ProbeResult {
	h.mu.Lock()
	defer h.mu.Unlock()
	var results []model.ProbeResult
	for _, t := range h.targets {
		results = append(append(results, t.olderFailures...), t.recent...)
	}
	return results
}

type probeSummary struct {
	Latest []model.ProbeResult `json:"latest"`
	// Failures has the newest first.
	Failures []model.ProbeResult `json:"failures"`
}

func (h *probeHistory) summary() probeSummary {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := probeSummary{Latest: []model.ProbeResult{}, Failures: []model.ProbeResult{}}
	for _, t := range h.targets {
		s.Latest = append(s.Latest, t.latest())
		failures := slices.DeleteFunc(slices.Concat(t.olderFailures, t.recent), func(r model.ProbeResult) bool { return r.OK })
		s.Failures = append(s.Failures, last(failures, failuresEachTarget)...)
	}
	slices.SortStableFunc(s.Failures, func(a, b model.ProbeResult) int { return b.Time.Compare(a.Time) })
	return s
}
