package lookup

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// changed adds the diffs of what changed before the finding began, the latest first,
// and returns a note that names them.
func (a *Annotator) changed(f *model.Finding) []note {
	// A scan may see a change a little after its effect.
	const most, lag = 2, 10 * time.Second
	if !f.IsRoot() {
		return nil
	}
	changes := slices.DeleteFunc(slices.Clone(a.Changes()), func(c model.Change) bool {
		return !concerns(c.Component, f) || c.Evidence.Time.After(f.Since.Add(lag)) && !strings.Contains(f.Summary, c.Name)
	})
	changes = append(changes, a.manifestEdit(f)...)
	if len(changes) == 0 {
		return nil
	}
	slices.SortStableFunc(changes, func(x, y model.Change) int { return y.Evidence.Time.Compare(x.Evidence.Time) })
	var named []string
	for _, c := range changes[:min(len(changes), most)] {
		named = append(named, fmt.Sprintf("%s %s at %s UTC", c.Name, c.Verb, c.Evidence.Time.UTC().Format(time.DateTime)))
		if !slices.ContainsFunc(f.Evidence, func(e model.Evidence) bool { return e.Kind == model.DiffEvidence && e.Source == c.Name }) {
			f.Evidence = append(slices.Clip(f.Evidence), c.Evidence)
		}
	}
	if len(changes) > most {
		named = append(named, model.Count(len(changes)-most, "other thing")+" changed too")
	}
	return []note{{text: "Since it last worked, " + strings.Join(named, ", and ")}}
}

// concerns reports whether what a component reads bears on the finding. The kubelet and
// the runtime must agree, and both set up every pod.
func concerns(of model.Component, f *model.Finding) bool {
	return of == f.Component || of == model.Kubelet && f.Component == model.Runtime && f.Subject != string(model.Runtime) && !path.IsAbs(f.Subject)
}

// manifestEdit is the edit that came just before a static pod's trouble, unless the
// finding is about the manifest itself.
func (a *Annotator) manifestEdit(f *model.Finding) []model.Change {
	const before, after = 15 * time.Minute, 10 * time.Second
	pod := a.podOf(f.Component, f.Namespace, f.Pod)
	if f.Pod == "" || pod == nil || pod.Edit == "" || f.Subject == pod.Path || path.Dir(f.Subject) == path.Dir(pod.Path) && !strings.Contains(f.Subject, " --") ||
		f.Since.Sub(pod.EditedAt) > before || pod.EditedAt.Sub(f.Since) > after {
		return nil
	}
	return []model.Change{{
		Name: pod.Path, Verb: "changed", Evidence: model.Evidence{Time: pod.EditedAt, Source: pod.Path, Text: pod.Edit, Kind: model.DiffEvidence},
	}}
}
