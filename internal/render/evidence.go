package render

import (
	"strconv"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// Exhibit is a piece of evidence as it is shown.
type Exhibit struct {
	model.Evidence
	// Origin is FILE:LINE, or only the line if the file is that of the exhibit before.
	Origin string
}

// Exhibits labels evidence with its origin.
func Exhibits(evidence ...model.Evidence) []Exhibit {
	exhibits := make([]Exhibit, len(evidence))
	for i, e := range evidence {
		exhibits[i] = Exhibit{e, e.Source}
		switch {
		case e.Line == 0:
		case i > 0 && evidence[i-1].Source == e.Source:
			exhibits[i].Origin = "line " + strconv.Itoa(e.Line)
		default:
			exhibits[i].Origin += ":" + strconv.Itoa(e.Line)
		}
	}
	return exhibits
}

// Abridge sets aside the lines between the first and the last from each log,
// which mostly say the same again.
func Abridge(evidence []model.Evidence) (key, rest []model.Evidence) {
	total, seen := map[string]int{}, map[string]int{}
	isLogged := func(e model.Evidence) bool {
		return e.Kind == "" && !e.Time.IsZero() && (e.Line > 0 || strings.HasPrefix(e.Source, "journal") || strings.HasSuffix(e.Source, ".log"))
	}
	for _, e := range evidence {
		if isLogged(e) {
			total[e.Source]++
		}
	}
	for _, e := range evidence {
		if isLogged(e) {
			if seen[e.Source]++; seen[e.Source] > 1 && seen[e.Source] < total[e.Source] {
				rest = append(rest, e)
				continue
			}
		}
		key = append(key, e)
	}
	return key, rest
}
