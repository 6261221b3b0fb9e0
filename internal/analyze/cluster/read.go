package cluster

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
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
		r := reading{object: o, line: line, matcher: matcher, sink: sink, result: &result}
		switch o.kind() {
		case "Node":
			r.readNode()
		case "Pod":
			r.readPod()
		case "Event":
			r.readEvent()
		case "ClusterOperator":
			r.readOperator()
		case "MachineConfigPool":
			r.readPool()
		default:
			return
		}
		if result.Objects++; o.mistyped != "" {
			r.unjudged("has a value of the wrong type in " + o.mistyped)
		}
	})
	return result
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

// troubledCondition goes by the name, since any monitor may add conditions to a
// node, and some are healthy when true.
var troubledCondition = regexp.MustCompile(`(?i)(?:pressure|unavailable|deadlock|readonly|frequent|corrupt|unhealthy|problem).*=True$|(?:ready|\bhealthy)=False$`)

func (r *reading) readNode() {
	const unreachableTaint, mco = "node.kubernetes.io/unreachable", "machineconfiguration.openshift.io/"
	name := r.Metadata.Name
	latest, unreachable := r.seen(name), false
	silent := model.Symptom{
		Problem: nodeHeartbeatFailing, Summary: "The node is unreachable: the control plane has stopped hearing from its kubelet",
	}
	for _, c := range r.Status.Conditions {
		stamp, text := model.Stamp{Node: name, Time: cmp.Or(c.Changed.Time, latest)}, "Node "+name+": "+c.String()
		switch c.Type + "=" + string(c.Status) {
		case "Ready=Unknown":
			unreachable = true
			r.state(stamp, silent, text)
		case "Ready=False":
			symptoms := r.symptomsIn(stamp, model.Kubelet, `"Node became not ready" message="`+c.Message+`"`)
			for _, symptom := range symptoms {
				r.state(stamp, symptom, text)
			}
			if len(symptoms) == 0 {
				r.unjudged("is not ready, for a reason that no signature knows")
			}
		case "DiskPressure=True":
			r.state(stamp, model.Symptom{Problem: diskFull, Summary: "The kubelet reports disk pressure"}, text)
		case "PIDPressure=True":
			r.state(stamp, model.Symptom{Problem: pidExhausted, Summary: "The kubelet reports that process IDs are running out"}, text)
		default:
			if troubledCondition.MatchString(c.Type + "=" + string(c.Status)) {
				r.unjudged("has the condition " + brief(c.Type) + "=" + string(c.Status) + ", which is not judged")
			}
		}
	}
	for _, taint := range r.Spec.Taints {
		if taint.Key == unreachableTaint && !unreachable {
			unreachable = true
			r.state(model.Stamp{Node: name, Time: cmp.Or(taint.Added.Time, latest)}, silent, "Node "+name+" has the taint "+unreachableTaint)
		}
	}
	if state, reason := r.Metadata.Annotations[mco+"state"], r.Metadata.Annotations[mco+"reason"]; state == "Degraded" || state == "Unreconcilable" {
		r.state(model.Stamp{Node: name, Time: latest}, model.Symptom{
			Problem: machineConfigDegraded,
			Summary: strings.TrimSuffix("The machine-config daemon marks the node "+state+": "+brief(reason), ": "),
		}, "Node "+name+": "+mco+"state="+state+", reason: "+reason)
	}
}

func (r *reading) readPool() {
	latest := r.seen(engine.Cluster)
	var causes, overall []condition
	for _, c := range r.Status.Conditions {
		switch {
		case c.Status != "True":
		case c.Type == "Degraded":
			overall = append(overall, c)
		case strings.HasSuffix(c.Type, "Degraded"):
			causes = append(causes, c)
		}
	}
	// The overall condition only repeats the others, without their message.
	if len(causes) == 0 {
		causes = overall
	}
	for _, c := range causes {
		r.state(model.Stamp{Node: engine.Cluster, Time: cmp.Or(c.Changed.Time, latest)}, model.Symptom{
			Problem: machineConfigDegraded, Subject: "pool " + r.Metadata.Name,
			Summary: strings.TrimSuffix("The pool "+r.Metadata.Name+" is degraded: "+brief(cmp.Or(c.Message, c.Reason)), ": "),
		}, "MachineConfigPool "+r.Metadata.Name+": "+c.String())
	}
}

func (r *reading) readOperator() {
	name, latest := r.Metadata.Name, r.seen(engine.Cluster)
	component := model.Component(name)
	if !component.IsControlPlane() && component != model.MachineConfig && component != model.Network {
		component = model.Platform
	}
	for _, c := range r.Status.Conditions {
		state := "degraded"
		switch c.Type + "=" + string(c.Status) {
		case "Degraded=True", "Failing=True":
		case "Available=False":
			state = "unavailable"
		default:
			continue
		}
		stamp := model.Stamp{Node: engine.Cluster, Time: cmp.Or(c.Changed.Time, latest)}
		text, why := "clusteroperator/"+name+" "+c.String(), brief(cmp.Or(c.Message, c.Reason))
		for _, symptom := range r.symptomsIn(stamp, model.Platform, text) {
			// The rest of such a message quotes what happened on some node, at some time.
			if symptom.Problem == staticPodInstallerFailing {
				symptom.Component, why = component, "its revision installer is failing"
				r.state(stamp, symptom, text)
			}
		}
		r.state(stamp, model.Symptom{
			Problem: clusterOperatorDegraded, Subject: name, Component: component,
			Summary: strings.TrimSuffix("The operator "+name+" is "+state+": "+why, ": "),
		}, text)
	}
}
