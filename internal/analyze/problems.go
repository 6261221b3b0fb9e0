package analyze

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	etcdMemberDown     model.ProblemName = "EtcdMemberDown"
	etcdQuorumLost     model.ProblemName = "EtcdQuorumLost"
	staticPodCrashLoop model.ProblemName = "StaticPodCrashLoop"
)
