package probes

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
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
	id        string
	hasLeader bool
	// complaints has the alarms, as in "memberID:1 alarm:NOSPACE".
	complaints string
}

func askStatus(ctx context.Context, l *link, t *trace) (etcdStatus, error) {
	const header, leader, complaints = 1, 4, 8
	const memberID = 2
	reply, err := l.call(ctx, t, "status", "/etcdserverpb.Maintenance/Status", nil, etcdLimit)
	status := etcdStatus{id: hexID(reply.one(header).uint(memberID)), hasLeader: reply.uint(leader) != 0}
	for _, complaint := range reply.all(complaints) {
		status.complaints += string(complaint) + " "
	}
	return status, err
}

// etcdPeer is one member of the cluster, perhaps this node's.
type etcdPeer struct {
	id, name, url string
	learner       bool
}

// askMembers needs no quorum.
func askMembers(ctx context.Context, l *link, t *trace) ([]etcdPeer, error) {
	const members = 2
	const id, name, peerURLs, isLearner = 1, 2, 3, 5
	reply, err := l.call(ctx, t, "members", "/etcdserverpb.Cluster/MemberList", nil, etcdLimit)
	var peers []etcdPeer
	for _, member := range reply.all(members) {
		if len(peers) < maxMembers {
			peers = append(peers, etcdPeer{
				id: hexID(member.uint(id)), name: brief(string(member.one(name))),
				url: brief(string(member.one(peerURLs))), learner: member.uint(isLearner) != 0,
			})
		}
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

func askHealth(ctx context.Context, l *link, t *trace, limit time.Duration) (etcdHealth, error) {
	got, err := l.get(ctx, t, "health", "/health", limit)
	if err != nil {
		return etcdHealth{}, err
	}
	var verdict struct{ Health, Reason string }
	if json.NewDecoder(strings.NewReader(got.body)).Decode(&verdict) != nil || verdict.Health == "" {
		t.reject()
		return etcdHealth{}, fmt.Errorf("health: HTTP %d, and not etcd's answer", got.code)
	}
	return etcdHealth{healthy: got.code == http.StatusOK && verdict.Health == "true", reason: verdict.Reason}, nil
}
