package etcd

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
)

// atOnce is how close together peers must be lost for that to look like one partition.
const atOnce = 30 * time.Second

// explainNoLeader says why this member has no leader, if asking its peers has shown it.
func (c *clusterView) explainNoLeader(pace dial.Pace) (model.Symptom, bool) {
	voters := c.voters()
	var down, foreign []etcdPeer
	for _, peer := range voters {
		if c.replies[peer.id].isDown() {
			down = append(down, peer)
		} else if c.isForeign(peer) {
			foreign = append(foreign, peer)
		}
	}
	hasQuorumWithout := func(peers []etcdPeer) bool { return len(voters)-len(peers) > len(voters)/2 }
	switch {
	case c.hasLeader:
		return model.Symptom{}, false
	case len(foreign) > 0 && !hasQuorumWithout(foreign):
		return model.Symptom{
			Problem: etcdClusterMismatch, Weight: model.Proof, Unexpected: true,
			Summary: fmt.Sprintf("This node's etcd member has the data of cluster %s, but most of its peers (%s) have that of cluster %s",
				c.clusterID, model.List(names(foreign)), c.replies[foreign[0].id].clusterID),
			Evidence: c.evidence(foreign...),
		}, true
	case len(down) == 0 || hasQuorumWithout(down):
		return model.Symptom{}, false
	}
	symptom := model.Symptom{Problem: etcdQuorumLost, Evidence: c.evidence(down...)}
	// With no leader as well, there is nothing to wait for.
	if !slices.ContainsFunc(down, func(peer etcdPeer) bool { return !c.hasLost(peer) }) {
		symptom.Weight = model.Proof
	}
	if c.lostAsByPartition(down, pace) {
		symptom.Problem, symptom.Severity = etcdMemberCutOff, model.Critical
		symptom.Summary = fmt.Sprintf("This node is cut off from %s, unless those machines are all down. This side has %d of %d etcd members, and no quorum",
			model.List(names(down)), len(voters)-len(down), len(voters))
		if len(down) > len(voters)/2 {
			symptom.Summary += fmt.Sprintf("; the other side has %d, which is a quorum", len(down))
		}
		return symptom, true
	}
	verb := "are down at once"
	if len(down) == 1 {
		verb = "is down"
	}
	symptom.Summary = fmt.Sprintf("etcd has no quorum: of its %d members, %s %s", len(voters), model.List(names(down)), verb)
	return symptom, true
}

// lostAsByPartition reports whether several machines fell silent together.
func (c *clusterView) lostAsByPartition(down []etcdPeer, pace dial.Pace) bool {
	return len(down) > 1 && !slices.ContainsFunc(down, func(peer etcdPeer) bool {
		return !c.replies[peer.id].isCutOff() || c.replies[peer.id].downSince.Sub(c.replies[down[0].id].downSince).Abs() > pace.Scaled(atOnce)
	})
}

func (c *clusterView) isForeign(peer etcdPeer) bool {
	reply := c.replies[peer.id]
	return reply != nil && reply.clusterID != "" && c.clusterID != "" && reply.clusterID != c.clusterID
}

// staleness says what shows that a lost member's machine has gone for good, if anything does.
func (c *clusterView) staleness(lost etcdPeer) string {
	hasNode := func(peer etcdPeer) bool { return slices.ContainsFunc(c.nodes, c.published(peer).IsOn) }
	onNodes := len(c.nodes) > 0
	for _, peer := range c.members {
		if peer.id == c.self || c.isConnected(peer) {
			if peer.name != "" && peer.name == lost.name {
				return "a running member, " + peer.id + ", has the same name"
			}
			// Members that run outside the cluster have no Node either.
			onNodes = onNodes && hasNode(peer)
		}
	}
	if onNodes && !hasNode(lost) {
		return "no Node has its name or its address"
	}
	return ""
}

func (c *clusterView) evidence(peers ...etcdPeer) []model.Evidence {
	var texts []string
	for _, peer := range peers {
		if c.active != nil && !c.active[peer.id] {
			texts = append(texts, strings.TrimSpace("this node's member has no connection to member "+peer.id+" "+peer.url))
		}
		switch reply := c.replies[peer.id]; {
		case reply == nil:
		case reply.err != nil:
			texts = append(texts, peer.displayName()+" "+dial.Describe(reply.err)+" at "+peer.url+" ("+reply.err.Error()+")")
		default:
			texts = append(texts, peer.url+" answers as a member of cluster "+reply.clusterID)
		}
	}
	return probes.Evidence(texts...)
}

func names(peers []etcdPeer) []string {
	all := make([]string, len(peers))
	for i, peer := range peers {
		all[i] = peer.displayName()
	}
	slices.Sort(all)
	return all
}
