package apiserver

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package names. The rule packs declare them.
const (
	apiServerNotReady   model.ProblemName = "APIServerNotReady"
	apiServerRefused    model.ProblemName = "APIServerRefused"
	apiServerTimeout    model.ProblemName = "APIServerTimeout"
	certificateExpired  model.ProblemName = "CertificateExpired"
	conntrackFull       model.ProblemName = "ConntrackFull"
	etcdNoSpace         model.ProblemName = "EtcdNoSpace"
	loopbackBroken      model.ProblemName = "LoopbackBroken"
	staticPodBadCommand model.ProblemName = "StaticPodBadCommand"
	staticPodCrashLoop  model.ProblemName = "StaticPodCrashLoop"
	staticPodDuplicate  model.ProblemName = "StaticPodDuplicate"
	staticPodInvalid    model.ProblemName = "StaticPodInvalid"
	staticPodMissing    model.ProblemName = "StaticPodMissing"
)
