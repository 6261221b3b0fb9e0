package processes

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	execProbeHang   model.ProblemName = "ExecProbeHang"
	execProcessLeak model.ProblemName = "ExecProcessLeak"
)
