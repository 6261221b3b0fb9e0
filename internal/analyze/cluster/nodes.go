package cluster

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
)

// troubledCondition goes by the name, since any monitor may add conditions to a
// node, and some are healthy when true.
var troubledCondition = regexp.MustCompile(`(?i)(?:pressure|unavailable|deadlock|readonly|frequent|corrupt|unhealthy|problem).*=True$|(?:ready|\bhealthy)=False$`)

func (r *reading) readNode() {
	const unreachableTaint, mco = "node.kubernetes.io/unreachable", "machineconfiguration.openshift.io/"
	name := r.Metadata.Name
	latest, unreachable := r.seen(name), false
	r.describeNode()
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
		case "Ready=True":
			r.readReady(c)
		case "DiskPressure=False":
			r.recovered(name, c.Changed.Time, "", diskFull)
		case "PIDPressure=False":
			r.recovered(name, c.Changed.Time, "", pidExhausted)
		case "MemoryPressure=True":
			r.state(stamp, model.Symptom{Problem: podEviction, Summary: "The kubelet reports memory pressure, and evicts pods"}, text)
		case "MemoryPressure=False":
			r.recovered(name, c.Changed.Time, "", podEviction)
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
	} else if state == "Done" {
		r.recovered(name, latest, "", machineConfigDegraded)
		r.recovered(engine.Cluster, latest, "node "+name, machineConfigDegraded)
	}
}

// readReady ends what a ready node cannot have, and makes history of its first start.
func (r *reading) readReady(ready condition) {
	const longestJoin, aftermath = 20 * time.Minute, 2 * time.Minute
	name, created := r.Metadata.Name, r.Metadata.Created.Time
	r.recovered(name, ready.Changed.Time, "", kubeletDown, nodeHeartbeatFailing, plegUnhealthy, runtimeUnresponsive, podNetworkFailing)
	r.recovered(name, ready.Heartbeat.Time, "", kubeletDown, nodeHeartbeatFailing, plegUnhealthy)
	if !created.IsZero() && !ready.Changed.IsZero() && ready.Changed.Sub(created) < longestJoin {
		r.sink.Observe(model.Routine{
			Stamp: model.Stamp{Node: name, Time: created.Add(-longestJoin)}, Until: ready.Changed.Time, Aftermath: aftermath,
			Reason: "while the node joined the cluster",
		}, r.line)
	}
}

func (r *reading) describeNode() {
	var addresses []string
	for _, a := range r.Status.Addresses {
		addresses = append(addresses, a.Address)
	}
	hasRole := func(role string) bool {
		_, has := r.Metadata.Labels["node-role.kubernetes.io/"+role]
		return has
	}
	isWorker := len(r.Metadata.Labels) > 0 && !slices.ContainsFunc([]string{"control-plane", "controlplane", "master"}, hasRole)
	r.sink.Describes(r.Metadata.Name, addresses, isWorker)
}
