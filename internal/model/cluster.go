package model

import (
	"strings"
	"time"
)

// ClusterNode is a node as the API server lists it. The tags are the stored form.
type ClusterNode struct {
	Name         string `json:"name"`
	Address      string `json:"address,omitempty"`
	ControlPlane bool   `json:"control_plane,omitempty"`
	Ready        bool   `json:"ready,omitempty"`
	Cordoned     bool   `json:"cordoned,omitempty"`
}

// EtcdPeer is a member of the cluster to which this node's etcd belongs. The tags
// are the stored form.
type EtcdPeer struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Host is the name or the address in its peer URL.
	Host  string `json:"host"`
	IsOwn bool   `json:"own,omitempty"`
	// Connected says that this node's member is connected to it now.
	Connected bool `json:"-"`
}

// IsOn reports whether the member runs on that node. k3s adds a suffix to the node's name.
func (p EtcdPeer) IsOn(node ClusterNode) bool {
	const k3sSuffix = len("-0123abcd")
	short, _, _ := strings.Cut(node.Name, ".")
	return p.Host == node.Address && p.Host != "" || p.Host == node.Name || p.Name == node.Name || p.Name == short ||
		len(p.Name) == len(short)+k3sSuffix && strings.HasPrefix(p.Name, short+"-")
}

// Cluster says whom a cluster view asked.
type Cluster struct {
	// Nodes begins with the node that asked.
	Nodes []Peer `json:"nodes"`
	// NotAsked counts the known nodes that the view leaves out, which are workers.
	NotAsked int `json:"not_asked,omitempty"`
	// Unseen says why nodes may be missing from the view.
	Unseen []string `json:"unseen,omitempty"`
}

// Peer is one node of a cluster view.
type Peer struct {
	Node         string    `json:"node"`
	Address      string    `json:"address,omitempty"`
	ControlPlane bool      `json:"control_plane"`
	State        PeerState `json:"state"`
	// Failure says how asking it failed, and Known what is known of it otherwise.
	Failure string `json:"failure,omitempty"`
	Known   string `json:"known,omitempty"`
	// Detailed says that its findings have their full summaries and their evidence.
	Detailed bool `json:"detailed"`
	// Omitted counts the findings that it did not send.
	Omitted  int  `json:"omitted,omitempty"`
	Cordoned bool `json:"cordoned,omitempty"`
	// EtcdID is its member's ID, and Etcd what its own agent says of that member.
	EtcdID       string      `json:"etcd_id,omitempty"`
	Etcd         *EtcdMember `json:"etcd,omitempty"`
	OutOfService []Component `json:"out_of_service,omitempty"`
	Maintenance  bool        `json:"maintenance,omitempty"`
}

// PeerState says what came of asking a node's agent.
type PeerState string

const (
	// PeerAnswered is also the state of the node that asks.
	PeerAnswered PeerState = "answered"
	// PeerUnreachable means that no connection came about, and none was refused.
	PeerUnreachable PeerState = "unreachable"
	// PeerSilent means that the machine is there, and no agent gave a usable answer.
	PeerSilent PeerState = "no-answer"
	// PeerTooOld means that its agent has no route for peers.
	PeerTooOld PeerState = "too-old"
)

// Peers lists the nodes whose reports are about to be joined.
type Peers struct {
	Stamp
	Nodes []Peer
}

// PeerReportPath is where an agent's metrics port serves a PeerReport.
const PeerReportPath = "/peer/v1/findings"

// PeerReport is what one agent tells another. Nothing in it is to be trusted.
type PeerReport struct {
	Node         string        `json:"node"`
	Time         time.Time     `json:"time"`
	Detailed     bool          `json:"detailed,omitempty"`
	Findings     []PeerFinding `json:"findings"`
	Omitted      int           `json:"omitted,omitempty"`
	Etcd         *EtcdMember   `json:"etcd,omitempty"`
	OutOfService []Component   `json:"out_of_service,omitempty"`
	Maintenance  bool          `json:"maintenance,omitempty"`
}

// PeerFinding is an active finding in a PeerReport. It has no advice, since a
// command from another machine is not safe to paste.
type PeerFinding struct {
	Problem   ProblemName `json:"problem"`
	Severity  Severity    `json:"severity"`
	Subject   string      `json:"subject"`
	Component Component   `json:"component,omitempty"`
	Since     time.Time   `json:"since"`
	// Cause is the position, from 1, of the earlier finding that explains it.
	Cause int `json:"cause,omitempty"`
	// PublicSummary holds no text from the node.
	PublicSummary string     `json:"public_summary,omitempty"`
	Summary       string     `json:"summary,omitempty"`
	Evidence      []Evidence `json:"evidence,omitempty"`
}

// MaxPeerFindings is the most that a PeerReport holds, and BriefPeerFindings the
// most when it is asked for with ?brief=1, which also leaves out the evidence.
const (
	MaxPeerFindings   = 50
	BriefPeerFindings = 8
)
