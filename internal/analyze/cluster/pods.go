package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// A container that runs just now still counts as looping if it has restarted
// this often, and at least once an hour. A good install restarts some five times.
const manyRestarts = 10

// endedByReadyPod lists what is over once a component's pod has become ready.
var endedByReadyPod = map[model.Component][]model.ProblemName{
	model.APIServer: {apiServerRefused, apiServerNotReady, apiServerTimeout},
	model.Etcd:      {etcdMemberDown, etcdNoLeader},
}

func (r *reading) readPod() {
	node := r.Spec.NodeName
	if node == "" {
		return
	}
	// A mirror pod has a UID of its own, and names the static pod's.
	pod := model.Container{
		Namespace: r.Metadata.Namespace, Pod: r.Metadata.Name,
		UID: cmp.Or(r.Metadata.Annotations["kubernetes.io/config.mirror"], r.Metadata.UID),
	}
	r.sink.Runs(pod.Namespace, pod.Pod, node)
	latest := r.seen(node)
	for _, status := range slices.Concat(r.Status.Init, r.Status.Containers) {
		container := pod
		container.Name = status.Name
		if _, id, ok := strings.Cut(status.ID, "://"); ok {
			named := container
			named.ID = id
			r.sink.Observe(model.Identity{Stamp: model.Stamp{Node: node, Time: cmp.Or(r.Status.StartTime.Time, latest)}, Container: named}, r.line)
		}
		if status.Restarts > 0 {
			r.readRestarts(container, &status, latest)
		}
		if started := status.State.Running.Started.Time; status.Ready && status.Restarts > 0 && !started.IsZero() {
			for _, problem := range []model.ProblemName{crashLoop(container).Problem, staticPodBadCommand} {
				r.sink.Observe(model.Recovery{Stamp: model.Stamp{Node: node, Time: started}, Key: model.Key{Problem: problem}, Container: container}, r.line)
			}
		}
	}
	if ready, isTrue := r.condition("Ready", "True"); isTrue {
		r.recovered(node, ready.Changed.Time, "", endedByReadyPod[pod.Component()]...)
	}
}

func (r *reading) readRestarts(container model.Container, status *containerStatus, latest time.Time) {
	node, exit := r.Spec.NodeName, status.Before.Terminated
	started := cmp.Or(status.State.Running.Started.Time, status.State.Terminated.Started.Time, exit.Started.Time)
	text := fmt.Sprintf("Pod %s: restartCount %d", container, status.Restarts)
	if exit.Reason != "" {
		text += fmt.Sprintf(", last exit code %d (%s)", exit.ExitCode, exit.Reason)
	}
	if !started.IsZero() {
		r.sink.Observe(model.Event{
			Stamp: model.Stamp{Node: node, Time: started}, Kind: model.Started, Component: container.Component(),
			Container: container, Restarts: status.Restarts, Evidence: evidence(text),
		}, r.line)
	}
	stamp := model.Stamp{Node: node, Time: cmp.Or(exit.Finished.Time, started, latest)}
	symptom := crashLoop(container)
	// Each boot resets a static pod's start time, but not its count of restarts.
	born := model.Earlier(r.Status.StartTime.Time, r.Metadata.Created.Time)
	ranLong := !exit.Started.IsZero() && exit.Finished.Sub(exit.Started.Time) > time.Hour
	switch age := stamp.Time.Sub(born); {
	case status.State.Waiting.Reason == "CrashLoopBackOff":
		symptom.Summary = fmt.Sprintf("The container %s keeps exiting; its restart count is %d", status.Name, status.Restarts)
		r.state(stamp, symptom, text+", waiting in CrashLoopBackOff")
	case status.Restarts >= manyRestarts && age.Hours() <= float64(status.Restarts) && exit.Reason != "" && exit.Reason != "Unknown" && !ranLong:
		symptom.Summary = fmt.Sprintf("The container %s has restarted %d times in %s", status.Name, status.Restarts, age.Round(time.Minute))
		symptom.Stamp, symptom.Weight, symptom.Evidence = stamp, model.Proof, []model.Evidence{evidence(text)}
		r.sink.Observe(symptom, r.line)
	}
}

func crashLoop(container model.Container) model.Symptom {
	symptom := model.Symptom{Problem: containerCrashLoop, Container: container, Component: container.Component()}
	if container.IsStatic() {
		symptom.Problem = staticPodCrashLoop
	}
	return symptom
}
