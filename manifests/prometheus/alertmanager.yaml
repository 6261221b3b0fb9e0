# Routing that suits nodediag's alerts. Merge it into your Alertmanager's
# configuration, and give the receiver somewhere to send them.
templates: [nodediag.tmpl]

route:
  receiver: on-call
  # One notification for each problem on a node, however many subjects it has.
  group_by: [alertname, cluster, node]
  routes:
    # With --alertmanager.url the agents post alerts themselves. Wait for longer
    # than Prometheus takes, so that they page only when it cannot.
    - matchers: ['route="direct"']
      group_wait: 2m
      routes:
        - &etcd
          # Each control-plane node tells its part of etcd's trouble. That is one page.
          matchers: ['alertname=~"Nodediag.+"', 'subject=~"etcd|peer .+|.+:2379|.*/etcd[-.].*"']
          group_by: [cluster]
    - *etcd

receivers:
  - name: on-call

# If you have kube-prometheus' or OpenShift's rule by which a critical alert mutes
# warnings of its name, add 'alertname!~"Nodediag.+"' to its target_matchers.
# Otherwise trouble on one node mutes lesser trouble on another.
inhibit_rules:
  # One page for the fleet instead of one for each node.
  - source_matchers: ['alertname=~"NodediagFleet(Problem|Warning)Widespread"']
    target_matchers: ['alertname=~"Nodediag.+"', 'node=~".+"']
    equal: [cluster, problem, severity]
  # One page for a cause that arrives by both routes. Alertmanager remembers one
  # source for each set of equal labels, so the set is an alert's whole identity.
  - source_matchers: ['alertname=~"Nodediag.+"', 'route=""', 'problem=~".+"']
    target_matchers: ['route="direct"']
    equal: [cluster, node, problem, subject]
  # The same for agents that were given no --alertmanager.label=cluster=NAME.
  - source_matchers: ['alertname=~"Nodediag.+"', 'route=""', 'problem=~".+"']
    target_matchers: ['route="direct"', 'cluster=""']
    equal: [node, problem, subject]
