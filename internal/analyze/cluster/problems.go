package cluster

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	clusterOperatorDegraded   model.ProblemName = "ClusterOperatorDegraded"
	containerCrashLoop        model.ProblemName = "ContainerCrashLoop"
	diskFull                  model.ProblemName = "DiskFull"
	machineConfigDegraded     model.ProblemName = "MachineConfigDegraded"
	nodeHeartbeatFailing      model.ProblemName = "NodeHeartbeatFailing"
	pidExhausted              model.ProblemName = "PIDExhausted"
	podEviction               model.ProblemName = "PodEviction"
	staticPodCrashLoop        model.ProblemName = "StaticPodCrashLoop"
	staticPodInstallerFailing model.ProblemName = "StaticPodInstallerFailing"
)
