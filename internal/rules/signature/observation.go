package signature

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// evidenceLimit is how many bytes are kept of a line. Diagnosis cuts evidence much
// shorter, but only after it has redacted it.
const evidenceLimit = 16 << 10

// observe emits what a matching line means, and reports whether that was anything.
func (r *rule) observe(m *message, emit func(model.Observation)) (emitted bool) {
	if r.About != AboutPods {
		return r.observeAbout(m, r.container(m), emit)
	}
	for _, pod := range readPods(m) {
		emitted = r.observeAbout(m, pod, emit) || emitted
	}
	return emitted
}

func (r *rule) observeAbout(m *message, container model.Container, emit func(model.Observation)) bool {
	component := r.component(m, container)
	container = container.Clone()
	switch {
	case r.Identity:
		if container.ID == "" {
			return false
		}
		emit(model.Identity{Stamp: r.stamp(m), Container: container, Sandbox: keep(r.group(m, "sandbox"))})
	case r.Recovery != "":
		emit(model.Recovery{Stamp: r.stamp(m), Key: model.Key{Problem: r.Recovery, Subject: r.subject.fill(m)}})
	case r.Event != "":
		if r.About != "" && component == "" && container.ID == "" {
			return false
		}
		event := r.event(m, component, container)
		if event.Kind == model.Crashed {
			emit(exitLine(m, &event))
		}
		emit(event)
	default:
		emit(r.symptom(m, component, container))
	}
	return true
}

func (r *rule) stamp(m *message) model.Stamp {
	return model.Stamp{Time: m.line.Time, Node: m.line.Node, Signature: r.Name}
}

func (r *rule) event(m *message, component model.Component, container model.Container) model.Event {
	event := model.Event{
		Stamp: r.stamp(m), Kind: r.Event, Component: component, Container: container,
		Subject: r.subject.fill(m), Evidence: r.evidence(m),
	}
	if event.Subject == "" && r.About == AboutUnit {
		event.Subject = keep(m.unit().name)
	}
	if attempt := r.group(m, "attempt"); attempt != "" {
		event.Restarts, _ = strconv.Atoi(attempt) // What is no number counts as a first attempt.
	}
	return event
}

func (r *rule) symptom(m *message, component model.Component, container model.Container) model.Symptom {
	symptom := model.Symptom{
		Stamp: r.stamp(m), Problem: r.Problem, Subject: r.subject.fill(m), Summary: r.summary.sentence(m),
		Weight: r.weight, Severity: r.Severity, Component: component, Container: container,
		Lasting: r.Lasting, Unexpected: r.Unexpected, Flag: keep(strings.TrimLeft(r.group(m, "flag"), "-")),
		OnlyBecause: r.OnlyBecause, For: r.For, Evidence: []model.Evidence{r.evidence(m)},
	}
	if r.reason != nil {
		text, _ := r.reason.find(m)
		symptom.Reason = strings.Trim(tidyError(text), `" `)
	}
	if r.About == AboutContainer && component == model.Application && r.usualSeverity > model.Warning {
		symptom.Severity = model.Warning
	}
	if r.lasted != nil && !symptom.Time.IsZero() {
		if lasted, err := time.ParseDuration(r.lasted.fill(m)); err == nil && lasted > 0 {
			symptom.Since = symptom.Time.Add(-lasted)
		}
	}
	return symptom
}

func (r *rule) container(m *message) model.Container {
	var c model.Container
	switch r.About {
	case AboutContainer:
		c = m.container()
	case AboutWriter:
		c = m.line.Container
	default:
	}
	if r.groups == nil {
		return c
	}
	c = model.Container{
		Namespace: cmp.Or(r.group(m, "namespace"), c.Namespace),
		Pod:       cmp.Or(r.group(m, "pod"), c.Pod),
		Name:      cmp.Or(r.group(m, "container"), c.Name),
		UID:       cmp.Or(r.group(m, "uid"), c.UID),
		ID:        cmp.Or(r.group(m, "id"), c.ID),
	}
	// Some lines name a static pod without its namespace, which is nearly always this.
	if c.Namespace == "" && c.Pod != "" && c.IsStatic() {
		c.Namespace = "kube-system"
	}
	return c
}

func (r *rule) component(m *message, container model.Container) model.Component {
	switch {
	case r.Component != "":
		return r.Component
	case r.About == AboutWriter:
		return m.line.Writer
	case r.About == AboutUnit:
		return m.unit().component
	}
	if component := model.WriterOf(r.group(m, "program")); component != model.Application {
		return component
	}
	return container.Component()
}

func (r *rule) evidence(m *message) model.Evidence {
	if m.evidence == "" {
		m.evidence = strings.Clone(safetext.Truncate(m.raw, evidenceLimit))
	}
	kind := r.Evidence
	if m.quotesCommand() {
		kind = model.CommandEvidence
	}
	return model.Evidence{Time: m.line.Time, Source: m.line.Source, Line: m.line.Number, Text: m.evidence, Kind: kind}
}

// keep copies a name out of the line, whose memory the caller will reuse.
func keep(name string) string { return strings.Clone(safetext.Truncate(name, model.MaxName)) }
