package reboot

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	unexpectedReboot model.ProblemName = "UnexpectedReboot"
)
