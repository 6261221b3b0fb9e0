package loopback

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package names. The rule packs declare them.
const (
	loopbackBroken model.ProblemName = "LoopbackBroken"
)
