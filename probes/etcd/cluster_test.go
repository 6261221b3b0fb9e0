package etcd

import (
	"context"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes/dial"
)

func TestWhatThePeersRepliesMean(t *testing.T) {
	failed := func(stage string, err error, ago time.Duration) *peerReply {
		failure := new(dial.Trace).Stage(t.Context(), stage, time.Second, func(context.Context) error { return err })
		return &peerReply{err: failure, hasAnswered: true, downSince: time.Now().Add(-ago)}
	}
	var (
		up, foreign = &peerReply{clusterID: "ours"}, &peerReply{clusterID: "theirs"}
		refuses     = failed(dial.StageTCP, syscall.ECONNREFUSED, 0)
		frozen      = failed(dial.StageTLS, context.DeadlineExceeded, 0)
		silent      = failed(dial.StageTCP, context.DeadlineExceeded, 0)
		longGone    = failed(dial.StageTCP, syscall.EHOSTUNREACH, time.Hour)
		firewalled  = &peerReply{err: silent.err}
	)
	for name, c := range map[string]struct {
		b, c      *peerReply
		hasLeader bool
		nodes     string
		// want is the problems in order, and says is part of the first summary.
		want, says string
	}{
		"all answer":                  {b: up, c: up, hasLeader: true},
		"an election":                 {b: up, c: up},
		"only the agent is kept out":  {b: firewalled, c: firewalled, hasLeader: true},
		"one is frozen":               {b: up, c: frozen, hasLeader: true, nodes: "a b c", want: "MemberDown", says: "c is down: it accepts connections, but the TLS handshake hangs; quorum holds"},
		"two are down":                {b: refuses, c: frozen, want: "QuorumLost MemberDown MemberDown", says: "b and c are down at once"},
		"two fall silent together":    {b: silent, c: silent, want: "MemberCutOff MemberDown MemberDown", says: "1 of 3 etcd members, and no quorum; the other side has 2"},
		"two fall silent in turn":     {b: longGone, c: silent, want: "QuorumLost MemberDown MemberDown"},
		"one has no Node":             {b: up, c: longGone, hasLeader: true, nodes: "a b w", want: "StaleMember MemberDown", says: "member c (ID c), which is gone: no Node"},
		"none has a Node":             {b: up, c: longGone, hasLeader: true, nodes: "w", want: "MemberDown"},
		"the Nodes are not known":     {b: up, c: longGone, hasLeader: true, want: "MemberDown"},
		"one has other data":          {b: up, c: foreign, hasLeader: true, want: "ClusterMismatch MemberDown", says: "c has another cluster's data"},
		"this one has the other data": {b: foreign, c: foreign, want: "ClusterMismatch MemberDown MemberDown", says: "This node's etcd member has the data of cluster ours"},
	} {
		// etcd itself has not noticed anything yet.
		view := clusterView{
			self: "a", clusterID: "ours", hasLeader: c.hasLeader, active: map[string]bool{"b": true, "c": true},
			members: []etcdPeer{{id: "a", name: "a"}, {id: "b", name: "b"}, {id: "c", name: "c"}}, replies: map[string]*peerReply{"b": c.b, "c": c.c},
		}
		for node := range strings.FieldsSeq(c.nodes) {
			view.nodes = append(view.nodes, model.ClusterNode{Name: node})
		}
		var snapshot model.Snapshot
		view.judge(dial.Pace{}, &snapshot)
		var problems []string
		for _, symptom := range snapshot.Symptoms {
			problems = append(problems, strings.TrimPrefix(string(symptom.Problem), "Etcd"))
		}
		if strings.Join(problems, " ") != c.want || c.says != "" && !strings.Contains(snapshot.Symptoms[0].Summary, c.says) {
			t.Errorf("%s: got %+v, want %s saying %q", name, snapshot.Symptoms, c.want, c.says)
		}
	}
}
