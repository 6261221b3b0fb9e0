package alertmanager

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	prommodel "github.com/prometheus/common/model"

	"github.com/nodediag/nodediag/exporter/alerting"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	resendInterval = 30 * time.Second
	// lifetime is how long an alert outlasts its last sending. It ends before
	// Prometheus' alert, which mutes it, or it would page in its last minutes.
	lifetime = alerting.Hold - 2*time.Minute

	// The report puts the worst first.
	maxFiring, maxResolved = 50, 200
	maxLine                = 500
	maxLines               = 8
)

type annotations struct {
	Summary     string `json:"summary"`
	Description string `json:"description"`
	Command     string `json:"command,omitempty"`
	RunbookURL  string `json:"runbook_url,omitempty"`
	Since       string `json:"since,omitempty"`
	Evidence    string `json:"evidence,omitempty"`
	Advice      string `json:"advice,omitempty"`
	Effects     string `json:"effects,omitempty"`
}

type alert struct {
	Labels           labels
	Annotations      annotations
	StartsAt, EndsAt time.Time
}

// postedAlert is an alert as Alertmanager's API has it.
type postedAlert struct {
	Labels      prommodel.LabelSet `json:"labels"`
	Annotations annotations        `json:"annotations"`
	StartsAt    time.Time          `json:"startsAt"`
	EndsAt      time.Time          `json:"endsAt"`
}

// alertSet is what every Alertmanager should know.
type alertSet struct {
	command, runbookBase string
	extra                prommodel.LabelSet

	mu               sync.Mutex
	firing, resolved map[labels]alert
	// excess is how many root causes the last report had no room for.
	excess int
}

func newAlertSet(debugSocket, runbookBase string) *alertSet {
	s := &alertSet{runbookBase: runbookBase, resolved: map[labels]alert{}}
	if debugSocket != "" {
		s.command = "curl --unix-socket " + safetext.ShellQuote(debugSocket) + " http://localhost/debug/findings"
	}
	return s
}

// update reports whether an alert began or ended, and how many more than before
// did not fit. A root that becomes an effect ends. So does one whose severity
// changes, and another begins. Ended findings in the report are resolved too, since
// an earlier process may have sent them.
func (s *alertSet) update(current *model.Report, now time.Time) (changed bool, dropped int) {
	firing, excess := map[labels]alert{}, 0
	var ended []alert
	for i := range current.Findings {
		f := &current.Findings[i]
		switch {
		case !f.Active() && f.Severity >= model.Warning:
			ended = append(ended, s.newAlert(current.Findings[i:], now))
		case !f.Pages() || current.Maintenance != nil:
		case len(firing) == maxFiring:
			excess++
		default:
			a := s.newAlert(current.Findings[i:], now)
			firing[a.Labels] = a
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range ended {
		if _, known := s.resolved[a.Labels]; !known && len(s.resolved) < maxResolved/2 {
			a.EndsAt = now
			s.resolved[a.Labels], changed = a, true
		}
	}
	maps.DeleteFunc(s.resolved, func(key labels, a alert) bool {
		_, again := firing[key]
		return again || now.Sub(a.EndsAt) > lifetime
	})
	for key, a := range s.firing {
		if renewed, still := firing[key]; still {
			renewed.StartsAt = a.StartsAt
			firing[key] = renewed
			continue
		}
		changed = true
		if a.EndsAt = now; len(s.resolved) < maxResolved {
			s.resolved[key] = a
		} else {
			dropped++ // It expires by itself.
		}
	}
	changed = changed || len(firing) != len(s.firing)
	dropped += max(excess-s.excess, 0)
	s.firing, s.excess = firing, excess
	return changed, dropped
}

// batch returns what to send now, in a clock that is ahead of ours by offset.
func (s *alertSet) batch(now time.Time, offset time.Duration) []postedAlert {
	s.mu.Lock()
	defer s.mu.Unlock()
	batch := []postedAlert{}
	add := func(a alert, end time.Time) {
		// Alertmanager refuses an alert that starts after its end, as one can
		// when the clock has been set back.
		start := slices.MinFunc([]time.Time{a.StartsAt, now, end}, func(a, b time.Time) int { return a.Round(0).Compare(b) })
		batch = append(batch, postedAlert{a.Labels.with(s.extra), a.Annotations, start.Add(offset).UTC(), end.Add(offset).UTC()})
	}
	for _, a := range s.resolved {
		if age := now.Sub(a.EndsAt); age <= lifetime {
			add(a, now.Add(-age))
		}
	}
	for _, a := range s.firing {
		// Alertmanager keeps the earliest start that it knows. After a restart it knows
		// none, and would skip group_wait for an old one.
		a.StartsAt = now
		add(a, now.Add(lifetime))
	}
	return batch
}

// newAlert describes the first of findings. Its effects follow it.
func (s *alertSet) newAlert(findings []model.Finding, now time.Time) alert {
	root := &findings[0]
	pod := root.SubjectPod()
	a := alert{
		Labels: labels{
			Name: "Nodediag" + string(root.Problem), Node: root.Node, Problem: string(root.Problem),
			Subject: alerting.Label(root.Subject), Severity: root.Severity.String(),
			Namespace: alerting.Label(pod.Namespace), Pod: alerting.Label(pod.Pod), Container: alerting.Label(pod.Name),
		},
		// Not root.Since: Alertmanager skips group_wait for an alert that started
		// longer ago, and would page before Prometheus' alert could mute this one.
		StartsAt: now,
	}
	var evidence, effects []string
	// Only root on the node may read the evidence, so the alert says where it is.
	for _, e := range root.Evidence {
		source := e.Source
		if e.Line > 0 {
			source += fmt.Sprintf(":%d", e.Line)
		}
		if !e.Time.IsZero() {
			source = e.Time.UTC().Format(time.RFC3339) + " " + source
		}
		evidence = append(evidence, source)
	}
	for i := 1; i < len(findings) && !findings[i].IsRoot(); i++ {
		if findings[i].Active() {
			effects = append(effects, strings.TrimSpace(string(findings[i].Problem)+" "+findings[i].Subject))
		}
	}
	summary := line(root.Summary) + "."
	a.Annotations = annotations{
		Summary: summary, Description: fmt.Sprintf("Root cause on %s: %s", root.Node, summary), Command: s.command,
		Evidence: lines(evidence, line), Effects: lines(effects, line),
		// A command that is cut short could do harm, so advice stays whole.
		Advice: lines(root.Advice, safetext.Line),
	}
	if s.runbookBase != "" {
		a.Annotations.RunbookURL = s.runbookBase + string(root.Problem)
	}
	if !root.Since.IsZero() {
		a.Annotations.Since = root.Since.UTC().Format(time.RFC3339)
	}
	if s.command != "" {
		a.Annotations.Description += " For the full report, run as root on the node: " + s.command
	}
	return a
}

func line(text string) string { return safetext.Truncate(safetext.Line(text), maxLine) }

func lines(texts []string, clean func(string) string) string {
	var kept []string
	for _, text := range texts[:min(len(texts), maxLines)] {
		kept = append(kept, clean(text))
	}
	if len(texts) > maxLines {
		kept = append(kept, fmt.Sprintf("and %d more", len(texts)-maxLines))
	}
	return strings.Join(kept, "\n")
}
