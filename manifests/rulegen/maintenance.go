package main

// maintained has a series for each node under maintenance. Such a node is often
// switched off, so its agent's last word counts for a day.
const maintained = "node:nodediag_maintenance:info"

// The rule reads its own last result while the agent is away.
const maintainedExpr = `max by (cluster, job, instance, node) (
  label_replace(
    (nodediag_maintenance == 1) * ignoring (node_name) group_left (node_name) nodediag_node_info,
    "node", "$1", "node_name", "(.+)"
  )
)
or
(
  max by (cluster, job, instance, node) (` + maintained + `)
  and ` + onAgent + ` last_over_time(nodediag_node_info[1d])
  unless ` + onAgent + ` nodediag_node_info
)
`

// An alert about an agent that is down may know only its address, and one about a
// node without an agent only its name.
const unlessMaintained = "unless " + onAgent + " " + maintained + "\nunless on (cluster, node) " + maintained + "\n"
