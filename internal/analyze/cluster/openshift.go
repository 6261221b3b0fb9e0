package cluster

import (
	"cmp"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
)

func (r *reading) readPool() {
	latest := r.seen(engine.Cluster)
	if sound, isFalse := r.condition("Degraded", "False"); isFalse {
		r.recovered(engine.Cluster, sound.Changed.Time, "pool "+r.Metadata.Name, machineConfigDegraded)
	}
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
	sound, isSound := r.condition("Degraded", "False")
	if available, isAvailable := r.condition("Available", "True"); isSound && isAvailable {
		r.recovered(engine.Cluster, model.Later(sound.Changed.Time, available.Changed.Time), name, clusterOperatorDegraded, staticPodInstallerFailing)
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

// readVersion makes history of an installation that completed. The last revisions of
// the static pods still roll out after it.
func (r *reading) readVersion() {
	const bootstrap, lastRollouts = 2 * time.Hour, 10 * time.Minute
	r.seen(engine.Cluster)
	if len(r.Status.History) == 0 {
		return
	}
	first := r.Status.History[len(r.Status.History)-1]
	if first.State == "Completed" && !first.Started.IsZero() && !first.Completed.IsZero() {
		r.sink.Observe(model.Routine{
			Stamp: model.Stamp{Node: engine.Cluster, Time: first.Started.Add(-bootstrap)}, Until: first.Completed.Time, Aftermath: lastRollouts,
			AllNodes: true, Reason: "during the installation, which completed",
		}, r.line)
	}
}
