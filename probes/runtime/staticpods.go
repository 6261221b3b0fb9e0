package runtime

import (
	"context"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// stoppedPods finds the control plane's static pods that have no running container.
func (p *check) stoppedPods(ctx context.Context) (symptoms []model.Symptom, err error) {
	running := map[string][]string{}
	for _, pod := range p.env.Host.StaticPods() {
		if !pod.Component.IsControlPlane() && pod.Component != model.Balancer {
			continue
		}
		if _, asked := running[pod.Namespace]; !asked {
			if running[pod.Namespace], err = p.client.runningPods(ctx, p.env.Trace("runtime", ""), pod.Namespace); err != nil {
				return nil, err
			}
		}
		// A static pod's name ends in its node's.
		if !slices.ContainsFunc(running[pod.Namespace], func(name string) bool { return strings.HasPrefix(name, pod.Name+"-") }) {
			named := model.Container{Namespace: pod.Namespace, Pod: pod.Name}
			symptoms = append(symptoms, model.Symptom{
				Problem: staticPodNotRunning, Component: pod.Component, Container: named,
				Summary: oneline.FromNode(pod.Path) + " is in place, but no container of its pod is running",
			})
		}
	}
	return symptoms, nil
}
