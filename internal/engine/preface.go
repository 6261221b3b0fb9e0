package engine

import (
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// preface is what the earlier lines of a report of several lines have said. The
// kernel names an OOM kill's limit, its container and its victim on three.
type preface struct {
	problem   model.ProblemName
	at        time.Time
	clause    string
	container model.Container
}

// joinPreface completes a symptom's summary, and reports whether the symptom counts by itself.
func (n *node) joinPreface(s *model.Symptom) (counts bool) {
	const together = 5 * time.Second
	p := &n.preface
	if p.problem != s.Problem || wall(s.Time).Sub(p.at).Abs() > together {
		*p = preface{problem: s.Problem}
	}
	if p.at = wall(s.Time); s.Weight == model.Preface && s.Container.ID == "" {
		// It is the first line of a new report.
		p.clause, p.container = s.Summary, model.Container{}
	}
	if s.Container.ID != "" {
		// The finding stays about the node.
		p.container, s.Container = s.Container, model.Container{}
	}
	if s.Weight == model.Preface {
		return false
	}
	if p.container.ID != "" {
		named := n.named(p.container)
		if s.Summary += "; it ran in "; named.Pod != "" {
			s.Summary += named.String()
		} else {
			s.Summary += "the container " + shortID(named.ID) + " of the pod with the UID " + strings.ReplaceAll(named.UID, "_", "-")
		}
	}
	if p.clause != "" {
		s.Summary += "; " + p.clause
	}
	return true
}
