package runtime

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package names. The rule packs declare them.
const (
	staticPodNotRunning model.ProblemName = "StaticPodNotRunning"
	podNetworkFailing   model.ProblemName = "PodNetworkFailing"
	runtimeUnresponsive model.ProblemName = "RuntimeUnresponsive"
)
