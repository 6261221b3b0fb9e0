package manifest

import (
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// ComponentOf judges a pod by the name in its manifest. That has no node's name
// appended, so kube-apiserver-lb is not the API server of a node named lb.
func ComponentOf(pod model.Container) model.Component {
	component := pod.Component()
	name := strings.TrimPrefix(strings.TrimPrefix(pod.Pod, "bootstrap-"), "openshift-")
	if component.IsControlPlane() && name != string(component) && name != "etcd-member" {
		return model.Platform
	}
	return component
}

// Component is ComponentOf, but also accepts a longer name if the pod runs the
// real program, as etcd-server does.
func (d *Document) Component() model.Component {
	pod := model.Container{Namespace: d.Namespace, Pod: d.Name}
	if component := pod.Component(); slices.Contains(d.commands.programs, string(component)) {
		return component
	}
	return ComponentOf(pod)
}
