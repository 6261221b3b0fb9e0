package engine

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Each agent tells of a fault as its own node sees it. The rules in this file make one
// tree of their reports, with its root on the node that is to blame.

// homeOf finds the node whose etcd member a sighting is about. Where the asking node does not know
// the member's ID, as on a worker, it is the only control-plane node that is silent or in trouble.
func (e *Engine) homeOf(sighting *item, items []*item) *model.Peer {
	id, isMember := strings.CutPrefix(sighting.Subject, model.EtcdPeerPrefix)
	if !isMember || id == "" {
		return e.homeOfEndpoint(sighting)
	}
	var (
		suspects          []*model.Peer
		masters, expected int
	)
	for i := range e.peers {
		p := &e.peers[i]
		if p.EtcdID == id {
			return p
		}
		if !p.ControlPlane {
			continue
		}
		if masters++; p.Etcd != nil {
			expected = max(expected, p.Etcd.ExpectedMembers)
		}
		inTrouble := slices.ContainsFunc(items, func(it *item) bool {
			return it.Node == p.Node && !isAboutElsewhere(it.Subject) && (it.takesMemberOut() || it.problem.Breaks == model.Etcd)
		})
		if (inTrouble || p.State != model.PeerAnswered) && !slices.Contains(sighting.seenFrom, p.Node) {
			suspects = append(suspects, p)
		}
	}
	if len(suspects) != 1 || masters < expected {
		return nil
	}
	return suspects[0]
}

// homeOfEndpoint finds the node behind an address of etcd that fails.
func (e *Engine) homeOfEndpoint(sighting *item) *model.Peer {
	hostOf := func(address string) string { return address[:max(strings.LastIndexByte(address, ':'), 0)] }
	name := hostOf(sighting.Subject)
	i := slices.IndexFunc(e.peers, func(p model.Peer) bool { return p.Node == name || hostOf(p.Address) == name })
	if i < 0 || sighting.problem.SignOf != model.Etcd {
		return nil
	}
	return &e.peers[i]
}

// quorumSide names the nodes whose members have a leader. One that is alone has left the others.
func (e *Engine) quorumSide() (nodes []string) {
	for _, p := range e.peers {
		if p.Etcd != nil && p.Etcd.Healthy && p.Etcd.ExpectedMembers > 1 {
			nodes = append(nodes, p.Node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// isAboutElsewhere reports whether the subject means the same on every node.
func isAboutElsewhere(subject string) bool {
	if strings.HasPrefix(subject, model.EtcdPeerPrefix) {
		return true
	}
	at := strings.LastIndexByte(subject, ':')
	if _, err := netip.ParseAddrPort("0.0.0.0" + subject[max(at, 0):]); err != nil || at <= 0 {
		return false
	}
	return !strings.ContainsAny(subject, "/ ") && !isLoopbackAddress(subject)
}

// mergeSightings leaves one finding for what several nodes see of another, and moves one
// about an etcd member to that member's node. The asking node's wording is kept.
func (e *Engine) mergeSightings(items []*item) []*item {
	if len(e.peers) == 0 {
		return items
	}
	first, into := map[model.Key]*item{}, map[*item]*item{}
	for _, it := range items {
		// What a node's own fault explains is about that node.
		if !isAboutElsewhere(it.Subject) || it.cause != nil && !isAboutElsewhere(it.root().Subject) {
			continue
		}
		kept := cmp.Or(first[it.key()], it)
		if first[it.key()], kept.seenFrom = kept, append(kept.seenFrom, it.Node); kept != it {
			into[it] = kept
			kept.Severity, kept.Since = max(kept.Severity, it.Severity), model.Earlier(kept.Since, it.Since)
			kept.First, kept.total.since = kept.Since, kept.Since
		}
	}
	// All are placed before any moves, or the map's order would decide.
	for _, it := range first {
		it.home = e.homeOf(it, items)
	}
	for _, it := range first {
		switch {
		case it.home != nil:
			it.Node = it.home.Node
		case len(it.seenFrom) > 1:
			it.Node = Cluster
		default:
			it.seenFrom = nil
		}
	}
	items, moved := withoutMerged(items, into)
	for _, it := range items {
		it.follow(moved[it])
	}
	return append(items, e.unreachableMembers(items)...)
}

// follow gives a root this cause, unless that makes a circle or hides it under a lesser finding.
func (it *item) follow(cause *item) {
	if cause != nil && it.cause == nil && !cause.followsFrom(it) && (cause.Severity > model.Info || it.Severity == model.Info) {
		it.cause = cause
	}
}

// unreachableMembers reports the nodes that neither etcd nor the asking agent can reach,
// while the rest have a leader.
func (e *Engine) unreachableMembers(items []*item) (found []*item) {
	problems, side := e.config.Catalog.WithRule(catalog.CutOff), e.quorumSide()
	for _, lost := range items {
		peer := lost.home
		if len(problems) == 0 || len(side) == 0 || !lost.isPeer || lost.cause != nil || peer == nil || peer.State != model.PeerUnreachable {
			continue
		}
		rec := &record{
			Node: peer.Node, Problem: problems[0].Name, Subject: string(model.Etcd), Component: model.Etcd,
			Since: lost.Since, First: lost.Since, Last: lost.Last, Open: true, OpenedAt: lost.Since, Count: 1, Seen: lost.Seen,
		}
		rec.Description.Summary = fmt.Sprintf("%s is cut off from %s, or its machine is down: neither its etcd member nor its agent can be reached", peer.Node, model.List(side))
		rec.Description.Public.Summary = rec.Description.Summary
		v := verdict{Severity: problems[0].Severity}
		if peer.Cordoned { // as for a planned reboot
			v.Severity = lost.Severity
		}
		it := e.node(peer.Node).item(rec, problems[0], v, lost.seenUntil)
		lost.cause, found = it, append(found, it)
	}
	return found
}

// joinNodes links findings across nodes, once each has the cause that the packs give it.
func (e *Engine) joinNodes(items []*item) {
	e.linkSpread(items)
	if len(e.peers) == 0 {
		return
	}
	ofOwnMember := map[string]*item{}
	for _, it := range items {
		if best := ofOwnMember[it.Node]; it.Component == model.Etcd && !isAboutElsewhere(it.Subject) && it.origin != nil &&
			(best == nil || it.Severity > model.Info && (best.Severity == model.Info || it.takesMemberOut() && !best.takesMemberOut())) {
			ofOwnMember[it.Node] = it
		}
	}
	for _, it := range items {
		switch {
		case it.home != nil:
			// The member's own agent knows better than a client why it fails.
			own := ofOwnMember[it.Node]
			if own != nil && own.Severity > model.Info && it.cause != nil && it.cause.Node != it.Node {
				it.cause = nil
			}
			it.follow(own)
		case it.absent != nil && it.Node == Cluster:
			placeLoss(it, items)
		}
	}
	if side := e.quorumSide(); len(side) > 0 {
		for _, it := range items {
			if it.takesMemberOut() || it.isPeer {
				it.root().quorumSide = side
			}
		}
	}
}

func (it *item) takesMemberOut() bool {
	return it.problem.Has(catalog.CutOff) || IsOwnMemberDown(it.problem, it.Component, it.Subject)
}

// placeLoss puts a loss of quorum under the one fault that took all of the members out.
// Otherwise it is the root, above the absences that nothing explains.
func placeLoss(loss *item, items []*item) {
	for _, it := range items {
		if it != loss && it.problem.Has(catalog.QuorumLost) {
			it.follow(loss)
		}
	}
	shared := loss.absent[0].root()
	if !shared.problem.Has(catalog.MemberDown) && !slices.ContainsFunc(loss.absent, func(a *item) bool { return a.root() != shared }) {
		loss.follow(shared)
		return
	}
	for _, a := range loss.absent {
		if root := a.root(); root.problem.Has(catalog.MemberDown) {
			root.follow(loss)
		}
	}
}

// withoutDisprovedLosses drops a loss of quorum that was worked out from absences, if a
// member has a leader after all.
func (e *Engine) withoutDisprovedLosses(losses []*item) []*item {
	if len(e.quorumSide()) > 0 {
		return nil
	}
	return losses
}
