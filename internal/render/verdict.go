package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// Level is the one word that sums up a report.
type Level string

// Incomplete means that nothing is wrong in what could be seen, which is not all.
const (
	Critical   Level = "critical"
	Warning    Level = "warning"
	Incomplete Level = "incomplete"
	Unsettled  Level = "settling"
	Healthy    Level = "ok"
)

// Verdict is a report's first words.
type Verdict struct {
	Level Level
	Outcome
	// Headline names the root cause of the worst trouble.
	Headline string
	// Extent says what follows from it, and what else is wrong.
	Extent string
	// Scope says what was looked at, and when.
	Scope string
	// Unseen names each input and source that could have held a fault and was not
	// seen in full, with the reason.
	Unseen []string
	// Notices say what is out of service, that the node is under maintenance, and what
	// a filter or a limit has left out.
	Notices []string
}

// Judge sums up r, whose findings roots holds.
func Judge(r *model.Report, roots []*Tree) Verdict {
	v := Verdict{Level: Healthy, Headline: "no problem found" + on(subjectOf(r)), Scope: scope(r), Unseen: unseen(r), Notices: notices(r)}
	failing, seeing := sourceNames(r, model.SourceFailing), sourceNames(r, model.SourceOK)
	// A source that cannot see is no fault of the node, and must not head the report of one.
	roots = slices.DeleteFunc(slices.Clone(roots), func(root *Tree) bool {
		return root.Problem == sourceFailing && root.Explains == 0 && slices.Contains(failing, root.Subject) && (r.Cluster == nil || root.Node == r.Node)
	})
	switch {
	case len(roots) > 0 && roots[0].Worst >= model.Warning:
		v.Level, v.Headline, v.Extent = Level(roots[0].Worst.String()), string(roots[0].Problem)+on(roots[0].Node), extent(roots)
		if !roots[0].Active() && roots[0].EndedBy != model.Unproven {
			v.Headline += " (ended)"
		}
	case len(failing) > 0:
		v.Level = Incomplete
		v.Headline += ", but cannot see " + strings.Join(failing, ", ")
	case len(UnseenNodes(r)) > 0:
		v.Level, v.Headline = Incomplete, "no problem found, but not every node could be asked"
	case r.Input == nil && len(seeing) == 0, r.Input != nil && r.Input.Files == 0:
		v.Level, v.Headline = Incomplete, "nothing has been looked at"+on(r.Node)
	case r.Input == nil && isNoNode(r):
		v.Level, v.Headline = Incomplete, "nothing of a Kubernetes node was found"+on(r.Node)
		v.Extent = "There are no logs, manifests, runtime or kubelet in view. Check --path.rootfs and the mounts."
	case r.Input != nil && len(r.Input.Warnings) > 0:
		v.Level, v.Headline = Incomplete, "no problem found, but not all of the input could be judged"
	case r.Input != nil:
		v.Headline = "no problem found in what was read"
	case len(down(r)) > 0:
		v.Level, v.Headline = Unsettled, "out of service"+on(r.Node)+": "+strings.Join(down(r), ", ")
		v.Extent = "This is expected for a while in a rollout or a boot. It becomes a finding if it lasts."
	case len(r.Settling) > 0 || r.Cluster != nil && slices.ContainsFunc(r.Cluster.Nodes, func(p model.Peer) bool { return len(p.OutOfService) > 0 }):
		v.Level = Unsettled
		v.Headline += " so far"
	}
	v.Outcome = outcome(r, roots, v.Level, len(v.Unseen) > 0)
	return v
}

// subjectOf names the node or the nodes that a live report is about.
func subjectOf(r *model.Report) string {
	if r.Cluster != nil {
		return model.Count(len(r.Cluster.Nodes), "node")
	}
	return r.Node
}

// down names the components that are out of service.
func down(r *model.Report) (names []string) {
	for _, d := range r.Downtime {
		if !d.DownSince.IsZero() {
			names = append(names, string(d.Component))
		}
	}
	return names
}

func notices(r *model.Report) (list []string) {
	for _, d := range r.Downtime {
		if !d.DownSince.IsZero() {
			list = append(list, fmt.Sprintf("%s has been out of service for %s, since %s.", string(d.Component)+onAsker(r), between(d.DownSince, r.Time), Clock(d.DownSince, r.Time)))
		}
	}
	if m := r.Maintenance; m != nil {
		until := ""
		if !m.Until.IsZero() {
			until = " until " + Moment(m.Until)
		}
		list = append(list, "The node is under maintenance"+until+" and pages nobody, because "+m.Reason+".")
	}
	if r.Input != nil && r.Input.Filter != nil {
		list = append(list, "Filtered: only "+filterText(r.Input.Filter)+".")
	}
	return append(list, omissions(r)...)
}

func filterText(f *model.Filter) string {
	var parts []string
	if len(f.Nodes) > 0 {
		parts = append(parts, "on "+strings.Join(f.Nodes, ", "))
	}
	if !f.Since.IsZero() {
		parts = append(parts, "since "+Moment(f.Since))
	}
	if !f.Until.IsZero() {
		parts = append(parts, "until "+Moment(f.Until))
	}
	return "what happened " + strings.Join(parts, ", ")
}

// omissions lists what the limits have cost, apart from what is named as unseen.
func omissions(r *model.Report) (list []string) {
	const most = 6
	for _, omission := range r.Omitted {
		if r.Input == nil || !slices.Contains(r.Input.Warnings, "left out: "+omission.What) {
			list = append(list, "Left out"+on(omission.Node)+": "+omission.What+".")
		}
	}
	if len(list) > most {
		return append(list[:most], "The JSON names "+model.Count(len(list)-most, "more omission")+".")
	}
	return list
}

func unseen(r *model.Report) []string {
	list := UnseenNodes(r)
	if r.Input != nil {
		list = slices.Clone(r.Input.Warnings)
	}
	for _, source := range r.Sources {
		if source.State == model.SourceFailing {
			list = append(list, "the source "+source.Name+": "+source.Detail)
		}
	}
	return list
}

// isNoNode reports whether all that every node has is absent, as under a wrong root.
func isNoNode(r *model.Report) bool {
	absent := sourceNames(r, model.SourceAbsent)
	return !slices.ContainsFunc([]string{"journal", "podlog", "staticpod", "runtime", "kubelet"}, func(name string) bool {
		return !slices.Contains(absent, name)
	})
}

func extent(roots []*Tree) string {
	var parts []string
	if n := roots[0].Explains; n > 0 {
		parts = append(parts, "It explains "+model.Count(n, "other finding")+".")
	}
	const named = 3
	var troubles problemCounts
	for _, root := range roots[1:] {
		if root.Worst >= model.Warning {
			troubles.add(root.Problem)
		}
	}
	var others []string
	for _, each := range troubles {
		if each.count == 1 {
			others = append(others, string(each.problem))
		} else {
			others = append(others, fmt.Sprintf("%s (%d)", each.problem, each.count))
		}
	}
	if len(others) > named+1 {
		others = append(others[:named], "and "+model.Count(len(others)-named, "other problem"))
	}
	if len(others) > 0 {
		parts = append(parts, "Other root causes: "+strings.Join(others, ", ")+".")
	}
	return strings.Join(parts, " ")
}

func scope(r *model.Report) string {
	in := r.Input
	if r.Cluster != nil {
		return clusterScope(r)
	}
	if in == nil {
		return "As of " + Moment(r.Time)
	}
	text := amountRead(in)
	if len(in.Nodes) > 1 {
		text += " from " + model.Count(len(in.Nodes), "node")
	}
	if !in.From.IsZero() {
		text += ", " + Range(in.From, in.To)
	}
	return text
}

func on(node string) string {
	if node == "" {
		return ""
	}
	return " on " + node
}

func sourceNames(r *model.Report, state model.SourceState) []string {
	var names []string
	for _, source := range r.Sources {
		if source.State == state {
			names = append(names, source.Name)
		}
	}
	return names
}
