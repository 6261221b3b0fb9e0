package network

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	addressLost        model.ProblemName = "NodeAddressLost"
	defaultRouteLost   model.ProblemName = "DefaultRouteLost"
	forwardingOff      model.ProblemName = "ForwardingOff"
	kubeProxyFailing   model.ProblemName = "KubeProxyFailing"
	linkDown           model.ProblemName = "NodeLinkDown"
	nameServersFailing model.ProblemName = "NameServersFailing"
)
