# Routing that suits nodediag's alerts. Merge it into your Alertmanager's
# configuration, and give the receiver somewhere to send them.
route:
  receiver: on-call
  # One notification for each problem on a node, however many subjects it has.
  group_by: [alertname, cluster, node]
  routes:
    # With --alertmanager.url the agents post alerts themselves. Wait for longer
    # than Prometheus takes, so that they page only when it cannot.
    - matchers: ['route="direct"']
      group_wait: 2m

receivers:
  - name: on-call

inhibit_rules:
  # One page for the fleet instead of one for each node.
  - source_matchers: ['alertname="NodediagFleetProblemWidespread"']
    target_matchers: ['alertname=~"Nodediag.+"', 'node=~".+"']
    equal: [cluster, problem, severity]
  # One page for a cause that arrives by both routes.
  - source_matchers: ['alertname=~"Nodediag.+"', 'route=""', 'problem=~".+"']
    target_matchers: ['route="direct"']
    equal: [node, problem]
