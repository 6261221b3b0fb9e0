package manifest

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	staticPodBadCommand model.ProblemName = "StaticPodBadCommand"
	staticPodDuplicate  model.ProblemName = "StaticPodDuplicate"
	staticPodInvalid    model.ProblemName = "StaticPodInvalid"
	staticPodStrayFile  model.ProblemName = "StaticPodStrayFile"
)
