package engine

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	apiServerNotReady   model.ProblemName = "APIServerNotReady"
	apiServerRefused    model.ProblemName = "APIServerRefused"
	apiServerTimeout    model.ProblemName = "APIServerTimeout"
	containerCrashLoop  model.ProblemName = "ContainerCrashLoop"
	diskFull            model.ProblemName = "DiskFull"
	etcdMemberDown      model.ProblemName = "EtcdMemberDown"
	etcdNoLeader        model.ProblemName = "EtcdNoLeader"
	etcdQuorumLost      model.ProblemName = "EtcdQuorumLost"
	etcdUnreachable     model.ProblemName = "EtcdUnreachable"
	kubeletDown         model.ProblemName = "KubeletDown"
	loopbackBroken      model.ProblemName = "LoopbackBroken"
	plannedReboot       model.ProblemName = "PlannedReboot"
	runtimeUnresponsive model.ProblemName = "RuntimeUnresponsive"
	sourceFailing       model.ProblemName = "SourceFailing"
	staticPodBadCommand model.ProblemName = "StaticPodBadCommand"
	staticPodCrashLoop  model.ProblemName = "StaticPodCrashLoop"
	staticPodMissing    model.ProblemName = "StaticPodMissing"
)
