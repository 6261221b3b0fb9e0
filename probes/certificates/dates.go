package certificates

import (
	"crypto/x509"
	"fmt"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
)

// JudgeDates finds a certificate that is invalid now or nearly used up: in the
// last tenth of its life, and its last 30 days. Whatever rotates certificates by
// itself does so before then, however short they are.
func JudgeDates(certificate *x509.Certificate, what string, now time.Time) (model.Symptom, bool) {
	const share, longestNotice = 10, 30 * 24 * time.Hour
	// A certificate issued a moment ago may come from a clock a little ahead.
	const skew = time.Minute
	when := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	symptom := model.Symptom{
		Problem: certificateExpired,
		Evidence: probes.Evidence(fmt.Sprintf("%s, issued by %s, is valid from %s to %s",
			certificate.Subject, certificate.Issuer, when(certificate.NotBefore), when(certificate.NotAfter))),
	}
	switch {
	case now.After(certificate.NotAfter):
		symptom.Summary, symptom.Since = what+" expired at "+when(certificate.NotAfter), certificate.NotAfter
	case now.Add(skew).Before(certificate.NotBefore):
		symptom.Summary = what + " is not valid until " + when(certificate.NotBefore) + ": this node's clock or the issuer's is wrong"
	case certificate.NotAfter.Sub(now) < min(certificate.NotAfter.Sub(certificate.NotBefore)/share, longestNotice):
		symptom.Problem, symptom.Summary = certificateExpiring, what+" expires at "+when(certificate.NotAfter)
	default:
		return model.Symptom{}, false
	}
	return symptom, true
}
