package alertmanager

import (
	"fmt"
	"maps"
	"slices"

	prommodel "github.com/prometheus/common/model"
)

// labels are an alert's identity, so whatever changes belongs in annotations.
type labels struct {
	Name, Node, Problem, Subject, Severity string
	// Namespace, Pod and Container are the subject's.
	Namespace, Pod, Container string
}

// own returns the labels that the agent sets, the empty ones too.
func (l labels) own() prommodel.LabelSet {
	set := prommodel.LabelSet{}
	for name, value := range map[prommodel.LabelName]string{
		"alertname": l.Name, "node": l.Node, "problem": l.Problem, "subject": l.Subject, "severity": l.Severity,
		"subject_namespace": l.Namespace, "subject_pod": l.Pod, "subject_container": l.Container,
		// This tells these alerts from the ones that Prometheus sends.
		"route": "direct",
	} {
		set[name] = prommodel.LabelValue(value)
	}
	return set
}

// with returns the labels as they are sent.
func (l labels) with(extra prommodel.LabelSet) prommodel.LabelSet {
	set := l.own().Merge(extra)
	maps.DeleteFunc(set, func(_ prommodel.LabelName, value prommodel.LabelValue) bool { return value == "" })
	return set
}

// extraLabels checks the user's labels. Alertmanager would refuse every alert for a bad one.
func extraLabels(given map[string]string) (prommodel.LabelSet, error) {
	set := prommodel.LabelSet{}
	for _, text := range slices.Sorted(maps.Keys(given)) {
		name, value := prommodel.LabelName(text), prommodel.LabelValue(given[text])
		switch _, taken := (labels{}).own()[name]; {
		case !prommodel.LegacyValidation.IsValidLabelName(text):
			return nil, fmt.Errorf("--alertmanager.label: %q is no label name: use letters, digits and _", text)
		case taken:
			return nil, fmt.Errorf("--alertmanager.label: the agent sets %s itself", text)
		case value == "" || !value.IsValid():
			return nil, fmt.Errorf("--alertmanager.label: %s needs a value in UTF-8", text)
		}
		set[name] = value
	}
	return set, nil
}
