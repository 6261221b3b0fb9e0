package clock

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	clockStepped        model.ProblemName = "ClockStepped"
	clockUnsynchronised model.ProblemName = "ClockUnsynchronized"
)
