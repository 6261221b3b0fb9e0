package crilog

import (
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// Writer says which component writes a container's log. In a control-plane pod
// only the main container speaks for the component: a sidecar that cannot reach
// etcd is not etcd.
func Writer(container model.Container) model.Component {
	component := container.Component()
	if !component.IsControlPlane() {
		return component
	}
	switch container.Name {
	case "", string(component), strings.TrimPrefix(string(component), "kube-"), "etcd-member", "etcd-container", "api":
		return component
	}
	// Early OpenShift 4 appended the revision: kube-apiserver-7.
	if name := strings.TrimRight(container.Name, "0123456789"); name == string(component)+"-" {
		return component
	}
	return model.Platform
}
