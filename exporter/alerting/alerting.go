// Package alerting holds what the two routes of an alert must agree on: through
// Prometheus, and straight to Alertmanager.
package alerting

import (
	"time"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// RunbookPath is where the metrics port serves the runbooks. A problem's name follows it.
const RunbookPath = "/problems/"

// Hold is how long an alert outlasts the last word from its agent. A node that
// dies of its fault must not look mended.
const Hold = 20 * time.Minute

const maxLabelBytes = 256

// Label makes text fit to be a label's value.
func Label(text string) string { return safetext.Truncate(safetext.Line(text), maxLabelBytes) }
