package cluster

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// Sink receives what objects say. What belongs to no node has engine.Cluster.
type Sink interface {
	// Observe takes an observation from the object that starts on line. Its
	// evidence names no source.
	Observe(observation model.Observation, line int)
	// Seen says that the node exists, and did at the time unless that is zero.
	Seen(node string, at time.Time)
	// Describes gives a node's addresses, and says whether it is known to be a worker.
	Describes(node string, addresses []string, isWorker bool)
	// Runs says where a pod is.
	Runs(namespace, pod, node string)
}

// Result accounts for one file.
type Result struct {
	// Objects counts those of the kinds that are read.
	Objects, Lines int
	// Err is the first thing that could not be decoded.
	Err error
	// Unjudged says what could be a fault but gave no observation, for the first few objects.
	Unjudged []string
}

// Read decodes text and tells sink about it. Messages in conditions and events
// are put to the matcher, so that they meet the same words in a log.
func Read(text io.Reader, matcher *signature.Matcher, sink Sink) Result {
	var result Result
	result.Lines, result.Err = decode(text, func(o *object, line int) {
		(&reading{object: o, line: line, matcher: matcher, sink: sink, result: &result}).read()
	})
	return result
}

func (r *reading) read() {
	switch r.kind() {
	case "Node":
		r.readNode()
	case "Pod":
		r.readPod()
	case "Event":
		r.readEvent()
	case "ClusterOperator":
		r.readOperator()
	case "ClusterVersion":
		r.readVersion()
	case "MachineConfigPool":
		r.readPool()
	default:
		return
	}
	if r.result.Objects++; r.mistyped != "" {
		r.unjudged("has a value of the wrong type in " + r.mistyped)
	}
}

// reading is one object being read.
type reading struct {
	*object
	line    int
	matcher *signature.Matcher
	sink    Sink
	result  *Result
}

// unjudged notes what the object says that could be a fault, and gives no observation.
func (r *reading) unjudged(what string) {
	const most = 5
	if len(r.result.Unjudged) < most {
		r.result.Unjudged = append(r.result.Unjudged, fmt.Sprintf("the %s %s at line %d %s", r.kind(), brief(r.Metadata.Name), r.line, what))
	}
}

const evidenceLimit, summaryLimit = 2048, 240

func evidence(text string) model.Evidence {
	return model.Evidence{Text: safetext.Truncate(text, evidenceLimit)}
}

// brief puts a message on one line that fits a summary.
func brief(message string) string {
	return safetext.Truncate(strings.TrimRight(strings.Join(strings.Fields(message), " "), "."), summaryLimit)
}

// state reports a fault that began at the stamp and held when the object was saved.
func (r *reading) state(stamp model.Stamp, symptom model.Symptom, text string) {
	symptom.Stamp, symptom.Weight, symptom.Lasting = stamp, model.Proof, true
	symptom.Evidence = []model.Evidence{evidence(text)}
	r.sink.Observe(symptom, r.line)
}

// symptomsIn gives what the signatures find in a message.
func (r *reading) symptomsIn(stamp model.Stamp, writer model.Component, message string) []model.Symptom {
	var symptoms []model.Symptom
	line := model.Line{Stamp: stamp, Writer: writer, Text: []byte(strings.Join(strings.Fields(message), " "))}
	r.matcher.Match(&line, func(observation model.Observation) {
		if symptom, ok := observation.(model.Symptom); ok {
			symptoms = append(symptoms, symptom)
		}
	})
	return symptoms
}

// seen notes the times in the conditions, and returns the latest.
func (r *reading) seen(node string) time.Time {
	latest := r.Metadata.Created.Time
	for _, c := range r.Status.Conditions {
		latest = model.Later(latest, model.Later(c.Changed.Time, c.Heartbeat.Time))
	}
	r.sink.Seen(node, latest)
	return latest
}

// condition finds the object's condition of that type, if it has that status.
func (r *reading) condition(kind string, status truth) (condition, bool) {
	for _, c := range r.Status.Conditions {
		if c.Type == kind && c.Status == status {
			return c, true
		}
	}
	return condition{}, false
}

// recovered ends what the problems showed before that time. What the cluster as a
// whole recovers from may have been logged on any node.
func (r *reading) recovered(node string, at time.Time, subject string, problems ...model.ProblemName) {
	if at.IsZero() {
		return
	}
	for _, problem := range problems {
		r.sink.Observe(model.Recovery{
			Stamp: model.Stamp{Node: node, Time: at}, Key: model.Key{Problem: problem, Subject: subject}, AllNodes: node == engine.Cluster,
		}, r.line)
	}
}
