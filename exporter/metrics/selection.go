package metrics

import (
	"iter"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/exporter/alerting"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// byImportance gives the active findings for a list that has a cap: the first root of
// each problem, so that a flood of one cannot hide another, then other roots, then effects.
func byImportance(findings []model.Finding) iter.Seq[*model.Finding] {
	var first, roots, effects []*model.Finding
	named := map[model.ProblemName]bool{}
	for i := range findings {
		switch f := &findings[i]; {
		case !f.Active():
		case !f.IsRoot():
			effects = append(effects, f)
		case named[f.Problem]:
			roots = append(roots, f)
		default:
			first, named[f.Problem] = append(first, f), true
		}
	}
	return slices.Values(slices.Concat(first, roots, effects))
}

// publicCauses gives the summaries that anyone may read: those of the first ten
// findings that page.
func publicCauses(findings []model.Finding) map[*model.Finding]string {
	const most = 10
	causes := map[*model.Finding]string{}
	for i := range findings {
		f := &findings[i]
		if cause := strings.ReplaceAll(f.Public.Summary, ": "+safetext.Withheld, ""); cause != "" && f.Pages() && len(causes) < most {
			causes[f] = alerting.Label(cause)
		}
	}
	return causes
}
