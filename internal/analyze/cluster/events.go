package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
)

// event has the fields of core/v1 and, second in each pair, of events.k8s.io.
type event struct {
	Involved  reference `json:"involvedObject"`
	Regarding reference `json:"regarding"`
	Message   string    `json:"message"`
	Note      string    `json:"note"`
	Source    reporter  `json:"source"`
	OldSource reporter  `json:"deprecatedSource"`
	Count     int       `json:"count"`
	OldCount  int       `json:"deprecatedCount"`
	First     timestamp `json:"firstTimestamp"`
	OldFirst  timestamp `json:"deprecatedFirstTimestamp"`
	Last      timestamp `json:"lastTimestamp"`
	OldLast   timestamp `json:"deprecatedLastTimestamp"`

	Controller string `json:"reportingController"`
	Instance   string `json:"reportingInstance"`

	Type   string    `json:"type"`
	Reason string    `json:"reason"`
	Time   timestamp `json:"eventTime"`
	Series struct {
		Count int       `json:"count"`
		Last  timestamp `json:"lastObservedTime"`
	} `json:"series"`
}

type reference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
	FieldPath string `json:"fieldPath"`
}

type reporter struct {
	Component string `json:"component"`
	Host      string `json:"host"`
}

func (e *event) occurrences() int { return max(e.Count, e.OldCount, e.Series.Count, 1) }
func (e *event) text() string     { return cmp.Or(e.Message, e.Note) }

// readEvent counts an event as that many log lines, from its first time to its last.
func (r *reading) readEvent() {
	about, source := cmp.Or(r.Involved, r.Regarding), cmp.Or(r.Source, r.OldSource)
	first := cmp.Or(r.First.Time, r.OldFirst.Time, r.Time.Time, r.Metadata.Created.Time)
	last := cmp.Or(r.Series.Last.Time, r.Last.Time, r.OldLast.Time, first)
	count := r.occurrences()
	// Other reporters give their pod's name as the host.
	var node string
	if source.Component == "" {
		source = reporter{r.Controller, r.Instance}
	}
	switch {
	case about.Kind == "Node":
		node = about.Name
	case source.Component == "kubelet":
		node = source.Host
	}
	stamp := model.Stamp{Node: cmp.Or(node, engine.Cluster), Time: last}
	if r.sink.Seen(stamp.Node, last); last.IsZero() {
		if len(r.symptomsOfEvent(stamp, about, source)) > 0 {
			r.unjudged("tells of a fault, but has no time that can be read")
		}
		return
	}
	text := fmt.Sprintf("Event %s on %s %s (count %d): %s", r.Reason, about.Kind, strings.Trim(about.Namespace+"/"+about.Name, "/"), count, r.text())
	for _, symptom := range r.symptomsOfEvent(stamp, about, source) {
		symptom.Stamp, symptom.Evidence, symptom.Repeats = stamp, []model.Evidence{evidence(text)}, count-1
		if count > 1 && first.Before(last) && !first.IsZero() {
			symptom.Since = first
		}
		r.sink.Observe(symptom, r.line)
	}
}

func (r *reading) symptomsOfEvent(stamp model.Stamp, about reference, source reporter) []model.Symptom {
	message := r.text()
	var container model.Container
	if about.Kind == "Pod" {
		_, name, _ := strings.Cut(strings.TrimSuffix(about.FieldPath, "}"), "{")
		container = model.Container{Namespace: about.Namespace, Pod: about.Name, Name: name, UID: about.UID}
	}
	switch {
	case r.Type != "Warning":
		return nil
	case r.Reason == "BackOff" && strings.Contains(message, "restarting failed container") && container.Pod != "":
		// Every pod backs off a few times while a cluster installs.
		if r.occurrences() < manyRestarts {
			return nil
		}
		symptom := crashLoop(container)
		symptom.Weight, symptom.Summary = model.Proof, "The container "+container.Name+" keeps exiting, and the kubelet waits between starts"
		return []model.Symptom{symptom}
	case r.Reason == "Evicted" && container.Pod != "":
		return []model.Symptom{{Problem: podEviction, Container: container, Summary: "The kubelet evicted the pod: " + brief(message)}}
	case r.Reason == "Unhealthy":
		// In the kubelet's own words, so that a probe's output counts as it does there.
		probe, output, _ := strings.Cut(message, ": ")
		kind, _, _ := strings.Cut(probe, " ")
		names := fmt.Sprintf(`probeType=%q pod="%s/%s" podUID=%q containerName=%q`, kind, container.Namespace, container.Pod, container.UID, container.Name)
		if strings.HasSuffix(probe, "errored") {
			return r.symptomsIn(stamp, model.Kubelet, fmt.Sprintf(`"Probe errored" err=%q %s`, output, names))
		}
		return r.symptomsIn(stamp, model.Kubelet, fmt.Sprintf(`"Probe failed" %s probeResult="failure" output=%q`, names, output))
	case source.Component == "kubelet":
		if container.Pod != "" {
			message = fmt.Sprintf(`%q err=%q pod="%s/%s"`, r.Reason, message, container.Namespace, container.Pod)
		}
		return r.symptomsIn(stamp, model.Kubelet, message)
	}
	return slices.DeleteFunc(r.symptomsIn(stamp, model.Platform, "reason: '"+r.Reason+"' "+message), func(symptom model.Symptom) bool {
		return symptom.Problem != staticPodInstallerFailing
	})
}
