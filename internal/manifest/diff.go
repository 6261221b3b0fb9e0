package manifest

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	maxDiffSize = 8 << 10
	// maxDiffLines keeps the comparison quick whatever the texts are.
	maxDiffLines = 5000
)

// Diff returns the unified diff between two texts of a manifest, cut to a size
// that suits evidence. JSON is compared as YAML: an installer writes it as one
// line, in which nobody could find the change. Both texts are redacted first,
// since a hunk can show a secret without the name that gives it away.
func Diff(fromLabel, toLabel, from, to string) string {
	if isJSON([]byte(from)) || isJSON([]byte(to)) {
		from, to = asYAML(from), asYAML(to)
	}
	if strings.Count(from, "\n")+strings.Count(to, "\n") > 2*maxDiffLines {
		return "the manifests are too long to compare"
	}
	shownFrom, shownTo := redact.Text(from), redact.Text(to)
	if shownFrom == shownTo && from != to {
		return "only redacted values differ"
	}
	diff, note := udiff.Unified(safetext.Line(fromLabel), safetext.Line(toLabel), shownFrom, shownTo), ""
	if (shownFrom != from || shownTo != to) && changedLines(udiff.Unified("", "", from, to)) > changedLines(diff) {
		note = "redacted values differ too\n"
	}
	return safetext.Truncate(diff+note, maxDiffSize)
}

func changedLines(diff string) int { return strings.Count(diff, "\n+") + strings.Count(diff, "\n-") }

// asYAML puts text in one layout, or leaves it as it is if it does not parse.
func asYAML(text string) string {
	if text == "" {
		return ""
	}
	asJSON, err := toJSON([]byte(text))
	if err != nil {
		return text
	}
	converted, err := yaml.JSONToYAML(asJSON)
	if err != nil {
		return text
	}
	return string(converted)
}
