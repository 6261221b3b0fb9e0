package staticpod

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	staticPodBadCommand model.ProblemName = "StaticPodBadCommand"
	staticPodMissing    model.ProblemName = "StaticPodMissing"
	staticPodStale      model.ProblemName = "StaticPodStale"
	staticPodStrayFile  model.ProblemName = "StaticPodStrayFile"
)
