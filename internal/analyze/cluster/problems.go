package cluster

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports or ends. The rule packs declare them.
const (
	apiServerNotReady         model.ProblemName = "APIServerNotReady"
	apiServerRefused          model.ProblemName = "APIServerRefused"
	apiServerTimeout          model.ProblemName = "APIServerTimeout"
	clusterOperatorDegraded   model.ProblemName = "ClusterOperatorDegraded"
	containerCrashLoop        model.ProblemName = "ContainerCrashLoop"
	diskFull                  model.ProblemName = "DiskFull"
	etcdDataCorrupt           model.ProblemName = "EtcdDataCorrupt"
	etcdMemberDown            model.ProblemName = "EtcdMemberDown"
	etcdNoLeader              model.ProblemName = "EtcdNoLeader"
	etcdNoSpace               model.ProblemName = "EtcdNoSpace"
	etcdQuorumLost            model.ProblemName = "EtcdQuorumLost"
	kubeletDown               model.ProblemName = "KubeletDown"
	machineConfigDegraded     model.ProblemName = "MachineConfigDegraded"
	nodeHeartbeatFailing      model.ProblemName = "NodeHeartbeatFailing"
	pidExhausted              model.ProblemName = "PIDExhausted"
	plegUnhealthy             model.ProblemName = "PLEGUnhealthy"
	podEviction               model.ProblemName = "PodEviction"
	podNetworkFailing         model.ProblemName = "PodNetworkFailing"
	runtimeUnresponsive       model.ProblemName = "RuntimeUnresponsive"
	staticPodBadCommand       model.ProblemName = "StaticPodBadCommand"
	staticPodCrashLoop        model.ProblemName = "StaticPodCrashLoop"
	staticPodInstallerFailing model.ProblemName = "StaticPodInstallerFailing"
)
