package etcd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
)

// clusterView is the cluster as this node's member sees it.
type clusterView struct {
	self string
	// isLearner says that this node's member has no vote. A learner does not list the members.
	isLearner bool
	members   []etcdPeer
	// active is nil while the metrics cannot be read.
	active map[string]bool
	known  []string
	// needsFreshMetrics asks for fresh metrics at each attempt, so that a finding neither
	// opens nor lingers on one old scrape.
	needsFreshMetrics bool
}

func (c *clusterView) update(metrics *etcdMetrics) {
	c.self, c.active, c.known = cmp.Or(metrics.id, c.self), metrics.active, metrics.known
	c.isLearner = metrics.isLearner
}

func (c *clusterView) ownName() string {
	if i := slices.IndexFunc(c.members, func(m etcdPeer) bool { return m.id == c.self }); i >= 0 {
		return c.members[i].name
	}
	return ""
}

// voters lists the members that count towards quorum, or none if unknown.
func (c *clusterView) voters() []etcdPeer {
	voters := slices.DeleteFunc(slices.Clone(c.members), func(m etcdPeer) bool { return m.learner })
	if len(c.members) == 0 {
		for _, id := range c.known {
			voters = append(voters, etcdPeer{id: id})
		}
	}
	return voters
}

// expected is the cluster's size. Without a member list it is a lower bound:
// --initial-cluster names only those that were there when this member joined.
func (c *clusterView) expected(initialMembers int) int {
	if voters := c.voters(); len(voters) > 0 {
		return len(voters)
	}
	connected := 0
	for _, up := range c.active {
		if up {
			connected++
		}
	}
	if connected == 0 {
		return initialMembers
	}
	return max(initialMembers, connected+1)
}

// judge adds the peers that are down. The engine works out whether that has cost the quorum.
func (c *clusterView) judge(hasLeader bool, snapshot *model.Snapshot) {
	voters := c.voters()
	c.needsFreshMetrics = !hasLeader
	// With a leader among several there must be a connection, so an etcd that
	// lists none is too old to tell.
	if c.active == nil || hasLeader && len(c.active) == 0 {
		return
	}
	allUp := len(voters) > 0
	for _, peer := range voters {
		subject := model.EtcdPeerPrefix + peer.id
		if peer.id == c.self {
			continue
		}
		if c.active[peer.id] {
			snapshot.Disproves = append(snapshot.Disproves, model.Key{Problem: etcdMemberDown, Subject: subject})
			continue
		}
		c.needsFreshMetrics, allUp = true, false
		name := cmp.Or(peer.name, peer.id)
		symptom := model.Symptom{
			Problem: etcdMemberDown, Subject: subject, Member: name,
			Summary:  "etcd member " + name + " is down, or cut off from this node",
			Evidence: probes.Evidence(strings.TrimSpace("this node's member has no connection to member " + peer.id + " " + peer.url)),
		}
		if hasLeader {
			symptom.Summary += "; quorum is kept"
		}
		snapshot.Symptoms = append(snapshot.Symptoms, symptom)
	}
	if allUp {
		snapshot.Disproves = append(snapshot.Disproves, model.Key{Problem: etcdMemberDown})
	}
}
