package evidence

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	// followUp is when a root is captured again, since its effects take a while to be logged.
	followUp = time.Minute
	// Each root gets this many captures for new logs, and as many for changes of the manifests.
	capturesPerReason = 3
)

// trigger decides when a capture is due.
type trigger struct {
	roots map[string]*root
}

// root is what has been captured of one open root cause.
type root struct {
	firstAt         time.Time
	followedUp      bool
	files           map[string]bool
	manifests       string
	forLogs, forFix int
}

// due returns the problem for which to capture now, if any, and takes that capture as made.
// manifests changes whenever they do.
func (t *trigger) due(report *model.Report, manifests string, now time.Time) (problem model.ProblemName) {
	open := map[string]*root{}
	for i := range report.Findings {
		// A source that cannot see has nothing to show, and this package is one.
		f := &report.Findings[i]
		if !f.Pages() || f.Problem == "SourceFailing" {
			continue
		}
		r, files := t.roots[f.ID], citedFiles(report.Findings[i:])
		isNew := r == nil
		if isNew {
			r = &root{firstAt: now, files: files, manifests: manifests}
		}
		if open[f.ID] = r; r.update(files, manifests, now) || isNew {
			problem = cmp.Or(problem, f.Problem)
		}
	}
	t.roots = open
	return problem
}

// update reports whether there is something new to capture.
func (r *root) update(files map[string]bool, manifests string, now time.Time) (isDue bool) {
	// The kubelet deletes a pod's logs soon after its manifest is mended.
	if manifests != r.manifests && r.forFix < capturesPerReason {
		r.manifests, r.forFix, isDue = manifests, r.forFix+1, true
	}
	isUnseen := func(file string) bool { return !r.files[file] }
	if r.forLogs < capturesPerReason && slices.ContainsFunc(slices.Collect(maps.Keys(files)), isUnseen) {
		maps.Copy(r.files, files)
		r.forLogs, isDue = r.forLogs+1, true
	}
	if !r.followedUp && now.Sub(r.firstAt) >= followUp {
		r.followedUp, isDue = true, true
	}
	return isDue
}

// citedFiles lists the files that the first of findings cites, or its effects, which follow it.
func citedFiles(findings []model.Finding) map[string]bool {
	files := map[string]bool{}
	for i := 0; i < len(findings) && (i == 0 || !findings[i].IsRoot()); i++ {
		for _, evidence := range findings[i].Evidence {
			// A probe that hangs is a new process each time, and no new log.
			if strings.HasPrefix(evidence.Source, "/") && !strings.HasPrefix(evidence.Source, "/proc/") {
				files[evidence.Source] = true
			}
		}
	}
	return files
}
