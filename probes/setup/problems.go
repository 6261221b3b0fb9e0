package setup

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	certificateRejected    model.ProblemName = "CertificateRejected"
	cgroupDriverMismatch   model.ProblemName = "CgroupDriverMismatch"
	cniConfigMissing       model.ProblemName = "CNIConfigMissing"
	kubeletMisconfigured   model.ProblemName = "KubeletMisconfigured"
	nodeNameMismatch       model.ProblemName = "NodeNameMismatch"
	runtimeMisconfigured   model.ProblemName = "RuntimeMisconfigured"
	staticPodMisconfigured model.ProblemName = "StaticPodMisconfigured"
)
