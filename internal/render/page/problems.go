package page

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package reports. The rule packs declare them.
const (
	etcdQuorumLost model.ProblemName = "EtcdQuorumLost"
)
