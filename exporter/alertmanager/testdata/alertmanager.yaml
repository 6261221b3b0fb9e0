# Prometheus pages when it can, and a direct alert only when it cannot.
route:
  receiver: on-call
  group_by: [alertname, cluster, node]
  group_wait: 30s
  group_interval: 5m
  routes:
    - matchers: ['route="direct"']
      group_wait: 2m

inhibit_rules:
  - source_matchers: ['alertname=~"Nodediag.+"', 'route=""', 'problem=~".+"']
    target_matchers: ['route="direct"']
    equal: [node, problem]

receivers:
  - name: on-call
    webhook_configs:
      - url: WEBHOOK
