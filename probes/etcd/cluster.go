package etcd

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes/dial"
)

// clusterView is the cluster as this node's member sees it.
type clusterView struct {
	self, clusterID string
	// isLearner says that this node's member has no vote. A learner does not list the members.
	isLearner bool
	hasLeader bool
	members   []etcdPeer
	// active is nil while the metrics cannot be read.
	active map[string]bool
	known  []string
	// replies are those of the peers that could be asked.
	replies map[string]*peerReply
	// nodes is the cluster's Nodes, while a member is lost and they can be listed.
	nodes []model.ClusterNode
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

// hasLost reports whether a peer has stopped answering, or this node's member says that it has no
// connection to it. With a leader among several there must be one, so an etcd that lists none is too old to tell.
func (c *clusterView) hasLost(peer etcdPeer) bool {
	if reply := c.replies[peer.id]; reply.isDown() && reply.hasAnswered || c.isForeign(peer) {
		return true
	}
	return peer.id != c.self && c.active != nil && !c.active[peer.id] && (!c.hasLeader || len(c.active) > 0)
}

func (c *clusterView) isConnected(peer etcdPeer) bool { return c.active[peer.id] && !c.hasLost(peer) }

func (c *clusterView) published(peer etcdPeer) model.EtcdPeer {
	return model.EtcdPeer{ID: peer.id, Name: peer.name, Host: peer.host(), IsOwn: peer.id == c.self, Connected: c.isConnected(peer)}
}

func (c *clusterView) publishedMembers() (all []model.EtcdPeer) {
	for _, peer := range c.members {
		if peer.host() != "" {
			all = append(all, c.published(peer))
		}
	}
	return all
}

// judge adds the peers that are lost, and what that means for quorum.
func (c *clusterView) judge(pace dial.Pace, snapshot *model.Snapshot) {
	voters := c.voters()
	c.needsFreshMetrics = !c.hasLeader
	why, isExplained := c.explainNoLeader(pace)
	if isExplained {
		snapshot.Symptoms = append(snapshot.Symptoms, why)
	}
	connected := 0
	for _, peer := range voters {
		subject := model.EtcdPeerPrefix + peer.id
		switch {
		case c.hasLost(peer):
			c.needsFreshMetrics = true
			snapshot.Symptoms = append(snapshot.Symptoms, c.lostPeer(peer, why.Problem != etcdClusterMismatch)...)
		case c.active[peer.id]:
			connected++
			snapshot.Disproves = append(snapshot.Disproves, model.Key{Problem: etcdMemberDown, Subject: subject}, model.Key{Problem: etcdClusterMismatch, Subject: subject})
		}
	}
	if c.active != nil && connected == len(voters)-1 {
		snapshot.Disproves = append(snapshot.Disproves, model.Key{Problem: etcdMemberDown})
	}
	// Whoever else calls this member, it has the data of the majority.
	if c.hasLeader && connected > 0 {
		snapshot.Disproves = append(snapshot.Disproves, model.Key{Problem: etcdClusterMismatch, Subject: string(model.Etcd)})
	}
}

// lostPeer says that a peer is lost, and why if that is known.
func (c *clusterView) lostPeer(peer etcdPeer, mayBeForeign bool) []model.Symptom {
	name, reply := peer.displayName(), c.replies[peer.id]
	down := model.Symptom{
		Problem: etcdMemberDown, Subject: model.EtcdPeerPrefix + peer.id, Member: name,
		Summary: "etcd member " + name + " is down, or cut off", Evidence: c.evidence(peer),
	}
	cause := down
	switch {
	case reply.isCutOff():
		down.Summary = "etcd member " + name + " is cut off, or its machine is down"
	case reply.isDown():
		down.Summary = "etcd member " + name + " is down: it " + dial.Describe(reply.err)
	case reply != nil:
		down.Summary = "etcd member " + name + " runs, but has no connection with its peers"
	}
	// No certificate explains a port that is closed or silent.
	if reply.isDown() && dial.KindOf(reply.err) != dial.Broken {
		down.OnlyBecause = []model.Explanation{
			model.Explanation(etcdStaleMember), model.Explanation(etcdMemberCutOff), model.Explanation(nodeLinkDown), model.Explanation(nodeAddressLost),
		}
	}
	if c.hasLeader {
		down.Summary += "; quorum holds"
	}
	switch stale := c.staleness(peer); {
	case mayBeForeign && c.isForeign(peer):
		cause.Problem, cause.Severity = etcdClusterMismatch, model.Warning
		cause.Summary = fmt.Sprintf("etcd member %s has another cluster's data: it answers as one of cluster %s, and this is cluster %s", name, reply.clusterID, c.clusterID)
	case c.hasLeader && stale != "":
		voters := len(c.voters())
		cause.Problem = etcdStaleMember
		cause.Summary = fmt.Sprintf("etcd still lists the member %s (ID %s), which is gone: %s. It counts towards quorum, which takes %d of %d members",
			name, peer.id, stale, voters/2+1, voters)
	default:
		return []model.Symptom{down}
	}
	return []model.Symptom{cause, down}
}
