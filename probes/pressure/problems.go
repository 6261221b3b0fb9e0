package pressure

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	cpuPressure    model.ProblemName = "NodeCPUPressure"
	diskSlow       model.ProblemName = "DiskSlow"
	memoryPressure model.ProblemName = "NodeMemoryPressure"
)
