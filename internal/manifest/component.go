package manifest

import (
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/observe"
)

// ComponentOf judges a pod by the name in its manifest. That has no node's name
// appended, so kube-apiserver-lb is not the API server of a node named lb.
func ComponentOf(pod observe.Container) catalog.Component {
	component := pod.Component()
	name := strings.TrimPrefix(strings.TrimPrefix(pod.Pod, "bootstrap-"), "openshift-")
	if component.IsControlPlane() && name != string(component) && name != "etcd-member" {
		return catalog.Platform
	}
	return component
}

// Component is ComponentOf, but also accepts a longer name if the pod runs the
// real program, as etcd-server does.
func (d *Document) Component() catalog.Component {
	pod := observe.Container{Namespace: d.Namespace, Pod: d.Name}
	if component := pod.Component(); slices.Contains(d.commands.programs, string(component)) {
		return component
	}
	return ComponentOf(pod)
}
