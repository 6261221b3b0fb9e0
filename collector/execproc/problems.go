package execproc

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	containerCrashLoop model.ProblemName = "ContainerCrashLoop"
	execProbeHang      model.ProblemName = "ExecProbeHang"
	execProcessLeak    model.ProblemName = "ExecProcessLeak"
)
