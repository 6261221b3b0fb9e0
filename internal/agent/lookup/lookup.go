// Package lookup adds to a live finding what only the host can tell: what its error
// names, and what has changed since its component last worked.
package lookup

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	// patience is how long a report waits for a lookup. A hung mount must not hang it.
	patience = 200 * time.Millisecond
	// An answer is renewed after freshFor. At most maxQuestions are kept or under way.
	freshFor, maxQuestions = 10 * time.Second, 32
	maxNotes               = 3
)

// Annotator is safe for concurrent use.
type Annotator struct {
	Host    *host.View
	Changes func() []model.Change

	mu      sync.Mutex
	answers map[question]*answer
}

// question is an error, and whose it is.
type question struct {
	reason         string
	component      model.Component
	namespace, pod string
}

type answer struct {
	notes   []note
	at      time.Time
	pending chan struct{}
}

// note is one thing that was looked up. It holds no text from the log that the host did not confirm.
type note struct {
	text, advice string
}

// Annotate changes the active findings of r, which must be the caller's own.
func (a *Annotator) Annotate(r *model.Report) {
	deadline := time.Now().Add(patience)
	for i := range r.Findings {
		f := &r.Findings[i]
		unnamed := unnamedContainer.FindString(f.Summary)
		if !f.Active() || unnamed == "" && (f.Severity < model.Warning || f.Reason == "" && !f.IsRoot()) {
			continue
		}
		var notes []note
		if text := cmp.Or(f.Reason, unnamed); text != "" {
			notes = a.ask(question{text, f.Component, f.Namespace, f.Pod}, deadline)
		}
		for _, n := range slices.Concat(notes, a.changed(f)) {
			sentence := ". " + safetext.Line(n.text)
			f.Summary, f.Public.Summary = f.Summary+sentence, f.Public.Summary+sentence
			if n.advice != "" && !slices.Contains(f.Advice, n.advice) {
				f.Advice, f.Public.Advice = append([]string{n.advice}, f.Advice...), append([]string{n.advice}, f.Public.Advice...)
			}
		}
	}
}

// ask returns the latest answer, and starts a lookup if that is old.
func (a *Annotator) ask(q question, deadline time.Time) []note {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.Host.Now()
	maps.DeleteFunc(a.answers, func(other question, old *answer) bool {
		return other != q && old.pending == nil && now.Sub(old.at) > 2*freshFor
	})
	known := a.answers[q]
	if known == nil {
		if len(a.answers) >= maxQuestions {
			return nil
		}
		if known = new(answer); a.answers == nil {
			a.answers = map[question]*answer{}
		}
		a.answers[q] = known
	}
	if known.pending != nil || now.Sub(known.at) < freshFor {
		return known.notes
	}
	done := make(chan struct{})
	known.pending = done
	go func() {
		defer close(done)
		notes := a.lookUp(q)
		a.mu.Lock()
		defer a.mu.Unlock()
		known.notes, known.at, known.pending = notes[:min(len(notes), maxNotes)], a.Host.Now(), nil
	}()
	a.mu.Unlock()
	select {
	case <-done:
	case <-time.After(time.Until(deadline)):
	}
	a.mu.Lock()
	return known.notes
}

// podOf returns the static pod that a finding is about, or nil.
func (a *Annotator) podOf(component model.Component, namespace, name string) *model.StaticPod {
	for _, pod := range a.Host.StaticPods() {
		if component.IsControlPlane() && pod.Component == component || pod.Namespace == namespace && strings.HasPrefix(name+"-", pod.Name+"-") {
			return &pod
		}
	}
	return nil
}
