package main

import (
	"strings"
)

// Long enough for a node to reboot, and for an agent to recover by itself.
const agentFor = "15m"

// A failing source is a finding, so it normally pages as NodediagSourceFailing or
// through its cause. This is for blindness that nothing else has paged for. Rejected
// settings have their own alert.
const blindExpr = `count without (source) (nodediag_source_up{source!="settings"} == 0)
or
(0 * max without (node_name) (nodediag_node_info) unless ignoring (source) nodediag_source_up == 1)`

// A node should have an agent if kube-state-metrics lists it and it can run one. Without
// that list, it should if it had one lately. An agent that is merely down has its own alert.
const missingExpr = `(
  group by (cluster, node) (kube_node_info{os_image!~"Windows.*",node!~"fargate-.+|virtual-.+"})
  or
  (group by (cluster, node) (` + recentAgents + `) unless on (cluster) kube_node_info)
)
* on (cluster) group_left (namespace) topk by (cluster) (1, group by (cluster, namespace) (up{job="nodediag"}))
unless on (cluster, node) up{job="nodediag"}
unless on (cluster, node) (` + recentAgents + ` and ` + onAgent + ` up{job="nodediag"})
`

const recentAgents = `label_replace(last_over_time(nodediag_node_info[6h]), "node", "$1", "node_name", "(.+)")`

const deliveryFailingExpr = `rate(nodediag_delivery_failures_total[10m]) > 0`

// named adds the node label to an expression over the agents' series.
func named(expr string) string {
	return `max without (node_name) (label_replace(
  (` + strings.ReplaceAll(expr, "\n", "\n  ") + `)
  * ignoring (exporter, node_name) group_left (node_name) nodediag_node_info,
  "node", "$1", "node_name", "(.+)"
))
`
}

// unlessPaged drops the nodes that have a root cause, which is likely the reason.
const unlessPaged = "unless on (cluster, node) " + rootCauses + "\n"

// agentRules watches the agents themselves. They share the runbook for a node
// that is not being seen, and say the rest in their descriptions.
func agentRules(links runbooks) []rule {
	alert := func(name, expr, summary, description string) rule {
		return rule{
			Alert: name, Expr: expr, For: agentFor, Labels: warning,
			Annotations: links.annotate(sourceFailing, summary, description+" "+reportCommand),
		}
	}
	return []rule{
		alert("NodediagAgentAbsent", `absent(up{job="nodediag"})`,
			"Prometheus knows of no agent.",
			`No scrape target has job="nodediag", so no node is watched. Check the DaemonSet and the PodMonitor or scrape `+
				"configuration. To see whether an agent runs, run as root on a node:"),
		alert("NodediagAgentDown", `up{job="nodediag"} == 0`+"\n"+unlessMaintained,
			"An agent cannot be scraped.",
			"The agent on {{ or $labels.node $labels.instance }} does not answer, so that node is not watched. "+
				"The node may be down or its metrics port blocked. To see whether the agent runs, run as root on the node:"),
		alert("NodediagAgentMissing", missingExpr+unlessMaintained,
			"A node has no agent.",
			"Prometheus knows of no agent on {{ $labels.node }}, so that node is not watched. "+
				"Check that the DaemonSet has a pod there. To see whether an agent runs, run as root on the node:"),
		alert("NodediagAgentBlind", named(blindExpr)+unlessPaged+unlessMaintained,
			"An agent cannot see its node.",
			"The agent on {{ $labels.node }} has a failing source or no working one, so its silence proves nothing. "+
				"Check its mounts and permissions. For each source's reason, run as root on the node:"),
		alert("NodediagAgentConfigRejected", named("nodediag_config_last_reload_successful == 0")+unlessMaintained,
			"An agent rejected its new settings.",
			"The agent on {{ $labels.node }} runs on its last good settings. Its log names the line that is wrong. "+
				"To see that it still works, run as root on the node:"),
		alert("NodediagAgentDeliveryFailing", named(deliveryFailingExpr)+unlessPaged+unlessMaintained,
			"An agent cannot deliver its findings.",
			"The {{ $labels.exporter }} exporter on {{ $labels.node }} keeps failing; the agent's log says why. "+
				"To read the findings directly, run as root on the node:"),
	}
}
