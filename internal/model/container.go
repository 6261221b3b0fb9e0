package model

import (
	"strings"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// Container names a pod or one of its containers, as far as that is known.
type Container struct {
	Namespace string `json:"namespace,omitempty"`
	// Pod is the name as the kubelet logs it. A static pod's ends in -NODE,
	// except when it comes from a manifest.
	Pod  string `json:"pod,omitempty"`
	Name string `json:"name,omitempty"`
	// UID is the pod's, and ID the runtime's ID of the container.
	UID string `json:"uid,omitempty"`
	ID  string `json:"id,omitempty"`
}

// String gives NAMESPACE/POD/CONTAINER, leaving out what is unknown, or else
// the start of the ID.
func (c Container) String() string {
	const shortID = 12
	if c.Pod == "" && c.ID != "" {
		return "container " + c.ID[:min(len(c.ID), shortID)]
	}
	return strings.Trim(c.Namespace+"/"+c.Pod+"/"+c.Name, "/")
}

// MaxName is the length of the longest name in Kubernetes.
const MaxName = 253

// Clone cuts each name to MaxName and copies it, so that the result does not
// share the memory of the line that it was read from.
func (c Container) Clone() Container {
	fields := [...]*string{&c.Namespace, &c.Pod, &c.Name, &c.UID, &c.ID}
	for _, field := range fields {
		*field = safetext.Truncate(*field, MaxName)
	}
	// One allocation serves all five.
	joined := make([]byte, 0, 512)
	for _, field := range fields {
		joined = append(joined, *field...)
	}
	rest := string(joined)
	for _, field := range fields {
		*field, rest = rest[:len(*field)], rest[len(*field):]
	}
	return c
}

// IsStatic reports whether the pod comes from a manifest. The kubelet gives
// those a hash as UID, where the API server gives a UUID with dashes. Where a
// log has no UID or a manifest sets its own, the control plane is known by name.
func (c Container) IsStatic() bool {
	const hashLength = 32
	return len(c.UID) == hashLength && !strings.Contains(c.UID, "-") || c.Component().IsControlPlane()
}

// Component says which part of the node the pod is. An etcd in an
// application's namespace is an application.
func (c Container) Component() Component {
	switch {
	case c.Pod == "":
		return ""
	case !isPlatformNamespace(c.Namespace):
		return Application
	}
	pod := strings.TrimPrefix(c.Pod, "bootstrap-")
	for _, known := range knownPods {
		if rest, ok := strings.CutPrefix(pod, known.name); ok && (rest == "" || rest[0] == '-') {
			if isCompanion(rest) {
				return Platform
			}
			return known.component
		}
	}
	return Platform
}

var knownPods = []struct {
	name      string
	component Component
}{
	{"etcd", Etcd},
	{"kube-apiserver", APIServer},
	{"kube-controller-manager", ControllerManager},
	{"kube-scheduler", Scheduler},
	{"openshift-kube-scheduler", Scheduler},
	{"machine-config-daemon", MachineConfig},
	{"nodediag", Agent},
	{"nginx-proxy", Balancer},
	{"haproxy", Balancer},
	{"keepalived", Balancer},
	{"kube-vip", Balancer},
	{"sdn", Network},
	{"ovs", Network},
	{"ovnkube", Network},
	{"multus", Network},
	{"calico-node", Network},
	{"canal", Network},
	{"rke2-canal", Network},
	{"cilium", Network},
	{"kube-flannel", Network},
	{"weave-net", Network},
}

// companions has kOps' etcd managers in full, since a node may be named manager-1.
var companions = []string{
	"-operator", "-guard", "-quorum-guard", "-startup-monitor", "-backup", "-proxy", "-admission",
	"-manager-main", "-manager-events", "-manager-cilium", "-healthcheck",
	"-lb", "-haproxy", "-keepalived", "-defrag", "-exporter", "-extender",
}

// isCompanion recognises pods that are named after a component without being it.
func isCompanion(suffix string) bool {
	// A static pod's name ends in its node's, and lb-1 is a likely one.
	if rest, ok := strings.CutPrefix(suffix, "-lb-"); ok {
		return strings.IndexAny(rest, "0123456789") != 0
	}
	for _, word := range companions {
		if rest, ok := strings.CutPrefix(suffix, word); ok && (rest == "" || rest[0] == '-') {
			return true
		}
	}
	return false
}

func isPlatformNamespace(namespace string) bool {
	switch namespace {
	case "kube-system", "kube-flannel", "calico-system", "ovn-kubernetes":
		return true
	}
	return strings.HasPrefix(namespace, "openshift-")
}
