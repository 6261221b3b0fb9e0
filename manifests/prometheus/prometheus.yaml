# A Prometheus that runs in the cluster without the Operator. It needs list and
# watch on pods in the nodediag namespace.
global:
  evaluation_interval: 15s

rule_files:
  - rules.yaml

scrape_configs:
  # The rules expect this job name.
  - job_name: nodediag
    scrape_interval: 15s
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [nodediag]
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name, __meta_kubernetes_pod_container_port_name]
        regex: nodediag;metrics
        action: keep
      # An agent that is down cannot say which node it is on.
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: node
