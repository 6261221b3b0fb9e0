package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// NodeRow says in a few words how one node of a cluster view is.
type NodeRow struct {
	*model.Peer
	// Member is the state of its etcd member, as its own agent sees it.
	Member string
	// Says is its worst finding, or why nothing is known of its findings.
	Says     string
	Severity model.Severity
}

// NodeRows lists the asking node, the control plane, and the other nodes that have
// something to tell. It also counts those that have not.
func NodeRows(r *model.Report, all bool) (rows []NodeRow, quiet int) {
	worst := map[string]*model.Finding{}
	for i := range r.Findings {
		if f := &r.Findings[i]; worst[f.Node] == nil || worst[f.Node].Severity < model.Warning && f.Severity > worst[f.Node].Severity {
			worst[f.Node] = f
		}
	}
	for i := range r.Cluster.Nodes {
		row := NodeRow{Peer: &r.Cluster.Nodes[i], Says: "no problem found"}
		f := worst[row.Node]
		switch {
		case row.State != model.PeerAnswered:
			row.Says, row.Severity = strings.TrimSuffix(row.Failure+"; "+row.Known, "; "), model.Warning
		case f != nil && f.Severity > model.Info:
			row.Says, row.Severity = string(f.Problem), f.Severity
			if !f.IsRoot() {
				row.Says += ", as an effect"
			}
		case len(row.OutOfService) > 0:
			row.Says = "out of service: " + componentList(row.OutOfService)
		case !all && i > 0 && !row.ControlPlane && len(r.Cluster.Nodes) > fewNodes:
			quiet++
			continue
		}
		if row.Omitted > 0 {
			row.Says += "; " + model.Count(row.Omitted, "more finding") + " not sent"
		}
		if row.Maintenance {
			row.Says += "; under maintenance"
		}
		if row.Etcd != nil {
			row.Member = "down, or no leader"
			if row.Etcd.Healthy {
				row.Member = fmt.Sprintf("up, in a cluster of %d", max(row.Etcd.ExpectedMembers, 1))
			}
		}
		rows = append(rows, row)
	}
	return rows, quiet
}

const fewNodes = 12

func componentList(components []model.Component) string {
	names := make([]string, len(components))
	for i, c := range components {
		names[i] = string(c)
	}
	return strings.Join(names, ", ")
}

func (p *reportPrinter) nodes() {
	if p.report.Cluster == nil {
		return
	}
	all, quiet := NodeRows(p.report, p.Verbose)
	shown := p.limit(len(all), 2*fewNodes)
	rows := [][]cell{header("NODE", "AGENT", "ETCD MEMBER", "FINDS")}
	for _, row := range all[:shown] {
		color := plain
		if row.Severity > 0 {
			color = severityStyle(row.Severity)
		}
		rows = append(rows, []cell{{plain, row.Node}, {plain, string(row.State)}, {plain, row.Member}, {color, row.Says}})
	}
	p.heading(cell{bold, "Nodes"})
	p.table(2, rows)
	if shown < len(all) {
		p.omitted(2, model.Count(len(all)-shown, "more node")+" with a finding or no answer")
	}
	if quiet > 0 {
		p.omitted(2, model.Count(quiet, "node")+" with no problem")
	}
}

// silentNodes are those of which a cluster view has no report.
func silentNodes(r *model.Report) (silent []model.Peer) {
	if r.Cluster == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Cluster.Nodes), func(p model.Peer) bool { return p.State == model.PeerAnswered })
}

// UnseenNodes names what a cluster view could not see.
func UnseenNodes(r *model.Report) (list []string) {
	const named = 5
	if r.Cluster == nil {
		return nil
	}
	silent := silentNodes(r)
	for _, peer := range silent[:min(len(silent), named)] {
		list = append(list, peer.Node+": "+peer.Failure)
	}
	if len(silent) > named {
		list = append(list, model.Count(len(silent)-named, "more node")+" without an answer")
	}
	return append(list, r.Cluster.Unseen...)
}

func clusterScope(r *model.Report) string {
	asked := len(r.Cluster.Nodes)
	text := fmt.Sprintf("As of %s, seen from %s; %d of %s answered", Moment(r.Time), r.Node, asked-len(silentNodes(r)), model.Count(asked, "node"))
	if n := r.Cluster.NotAsked; n > 0 {
		text += "; " + model.Count(n, "worker") + " not asked"
	}
	return text
}

// onAsker marks what a cluster view shows only of the node that asked.
func onAsker(r *model.Report) string {
	if r.Cluster == nil {
		return ""
	}
	return on(r.Node)
}
