package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// smallestCluster is assumed when nothing shows more members. In a smaller
// cluster one member's own finding already says it all.
const smallestCluster = 3

func isPeer(problem *catalog.Problem, subject string) bool {
	return problem.Has(catalog.MemberDown) && strings.HasPrefix(subject, model.EtcdPeerPrefix)
}

func (e *Engine) isPeer(rec *record) bool { return isPeer(e.problemOf(rec), rec.Subject) }

// IsOwnMemberDown reports whether a finding means that its node's etcd member is down.
func IsOwnMemberDown(problem *catalog.Problem, component model.Component, subject string) bool {
	return problem.Has(catalog.MemberDown) && !isPeer(problem, subject) || problem.Has(catalog.StaticPodLoop) && component == model.Etcd
}

// looksPlanned reports whether a member's absence is still what a planned
// reboot looks like from here: an orderly stop or a lost peer, and not for long.
func (e *Engine) looksPlanned(rec *record, v verdict, now time.Time) bool {
	switch {
	case rec.Description.Unexpected:
		return false
	case e.isPeer(rec):
		return rec.Last.Sub(rec.Since) < maxGrace
	case rec.SeenByCheck || rec.Logs.Signs > 0:
		return false
	case v.Ended:
		return v.End.Sub(rec.Since) < maxGrace
	}
	// Data that has ended may simply lack the member's next start.
	return e.endOfData != nil || now.Sub(rec.Since) < maxGrace
}

// absence is a time in which one member was down.
type absence struct {
	member   string
	from, to time.Time
	ended    bool
	of       *item
}

// absencesOf gives one absence for each of the finding's episodes.
func absencesOf(member string, it *item) []absence {
	var absences []absence
	for _, episode := range it.ownEpisodes() {
		absences = append(absences, absence{member: member, from: episode.Since, to: episode.Until, ended: true, of: it})
	}
	if latest := &absences[len(absences)-1]; !it.paused {
		if latest.to, latest.ended = it.Last, it.Ended; it.Logs.Lasting || it.SeenByCheck {
			latest.to = it.until()
		}
	}
	return absences
}

// quorumLosses finds the times at which most members were down at once: from
// the members' own nodes, or from one survivor that has no leader.
func (e *Engine) quorumLosses(items []*item, now time.Time) []*item {
	var own []absence
	peersOf := map[string][]absence{}
	for _, it := range items {
		switch {
		case it.Timeless:
		case it.isPeer && it.home != nil:
			own = append(own, absencesOf(it.Node, it)...)
		case it.isPeer:
			peersOf[it.Node] = append(peersOf[it.Node], absencesOf(cmp.Or(it.Member, it.Subject), it)...)
		case IsOwnMemberDown(it.problem, it.Component, it.Subject):
			own = append(own, absencesOf(it.Node, it)...)
		}
	}
	if len(own) == 0 && len(peersOf) == 0 {
		return nil
	}
	members := e.clusterSize()
	losses := e.overlaps(Cluster, own, members)
	for _, survivor := range slices.Sorted(maps.Keys(peersOf)) {
		members := members
		// Of two members, the one that is left has no other way to say that it is alone.
		if counted := e.node(survivor).etcdMembers; counted == 2 {
			members = clusterSize{counted, counted}
		}
		for _, loss := range e.overlaps(survivor, peersOf[survivor], members) {
			known := loss.coincides(catalog.QuorumLost, items) || loss.coincides(catalog.QuorumLost, losses) || loss.coincides(catalog.CutOff, items)
			if !known && loss.coincides(catalog.NoLeader, items) {
				losses = append(losses, loss)
			}
		}
	}
	// They are in order of time on each node, and recur as any other fault does.
	for i, loss := range losses {
		if i > 0 && losses[i-1].Node == loss.Node {
			loss.Earlier = losses[i-1].passOn(losses[i-1].verdict, loss.Since)
		}
		if i+1 == len(losses) || losses[i+1].Node != loss.Node {
			loss.verdict = loss.pausedAt(now, loss.problem, loss.verdict)
		}
	}
	return losses
}

// coincides reports whether one of the others has the rule and holds at the same
// time, on the same node or for the whole cluster.
func (it *item) coincides(rule catalog.Rule, others []*item) bool {
	return slices.ContainsFunc(others, func(other *item) bool {
		return other.problem.Has(rule) && (other.Node == it.Node || other.Node == Cluster) &&
			!other.Since.After(it.Last) && !other.until().Before(it.Since)
	})
}

// clusterSize is how many members there are, as far as that is known.
type clusterSize struct{ least, most int }

// clusterSize goes by the nodes that run a member and by what a check has counted.
// Without a check a manifest may name more, but those are the members of the day
// on which it joined, and some may have left.
func (e *Engine) clusterSize() clusterSize {
	running, counted, named := 0, 0, 0
	for _, n := range e.nodes {
		manifest, hasManifest := n.pods[string(model.Etcd)]
		if hasManifest || n.runsEtcd {
			running++
		}
		counted, named = max(counted, n.etcdMembers), max(named, initialMembers(manifest.StaticPod))
	}
	least := max(running, counted, smallestCluster)
	return clusterSize{least, max(least, cmp.Or(counted, named))}
}

func hasQuorum(members, down int) bool { return members-down > members/2 }

func initialMembers(etcd model.StaticPod) int {
	for _, flag := range etcd.Flags {
		if flag.Name == "initial-cluster" {
			return model.CountEtcdMembers(flag.Value)
		}
	}
	for _, variable := range etcd.Env {
		if variable.Name == "ETCD_INITIAL_CLUSTER" {
			return model.CountEtcdMembers(variable.Value)
		}
	}
	return 0
}

// overlaps sweeps over the absences and returns each stretch without a majority.
func (e *Engine) overlaps(node string, absences []absence, members clusterSize) []*item {
	type edge struct {
		at     time.Time
		begins bool
		absence
	}
	var edges []edge
	for _, a := range absences {
		if a.to.After(a.from) {
			edges = append(edges, edge{a.from, true, a}, edge{a.to, false, a})
		}
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Or(a.at.Compare(b.at), compareBool(a.begins, b.begins)) })
	var (
		losses   []*item
		down     []absence
		involved []absence
		from     time.Time
		certain  bool
	)
	for _, ed := range edges {
		if ed.begins {
			down = append(down, ed.absence)
		} else {
			down = slices.DeleteFunc(down, func(a absence) bool { return a == ed.absence })
		}
		count := len(memberNames(down))
		lost := !hasQuorum(members.least, count)
		certain = certain || !hasQuorum(members.most, count)
		switch {
		case lost && involved == nil:
			from, involved = ed.at, slices.Clone(down)
		case lost && ed.begins:
			involved = append(involved, ed.absence)
		case !lost && involved != nil:
			if loss := e.quorumLoss(node, involved, from, ed.at, ed.ended); loss != nil {
				if loss.Ended && (!ed.of.fellSilent() || ed.to.Before(ed.of.Last)) {
					loss.EndedAt = ed.at
				}
				if !certain {
					loss.downgradeForUnknownClusterSize(members)
				}
				losses = append(losses, loss)
			}
			involved, certain = nil, false
		}
	}
	return losses
}

// downgradeForUnknownClusterSize marks a loss of quorum that the larger cluster would have survived.
func (it *item) downgradeForUnknownClusterSize(members clusterSize) {
	it.Severity = min(it.Severity, model.Warning)
	it.Description.Summary = fmt.Sprintf("If the cluster has %d members, and not the %d that a manifest once named, then %s", members.least, members.most, it.Description.Summary)
	it.Description.Public.Summary = it.Description.Summary
}

func memberNames(absences []absence) []string {
	names := make([]string, len(absences))
	for i, a := range absences {
		names[i] = a.member
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func whoIsDown(names []string, singular, plural string) string {
	if len(names) == 1 {
		return names[0] + " " + singular + " down"
	}
	return strings.Join(names, " and ") + " " + plural + " down at once"
}

func (e *Engine) quorumLoss(node string, involved []absence, from, to time.Time, ended bool) *item {
	const layout = "2006-01-02 15:04:05"
	problems := e.config.Catalog.WithRule(catalog.QuorumLost)
	if len(problems) == 0 || e.ignored.hide(e.nodeOrBlank(node), model.Key{Problem: problems[0].Name, Subject: string(model.Etcd)}, to) {
		return nil
	}
	problem := problems[0]
	names := memberNames(involved)
	rec := &record{
		Node: node, Problem: problem.Name, Subject: string(model.Etcd), Component: model.Etcd,
		Since: from, First: from, Last: to, Open: true, OpenedAt: from, Count: len(names),
	}
	rec.Description.Summary = fmt.Sprintf("etcd had no quorum from %s to %s UTC (%s): %s",
		from.Format(layout), to.Format(layout), to.Sub(from).Round(time.Second), whoIsDown(names, "was", "were"))
	if !ended {
		rec.Description.Summary = fmt.Sprintf("etcd has had no quorum since %s UTC: %s", from.Format(layout), whoIsDown(names, "is", "are"))
	}
	rec.Description.Public.Summary = rec.Description.Summary
	for _, a := range involved[:min(len(involved), maxCheckEvidence)] {
		evidence := model.Evidence{Time: a.from, Source: a.of.Node}
		if lines := a.of.evidence(); len(lines) > 0 {
			evidence.Source, evidence.Line = lines[0].Source, lines[0].Line
		}
		evidence.Text = fmt.Sprintf("%s was down from %s to %s UTC", a.member, a.from.Format(layout), a.to.Format(layout))
		rec.Seen = append(rec.Seen, evidence)
	}
	loss := &item{record: rec, problem: problem, judged: problem.Severity, verdict: verdict{Severity: problem.Severity, Ended: ended, End: to}, seenUntil: to}
	for _, a := range involved {
		loss.absent = append(loss.absent, a.of)
	}
	return loss
}

// namePeers adds to a loss of quorum that a member logged whom that member could not reach.
func namePeers(items []*item) {
	for _, loss := range items {
		if !loss.problem.Has(catalog.QuorumLost) || !loss.Logs.Proven || loss.SeenByCheck {
			continue
		}
		for _, peer := range items {
			name := cmp.Or(peer.Member, strings.TrimPrefix(peer.Subject, model.EtcdPeerPrefix))
			if peer.isPeer && peer.coincides(catalog.QuorumLost, []*item{loss}) && !slices.Contains(loss.lostPeers, name) {
				loss.lostPeers = append(loss.lostPeers, name)
			}
		}
	}
}
