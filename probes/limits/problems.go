package limits

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	conntrackFull      model.ProblemName = "ConntrackFull"
	inotifyExhausted   model.ProblemName = "InotifyExhausted"
	neighbourTableFull model.ProblemName = "NeighbourTableFull"
	openFilesExhausted model.ProblemName = "OpenFilesExhausted"
	pidExhausted       model.ProblemName = "PIDExhausted"
)
