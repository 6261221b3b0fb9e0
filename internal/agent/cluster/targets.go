package cluster

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
)

// MaxPeers is the most nodes that one view asks.
const MaxPeers = 500

// target is a node to ask, with what is known of it beforehand.
type target struct {
	model.Peer
	// isListed says that its name is a Node's, which its agent cannot change.
	isListed bool
}

// targets lists whom to ask: the control plane, the peers of the flag, and then any workers.
// It also gives this node's own entry, and how many nodes are left out.
func (v *Viewer) targets(known *saved, withWorkers bool) (own model.Peer, others []target, notAsked int) {
	own = model.Peer{Node: v.Directory.Node, State: model.PeerAnswered, Detailed: true, ControlPlane: v.Directory.IsControlPlane()}
	all := make([]target, len(known.Nodes))
	for i, node := range known.Nodes {
		all[i] = target{isListed: true, Peer: model.Peer{
			Node: node.Name, Address: net.JoinHostPort(cmp.Or(node.Address, node.Name), v.Port), ControlPlane: node.ControlPlane,
			Cordoned: node.Cordoned, Known: describeNode(node, known.ListedAt),
		}}
	}
	for _, member := range known.Members {
		if member.IsOwn {
			own.EtcdID = member.ID
			continue
		}
		i := slices.IndexFunc(known.Nodes, member.IsOn)
		if i < 0 || all[i].EtcdID != "" || all[i].Node == own.Node {
			i, all = len(all), append(all, target{Peer: model.Peer{Node: cmp.Or(member.Name, member.Host), Address: net.JoinHostPort(member.Host, v.Port)}})
		}
		all[i].ControlPlane, all[i].EtcdID = true, member.ID
		if member.Connected {
			all[i].Known = strings.TrimSuffix("its etcd member is connected to this node's; "+all[i].Known, "; ")
		}
	}
	named := make([]bool, len(all))
	for _, address := range v.Peers {
		if i := slices.IndexFunc(all, func(t target) bool { return t.Address == address || net.JoinHostPort(t.Node, v.Port) == address }); i >= 0 {
			named[i] = true
		} else {
			all, named = append(all, target{Peer: model.Peer{Node: address, Address: address}}), append(named, true)
		}
	}
	ownAddresses := host.OwnAddresses()
	var workers []target
	for i, t := range all {
		at := host.Endpoint{Address: t.Address}
		switch {
		case t.isListed && t.Node == own.Node:
			own.Address, own.Cordoned = t.Address, t.Cordoned
		case t.EtcdID == "" && at.Port() == v.Port && slices.Contains(ownAddresses, at.Host()):
		case t.ControlPlane || named[i]:
			others = append(others, t)
		default:
			workers = append(workers, t)
		}
	}
	total := len(others) + len(workers)
	if withWorkers {
		others = append(others, workers...)
	}
	others = others[:min(len(others), MaxPeers)]
	return own, others, total - len(others)
}

func describeNode(node model.ClusterNode, at time.Time) string {
	state := "not Ready"
	if node.Ready {
		state = "Ready"
	}
	if node.Cordoned {
		state += " and cordoned"
	}
	return fmt.Sprintf("its Node was %s at %s UTC", state, at.UTC().Format(time.DateTime))
}

// WithPort checks a HOST or HOST:PORT, and adds the port if it lacks one.
func WithPort(address, port string) (string, error) {
	name, given, err := net.SplitHostPort(address)
	if err != nil {
		name, given = strings.Trim(address, "[]"), port
	}
	if !host.IsPort(given) || net.ParseIP(name) == nil && !isName(name) {
		return "", fmt.Errorf("%q is not HOST or HOST:PORT", address)
	}
	return net.JoinHostPort(name, given), nil
}
