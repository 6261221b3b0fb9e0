package certificates

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package names. The rule packs declare them.
const (
	certificateExpired  model.ProblemName = "CertificateExpired"
	certificateExpiring model.ProblemName = "CertificateExpiring"
)
