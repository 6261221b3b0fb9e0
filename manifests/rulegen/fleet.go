package main

import (
	"fmt"
)

// The etcd members of each cluster. Grouping by a cluster label that is absent,
// as it is in a Prometheus of one cluster, changes nothing.
const (
	etcdExpected = "cluster:nodediag_etcd_members:expected"
	etcdHealthy  = "cluster:nodediag_etcd_members:healthy"
	etcdUnseen   = "cluster:nodediag_etcd_members:unseen"
)

// A member's manifest may list only those that joined before it, hence max.
// Memory is used only when no agent is left, so shrinking etcd raises no alarm.
const etcdExpectedExpr = `max by (cluster) (nodediag_etcd_members_expected > 0)
or
max by (cluster) (max_over_time(nodediag_etcd_members_expected[1h]) > 0)
`

const etcdHealthyExpr = `sum by (cluster) (nodediag_etcd_member_healthy) or 0 * ` + etcdExpected

const etcdUnseenExpr = `clamp_min(` + etcdExpected + ` - count by (cluster) (nodediag_etcd_member_healthy), 0)
or
` + etcdExpected + "\n"

// With one member, or once an agent says that quorum is lost, a node's own alert
// has already paged.
const quorumLostExpr = etcdUnseen + `
and ` + etcdHealthy + ` <= ` + etcdExpected + ` / 2
and ` + etcdExpected + ` > 1
unless on (cluster) ` + rootCauses + `{problem="` + string(etcdQuorumLost) + `"}
`

// The share keeps three unrelated crash loops among a thousand nodes quiet.
const widespreadExpr = `count by (cluster, problem, severity) (
  count by (cluster, problem, severity, node) (` + rootCauses + `)
)
>= on (cluster) group_left ()
clamp_min(count by (cluster) (nodediag_node_info) / 5, 3)
`

// fleetRules says what no single node can see.
func fleetRules(links runbooks) []rule {
	return []rule{
		{Record: etcdExpected, Expr: etcdExpectedExpr},
		{Record: etcdHealthy, Expr: etcdHealthyExpr},
		{Record: etcdUnseen, Expr: etcdUnseenExpr},
		{
			Alert:  "NodediagFleetEtcdQuorumLost",
			Expr:   quorumLostExpr,
			For:    "1m",
			Labels: critical,
			Annotations: links.annotate(etcdQuorumLost,
				"Fewer than a majority of etcd members are known to be healthy.",
				fmt.Sprintf("Healthy etcd members: %s of %s. Unseen: {{ $value }} (the node is rebooting, or its agent is down or cut off). "+
					"Reboot no other control-plane node. Run as root on each: %s",
					valueInCluster(etcdHealthy), valueInCluster(etcdExpected), reportCommand)),
		},
		{
			Alert: "NodediagFleetProblemWidespread",
			Expr:  widespreadExpr,
			// The same as for one node, so that it can inhibit the nodes' alerts.
			For:    rootCauseFor,
			Labels: findingsSeverity,
			Annotations: links.annotate(anyProblem, "One problem is the root cause on many nodes at once.",
				fmt.Sprintf("%s is a root cause on {{ $value }} nodes. Look for what they share: a rollout, the network, "+
					"a load balancer or storage. Run as root on any of them: %s", anyProblem, reportCommand)),
		},
	}
}

// valueInCluster is a template that looks up a series of the alert's cluster.
func valueInCluster(series string) string {
	return `{{ range printf "` + series + `{cluster=%q}" $labels.cluster | query }}{{ .Value }}{{ end }}`
}
