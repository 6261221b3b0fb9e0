package etcd

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/probes/dial"
)

// peerReply is what came of asking a member on its peer port, as its peers do.
type peerReply struct {
	err error
	// clusterID is empty unless it answered.
	clusterID string
	// hasAnswered says that it once did, so nothing keeps the agent alone from reaching it.
	hasAnswered bool
	downSince   time.Time
}

// isDown reports whether the member itself failed to answer. One that refuses our
// certificate is up.
func (r *peerReply) isDown() bool {
	return r != nil && r.err != nil && !dial.IsTLSAlert(r.err) && dial.KindOf(r.err) != dial.AgentLimit
}

// isCutOff reports whether not even its machine answered.
func (r *peerReply) isCutOff() bool { return r.isDown() && dial.IsUnanswered(r.err) }

// askPeers asks the other voters. etcd's own list of connected peers is not enough: it
// can take a minute to notice one that is frozen or cut off.
func (p *memberCheck) askPeers(ctx context.Context) {
	c := &p.cluster
	others := slices.DeleteFunc(c.voters(), func(peer etcdPeer) bool { return peer.id == c.self })
	replies := make([]*peerReply, len(others))
	dial.InParallel(len(others), func(i int) { replies[i] = p.askPeer(ctx, others[i]) })
	before := c.replies
	c.replies = map[string]*peerReply{}
	for i, reply := range replies {
		if reply == nil {
			continue
		}
		last := cmp.Or(before[others[i].id], &peerReply{})
		if reply.hasAnswered = last.hasAnswered || reply.err == nil; reply.isDown() {
			reply.downSince = cmp.Or(last.downSince, time.Now())
		}
		c.replies[others[i].id] = reply
	}
	if c.nodes = nil; c.hasLeader && slices.ContainsFunc(others, c.hasLost) && p.env.Nodes != nil {
		// Without the list no member is called stale.
		c.nodes, _ = p.env.Nodes(ctx)
	}
}

// askPeer returns nil if the peer would log the attempt as an error.
func (p *memberCheck) askPeer(ctx context.Context, peer etcdPeer) *peerReply {
	at, err := url.Parse(peer.url)
	if err != nil || !host.IsPort(at.Port()) {
		return nil
	}
	conn := dial.Conn{Endpoint: host.Endpoint{Address: at.Host, Secure: at.Scheme == "https"}}
	defer conn.Close()
	if conn.Endpoint.Secure {
		if conn.Identity = p.peerIdentity; conn.Identity == nil || time.Now().After(conn.Identity.Leaf.NotAfter) {
			return nil
		}
	}
	var reply peerReply
	reply.err = conn.Stream(ctx, p.env.Trace("etcd-peer", at.Host), "members", "/members", dial.ConnectLimit, func(response *http.Response) error {
		if id, err := strconv.ParseUint(response.Header.Get("X-Etcd-Cluster-ID"), 16, 64); err == nil {
			reply.clusterID = hexID(id)
		}
		return nil
	})
	return &reply
}

func (p etcdPeer) host() string {
	if at, err := url.Parse(p.url); err == nil {
		return at.Hostname()
	}
	return ""
}
