package render

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	etcdMemberDown model.ProblemName = "EtcdMemberDown"
	sourceFailing  model.ProblemName = "SourceFailing"
)
