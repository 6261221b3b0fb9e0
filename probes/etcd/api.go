package etcd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

const (
	etcdLimit = 4 * time.Second
	// etcdHealthLimit outlasts etcd's own limit of seven seconds, so that etcd
	// gives its reason and does not log a cancelled request.
	etcdHealthLimit   = 8 * time.Second
	etcdConnectionAge = time.Minute
	maxMembers        = 32
)

// etcdStatus is what a member knows without asking the others.
type etcdStatus struct {
	id, clusterID        string
	hasLeader, isLearner bool
	// errors has the alarms, as in "memberID:1 alarm:NOSPACE".
	errors string
}

func askStatus(ctx context.Context, conn *dial.Conn, t *dial.Trace) (etcdStatus, error) {
	var reply etcdserverpb.StatusResponse
	err := conn.Call(ctx, t, "status", etcdserverpb.Maintenance_Status_FullMethodName, etcdLimit, &etcdserverpb.StatusRequest{}, &reply)
	return etcdStatus{
		id: hexID(reply.GetHeader().GetMemberId()), clusterID: hexID(reply.GetHeader().GetClusterId()),
		hasLeader: reply.GetLeader() != 0, isLearner: reply.GetIsLearner(),
		errors: strings.Join(reply.GetErrors(), " "),
	}, err
}

// etcdPeer is one member of the cluster, perhaps this node's.
type etcdPeer struct {
	id, name, url string
	learner       bool
}

func (p etcdPeer) displayName() string { return cmp.Or(p.name, p.id) }

// askMembers needs no quorum.
func askMembers(ctx context.Context, conn *dial.Conn, t *dial.Trace) ([]etcdPeer, error) {
	var reply etcdserverpb.MemberListResponse
	err := conn.Call(ctx, t, "members", etcdserverpb.Cluster_MemberList_FullMethodName, etcdLimit, &etcdserverpb.MemberListRequest{}, &reply)
	var peers []etcdPeer
	for _, member := range reply.GetMembers()[:min(len(reply.GetMembers()), maxMembers)] {
		peer := etcdPeer{id: hexID(member.GetID()), name: oneline.FromNode(member.GetName()), learner: member.GetIsLearner()}
		if urls := member.GetPeerURLs(); len(urls) > 0 {
			peer.url = oneline.FromNode(urls[len(urls)-1])
		}
		peers = append(peers, peer)
	}
	return peers, err
}

func hexID(id uint64) string { return strconv.FormatUint(id, 16) }

// etcdHealth is the verdict of /health, which needs a quorum.
type etcdHealth struct {
	healthy bool
	// reason is empty before etcd 3.5.
	reason string
}

func askHealth(ctx context.Context, conn *dial.Conn, t *dial.Trace, limit time.Duration) (etcdHealth, error) {
	got, err := conn.Get(ctx, t, "health", "/health", limit)
	if err != nil {
		return etcdHealth{}, err
	}
	var verdict struct{ Health, Reason string }
	if json.NewDecoder(strings.NewReader(got.Body)).Decode(&verdict) != nil || verdict.Health == "" {
		t.FailLastStage()
		return etcdHealth{}, fmt.Errorf("health: HTTP %d, and not etcd's answer", got.Code)
	}
	return etcdHealth{healthy: got.Code == http.StatusOK && verdict.Health == "true", reason: verdict.Reason}, nil
}
