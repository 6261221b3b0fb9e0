package model

// Component is a part of a node: what wrote a log line, what a finding is
// about, and what a grace period covers. The empty value means unknown.
type Component string

// The components that write logs. The rule packs declare these and others.
const (
	Kernel            Component = "kernel"
	Systemd           Component = "systemd"
	Network           Component = "network"
	Runtime           Component = "runtime"
	Kubelet           Component = "kubelet"
	Etcd              Component = "etcd"
	APIServer         Component = "kube-apiserver"
	ControllerManager Component = "kube-controller-manager"
	Scheduler         Component = "kube-scheduler"
	MachineConfig     Component = "machine-config"
	// Balancer is a static pod through which the node reaches the API, such as haproxy.
	Balancer Component = "api-balancer"
	// AllInOne is k3s or RKE2, whose one log holds several components.
	AllInOne Component = "all-in-one"
	// Platform is any other pod that belongs to the cluster itself.
	Platform Component = "platform"
	// Application is a user's workload or a host service. Its own errors are
	// not the node's.
	Application Component = "application"
	Agent       Component = "nodediag"
)

// Components lists the components that write logs, lowest layer first.
func Components() []Component {
	return []Component{
		Kernel, Systemd, Network, Runtime, Kubelet, Etcd, APIServer, ControllerManager,
		Scheduler, MachineConfig, Balancer, AllInOne, Platform, Application, Agent,
	}
}

// IsControlPlane reports whether c is one of the four control-plane pods.
func (c Component) IsControlPlane() bool {
	return c == Etcd || c == APIServer || c == ControllerManager || c == Scheduler
}
