package catalog

import "slices"

// Rule names a piece of the engine's logic. A pack attaches it to a problem, so
// the engine need not know any problem's name.
type Rule string

// The rules that a problem can name.
const (
	// StaticPodLoop and ContainerLoop report a container that keeps restarting.
	StaticPodLoop Rule = "static-pod-loop"
	ContainerLoop Rule = "container-loop"
	// UnitLoop reports a systemd unit of the problem's component that keeps restarting.
	UnitLoop Rule = "unit-loop"
	// RefusedCommand finds the flag that a static pod refused in its manifest.
	RefusedCommand Rule = "refused-command"
	// MissingManifest checks the kubelet's removal of a static pod against saved manifests.
	MissingManifest Rule = "missing-manifest"
	// SeveralPorts reports the problem once connections time out on two loopback ports.
	SeveralPorts Rule = "several-ports"
	// MemberDown marks the absence of an etcd member, and NoLeader a member
	// without a leader. QuorumLost is reported from the two.
	MemberDown Rule = "member-down"
	NoLeader   Rule = "no-leader"
	QuorumLost Rule = "quorum-lost"
	// CutOff marks a member that cannot reach the others, which may well have a quorum. A
	// cluster view also reports it of a node that nothing reaches.
	CutOff Rule = "cut-off"
	// Spreads marks a fault that a change can bring to one control-plane node after another.
	Spreads Rule = "spreads"
	// APIEndpoint takes the signs of a local API server on a node that has none.
	APIEndpoint Rule = "api-endpoint"
	// FailedOperation takes each failure of the kubelet to do something for a pod, and is
	// reported once unrelated pods fail alike. StaticPodOperation is reported for one static pod.
	FailedOperation    Rule = "failed-operation"
	StaticPodOperation Rule = "static-pod-operation"
	// Disagreement compares a setting that two components log, and is reported if
	// static pods then keep exiting.
	Disagreement Rule = "disagreement"
	// SeveralLines joins the lines of one report: see model.Preface.
	SeveralLines Rule = "several-lines"
	// BlindSource reports a source that cannot see.
	BlindSource Rule = "blind-source"
)

var knownRules = []Rule{
	StaticPodLoop, ContainerLoop, UnitLoop, RefusedCommand, MissingManifest, SeveralPorts, MemberDown, NoLeader, QuorumLost,
	CutOff, Spreads, APIEndpoint, FailedOperation, StaticPodOperation, Disagreement, SeveralLines, BlindSource,
}

// Has reports whether the problem has one of these rules.
func (p *Problem) Has(rules ...Rule) bool {
	return slices.ContainsFunc(rules, func(rule Rule) bool { return slices.Contains(p.Rules, rule) })
}

// WithRule lists the problems that have the rule.
func (c *Catalog) WithRule(rule Rule) []*Problem { return c.byRule[rule] }
