package analyze

import (
	"path/filepath"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// shortenSources makes the paths in evidence relative to the directory or archive that
// was named. Where several were, each keeps as much of its name as tells it apart.
func shortenSources(r *model.Report, named []string) {
	prefix := filepath.Clean(named[0]) + "/"
	for _, other := range named[1:] {
		for !strings.HasPrefix(filepath.Clean(other), prefix) {
			prefix, _ = filepath.Split(strings.TrimSuffix(prefix, "/"))
		}
	}
	for _, finding := range r.Findings {
		for i := range finding.Evidence {
			finding.Evidence[i].Source = strings.TrimPrefix(finding.Evidence[i].Source, prefix)
		}
	}
	for i := range r.Unexplained {
		r.Unexplained[i].Evidence.Source = strings.TrimPrefix(r.Unexplained[i].Evidence.Source, prefix)
	}
	for _, event := range r.Events {
		if event.Evidence != nil {
			event.Evidence.Source = strings.TrimPrefix(event.Evidence.Source, prefix)
		}
	}
}
