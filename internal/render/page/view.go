package page

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// view is what the template reads.
type view struct {
	Data
	Verdict render.Verdict
	Roots   siblings
	// Findings lists every tree, each root before its effects.
	Findings []*finding
	// Lead is the finding whose panel shows until another is chosen.
	Lead    *finding
	Charts  []*chart
	Latency []latency
	// Runbooks are those of the problems on the page.
	Runbooks []*catalog.Problem
	anchors  map[string]bool
}

type finding struct {
	*render.Tree
	Anchor string
	When   string
	// Where is the node, if it is not the report's own.
	Where      string
	Cause      *finding
	Effects    siblings
	HasRunbook bool
	// End is where its bar stops, and Until how long it may have lasted.
	End, Until time.Time
	// Key is the evidence that is shown at first.
	Key, Rest []render.Exhibit
}

// Trouble reports whether the finding is the root cause of something that matters.
func (f *finding) Trouble() bool { return f.Cause == nil && f.Worst >= model.Warning }

// siblings folds away the many of one problem, so that they hide no other.
type siblings struct {
	Shown, Folded []*finding
}

func newView(data Data) *view {
	roots := render.Trees(data.Report)
	v := &view{Data: data, Verdict: render.Judge(data.Report, roots), Latency: latencies(data.Probes, data.Report.Time)}
	v.anchors = map[string]bool{}
	v.Roots = v.add(roots, nil)
	if len(v.Findings) > 0 && v.Findings[0].Trouble() {
		v.Lead = v.Findings[0]
	}
	v.Charts = charts(v)
	return v
}

func (v *view) add(trees []*render.Tree, cause *finding) siblings {
	const unfolded = 6
	var list siblings
	alike := map[model.ProblemName]int{}
	for _, tree := range trees {
		f := &finding{Tree: tree, Anchor: v.anchorOf(tree.Finding), When: render.When(tree.Finding, v.Report), Cause: cause}
		if f.Node != render.SoleNode(v.Report) {
			f.Where = f.Node
		}
		key, rest := render.Abridge(f.Evidence)
		f.Key, f.Rest = render.Exhibits(key...), render.Exhibits(rest...)
		f.HasRunbook = v.addRunbook(f.Problem)
		if f.End, f.Until = f.end(v.Report), f.end(v.Report); f.Active() {
			f.Until = model.Later(f.End, v.Report.Time)
		}
		v.Findings = append(v.Findings, f)
		f.Effects = v.add(tree.Effects, f)
		if alike[f.Problem]++; alike[f.Problem] <= unfolded {
			list.Shown = append(list.Shown, f)
		} else {
			list.Folded = append(list.Folded, f)
		}
	}
	return list
}

// anchorOf names a finding by its fault and its start, which stay as the report changes.
func (v *view) anchorOf(f *model.Finding) string {
	fault := sha256.Sum256([]byte(f.Node + "\x00" + string(f.Problem) + "\x00" + f.Subject))
	anchor := fmt.Sprintf("f-%x-%d", fault[:6], millis(f.Since)/1000)
	for v.anchors[anchor] {
		anchor += "x"
	}
	v.anchors[anchor] = true
	return anchor
}

func (v *view) addRunbook(name model.ProblemName) (known bool) {
	i := slices.IndexFunc(v.Problems, func(p *catalog.Problem) bool { return p.Name == name })
	if i >= 0 && !slices.Contains(v.Runbooks, v.Problems[i]) {
		v.Runbooks = append(v.Runbooks, v.Problems[i])
	}
	return i >= 0
}

// Nodes lists the nodes to choose from, if there are several.
func (v *view) Nodes() []string {
	var nodes []string
	if v.Report.Input != nil {
		nodes = slices.Clone(v.Report.Input.Nodes)
	}
	for _, f := range v.Findings {
		nodes = append(nodes, f.Node)
	}
	slices.Sort(nodes)
	if nodes = slices.Compact(nodes); len(nodes) < 2 {
		return nil
	}
	return nodes
}

// nodeRows is the table of a cluster view, and how many sound nodes it leaves out.
type nodeRows struct {
	Shown []render.NodeRow
	Quiet int
}

// NodeRows is for a cluster view.
func (v *view) NodeRows() nodeRows {
	shown, quiet := render.NodeRows(v.Report, false)
	return nodeRows{shown, quiet}
}

// UnseenNodes says which nodes a cluster view lacks.
func (v *view) UnseenNodes() []string { return render.UnseenNodes(v.Report) }

// Periods are the choices of how far back to look.
func (*view) Periods() []string { return []string{"15m", "1h", "6h", "1d", "7d"} }

// HasPanel reports whether anything on the page can be chosen.
func (v *view) HasPanel() bool { return len(v.Findings) > 0 || len(v.Charts) > 0 }

// abridged is the start of a list, and how many items follow it.
type abridged struct {
	Shown []string
	More  int
}

// Warnings are those about the input, as many as fit under the verdict.
func (v *view) Warnings() abridged {
	const most = 8
	if v.Report.Input == nil {
		return abridged{}
	}
	all := v.Report.Input.Warnings
	return abridged{Shown: all[:min(len(all), most)], More: max(len(all)-most, 0)}
}

// SkippedFiles counts the files that an analysis did not read.
func (v *view) SkippedFiles() (files int) {
	for _, skipped := range v.Report.Input.Skipped {
		files += skipped.Files()
	}
	return files
}

// end is where the finding's bar stops. Saved logs show a fault only as far as
// its last evidence.
func (f *finding) end(r *model.Report) time.Time {
	end := r.Time
	switch {
	case !f.Active():
		end = *f.ResolvedAt
	case r.Input != nil:
		end = f.LastSeen
	}
	return model.Later(f.Since, end)
}
