// Package cluster asks the other nodes' agents what they find, and joins their answers
// with this node's findings. It needs no API server, and does nothing until it is asked.
//
// The view has an engine of its own, so no peer has a say in this node's findings or alerts.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Viewer makes cluster views. It is safe for concurrent use.
type Viewer struct {
	Directory *Directory
	// Peers are further agents to ask, as HOST:PORT. The others are asked at Port.
	Peers []string
	Port  string
	// Client gives the client for one view, or says why there is none.
	Client func() (*Client, error)
	// Report and Etcd give this node's findings and member.
	Report  func() model.Report
	Etcd    func() (model.EtcdMember, bool)
	Catalog func() *catalog.Catalog

	asking singleflight.Group
}

// View describes the control plane and this node, and on request the workers. Callers
// that come at the same time share one round of questions, and must not change the result.
func (v *Viewer) View(withWorkers bool) model.Report {
	report, _, _ := v.asking.Do(fmt.Sprint(withWorkers), func() (any, error) { return v.view(withWorkers), nil })
	return report.(model.Report)
}

func (v *Viewer) view(withWorkers bool) model.Report {
	listErr := v.Directory.refresh(context.Background(), withWorkers)
	known := v.Directory.current()
	own, others, notAsked := v.targets(&known, withWorkers)
	answers := v.askAll(others)

	local, problems := v.Report(), v.Catalog()
	now := local.Time
	if member, ok := v.Etcd(); ok {
		own.Etcd = &member
	}
	own.Maintenance = local.Maintenance != nil
	cluster := &model.Cluster{Nodes: []model.Peer{own}, NotAsked: notAsked}
	joined := engine.New(engine.Config{Catalog: problems, Node: own.Node})
	observe := func(peer *model.Peer, r model.Report) {
		saved := model.SavedReport{Stamp: model.Stamp{Time: now, Node: peer.Node}, Report: r, RunsEtcd: peer.Etcd != nil}
		if peer.Etcd != nil {
			saved.EtcdMembers = peer.Etcd.ExpectedMembers
		}
		joined.Observe(saved)
	}
	observe(&own, local)
	for i, peer := range identify(own.Node, others, answers) {
		if peer.State == model.PeerAnswered {
			observe(&peer, adopt(answers[i], &peer, problems, now))
		}
		cluster.Nodes = append(cluster.Nodes, peer)
	}
	joined.Observe(model.Peers{Stamp: model.Stamp{Time: now}, Nodes: cluster.Nodes})

	switch {
	case withWorkers && notAsked > 0:
		cluster.Unseen = append(cluster.Unseen, fmt.Sprintf("%s, since a view asks at most %d", model.Count(notAsked, "node"), MaxPeers))
	case withWorkers && !known.HasWorkers && len(v.Peers) == 0:
		cluster.Unseen = append(cluster.Unseen, "the workers, since no list of them is saved here and the API server cannot be asked")
	case listErr != nil && len(others)+len(known.Nodes)+len(known.Members) == 0:
		cluster.Unseen = append(cluster.Unseen, "any other node, since neither etcd nor the API server has named one; --cluster.peer names them")
	}
	local.Findings, local.Cluster = joined.Report(now).Findings, cluster
	return local
}

// askAll returns each target's answer. For one that gives none it fills in the target's failure.
func (v *Viewer) askAll(targets []target) []*model.PeerReport {
	ctx, cancel := context.WithTimeout(context.Background(), askLimit)
	defer cancel()
	answers := make([]*model.PeerReport, len(targets))
	client, err := v.Client()
	var asking sync.WaitGroup
	for i := range targets {
		t := &targets[i]
		if err != nil {
			t.State, t.Failure = model.PeerSilent, "it was not asked: "+err.Error()
			continue
		}
		asking.Go(func() {
			var failed *failure
			if answers[i], failed = client.ask(ctx, t.Address, i >= detailedPeers); failed != nil {
				t.State, t.Failure = failed.state, failed.text
			}
		})
	}
	asking.Wait()
	return answers
}

// identify gives each target a name that no other has. A Node's name stands, and any other
// target takes the one that its agent gives. Nobody may speak for another node.
func identify(own string, targets []target, answers []*model.PeerReport) iter.Seq2[int, model.Peer] {
	taken := map[string]bool{own: true, engine.Cluster: true}
	for _, t := range targets {
		taken[t.Node] = taken[t.Node] || t.isListed
	}
	return func(yield func(int, model.Peer) bool) {
		for i, t := range targets {
			peer, answer := t.Peer, answers[i]
			switch {
			case answer == nil:
			case t.isListed && answer.Node == t.Node, !t.isListed && !taken[answer.Node]:
				peer.Node, peer.State, peer.Known = answer.Node, model.PeerAnswered, ""
			case !t.isListed && t.EtcdID == "" && answer.Node == own:
				continue // The flag names this node too.
			default:
				peer.State, peer.Failure = model.PeerSilent, "the agent at its address answers as "+answer.Node
			}
			if !t.isListed && peer.State != model.PeerAnswered && taken[peer.Node] {
				peer.Node = "member-" + cmp.Or(peer.EtcdID, peer.Address)
			}
			if taken[peer.Node] = true; !yield(i, peer) {
				return
			}
		}
	}
}
