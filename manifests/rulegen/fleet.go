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
// The namespace is kept for routes that match on it. Series are matched on the
// cluster alone, since OpenShift adds a namespace to every rule's result.
const etcdExpectedExpr = `max by (cluster, namespace) (nodediag_etcd_members_expected > 0)
or on (cluster)
max by (cluster, namespace) (max_over_time(nodediag_etcd_members_expected[1h]) > 0)
`

const (
	expectedInCluster = `max by (cluster) (` + etcdExpected + `)`
	etcdHealthyExpr   = `sum by (cluster) (nodediag_etcd_member_healthy) or on (cluster) 0 * ` + expectedInCluster
)

const etcdUnseenExpr = `clamp_min(` + etcdExpected + ` - on (cluster) group_left () count by (cluster) (nodediag_etcd_member_healthy), 0)
or on (cluster)
` + etcdExpected + "\n"

// With one member, or once an agent says that quorum is lost, a node's own alert
// has already paged.
const quorumLostExpr = etcdUnseen + `
and on (cluster) ` + etcdHealthy + ` <= on (cluster) ` + expectedInCluster + ` / 2
and on (cluster) ` + etcdExpected + ` > 1
unless on (cluster) ` + rootCauses + `{problem="` + string(etcdQuorumLost) + `"}
`

// The share keeps three unrelated crash loops among a thousand nodes quiet. Agents
// that have just gone count, as their causes do. An etcd member or endpoint that
// several nodes see is one fault, which the routing already makes one page.
func widespreadExpr(severity labels) string {
	return `count by (cluster, namespace, problem, severity) (
  count by (cluster, namespace, problem, severity, node) (` + rootCauses + `{severity="` + severity.Severity + `",subject!~"peer .+|.+:2379"})
)
>= on (cluster) group_left ()
clamp_min(count by (cluster) (count by (cluster, node_name) (last_over_time(nodediag_node_info[` + hold + `]))) / 5, 3)
`
}

// fleetRules says what no single node can see.
func fleetRules(links runbooks) []rule {
	widespread := func(name string, severity labels) rule {
		return rule{
			Alert: name, Expr: widespreadExpr(severity), Labels: severity,
			// The same as for one node, so that it can inhibit the nodes' alerts.
			For: rootCauseFor,
			Annotations: links.annotate(anyProblem, "One problem is the root cause on many nodes at once.",
				fmt.Sprintf("%s is a root cause on {{ $value }} nodes. Look for what they share: a rollout, the network, "+
					"a load balancer or storage. Run as root on any of them: %s", anyProblem, reportCommand)),
		}
	}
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
		// Two names, because the stock routing lets a critical alert mute every
		// warning of its name, which here would be about another problem.
		widespread("NodediagFleetProblemWidespread", critical),
		widespread("NodediagFleetWarningWidespread", warning),
	}
}

// valueInCluster is a template that looks up a series of the alert's cluster.
func valueInCluster(series string) string {
	return `{{ range printf "` + series + `{cluster=%q}" $labels.cluster | query }}{{ .Value }}{{ end }}`
}
