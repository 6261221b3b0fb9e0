package apiserver

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package names. The rule packs declare them.
const (
	apiServerNotReady  model.ProblemName = "APIServerNotReady"
	apiServerRefused   model.ProblemName = "APIServerRefused"
	apiServerTimeout   model.ProblemName = "APIServerTimeout"
	certificateExpired model.ProblemName = "CertificateExpired"
)
