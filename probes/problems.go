package probes

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	apiServerNotReady       model.ProblemName = "APIServerNotReady"
	apiServerRefused        model.ProblemName = "APIServerRefused"
	apiServerTimeout        model.ProblemName = "APIServerTimeout"
	certificateExpired      model.ProblemName = "CertificateExpired"
	certificateExpiring     model.ProblemName = "CertificateExpiring"
	certificateNameMismatch model.ProblemName = "CertificateNameMismatch"
	certificateRejected     model.ProblemName = "CertificateRejected"
	conntrackFull           model.ProblemName = "ConntrackFull"
	etcdDataCorrupt         model.ProblemName = "EtcdDataCorrupt"
	etcdMemberDown          model.ProblemName = "EtcdMemberDown"
	etcdNoLeader            model.ProblemName = "EtcdNoLeader"
	etcdNoSpace             model.ProblemName = "EtcdNoSpace"
	etcdQuorumLost          model.ProblemName = "EtcdQuorumLost"
	etcdSlow                model.ProblemName = "EtcdSlow"
	etcdUnreachable         model.ProblemName = "EtcdUnreachable"
	kubeletDown             model.ProblemName = "KubeletDown"
	loopbackBroken          model.ProblemName = "LoopbackBroken"
	podNetworkFailing       model.ProblemName = "PodNetworkFailing"
	runtimeUnresponsive     model.ProblemName = "RuntimeUnresponsive"
	staticPodBadCommand     model.ProblemName = "StaticPodBadCommand"
	staticPodCrashLoop      model.ProblemName = "StaticPodCrashLoop"
	staticPodDuplicate      model.ProblemName = "StaticPodDuplicate"
	staticPodInvalid        model.ProblemName = "StaticPodInvalid"
	staticPodMissing        model.ProblemName = "StaticPodMissing"
)
