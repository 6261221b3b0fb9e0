# Unit tests for `promtool test rules`. main_test.go adds one for every problem.
rule_files: [../../prometheus/rules.yaml]
evaluation_interval: 1m
tests:
  - name: a root cause names its node and subject, but not the agent's pod
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a",namespace="nodediag",pod="nodediag-x7k2p"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="a",problem="BackupFailing",severity="critical",role="root",subject="/srv",namespace="nodediag",pod="nodediag-x7k2p"}', values: 1x3 stale}
      - {series: 'nodediag_root_causes_active{instance="a",problem="BackupFailing",severity="critical",namespace="nodediag",pod="nodediag-x7k2p"}', values: 1x3 stale}
    alert_rule_test:
      - alertname: NodediagCustomProblem
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: a, namespace: nodediag, node: node-a, problem: BackupFailing, severity: critical, subject: /srv}
            exp_annotations:
              summary: A problem that has no alert of its own was found.
              description: >-
                Root cause on node-a (/srv): BackupFailing. For the evidence, its effects and what to do, run as
                root on the node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/BackupFailing
      - {alertname: NodediagCustomProblem, eval_time: 4m, exp_alerts: []}

  - name: an alert gives its own finding's cause, and stays one alert when the wording changes
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="a",problem="BackupFailing",severity="critical",role="root",subject="/srv"}', values: 1x30}
      - {series: 'nodediag_cause_info{instance="a",problem="BackupFailing",subject="/srv",cause="The backup fails"}', values: 1x2 stale}
      - {series: 'nodediag_cause_info{instance="a",problem="BackupFailing",subject="/srv",cause="/srv is 100% full"}', values: _x3 1x9}
      - {series: 'nodediag_cause_info{instance="a",problem="BackupFailing",subject="/opt",cause="Another subject"}', values: 1x30}
      - {series: 'nodediag_cause_info{instance="b",problem="BackupFailing",subject="/srv",cause="Another node"}', values: 1x30}
    alert_rule_test:
      - alertname: NodediagCustomProblem
        eval_time: 3m
        exp_alerts:
          - exp_labels: {instance: a, node: node-a, problem: BackupFailing, severity: critical, subject: /srv}
            exp_annotations:
              summary: A problem that has no alert of its own was found.
              description: >-
                Root cause on node-a (/srv): /srv is 100% full. For the evidence, its effects and what to do, run as
                root on the node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/BackupFailing

  - name: a root cause crowded out of the labelled findings still pages
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_root_causes_active{instance="a",problem="BackupFailing",severity="warning"}', values: 7x5}
    alert_rule_test:
      - alertname: NodediagCustomProblem
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: a, node: node-a, problem: BackupFailing, severity: warning}
            exp_annotations:
              summary: A problem that has no alert of its own was found.
              description: >-
                Root cause on node-a: BackupFailing. For the evidence, its effects and what to do, run as root on
                the node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/BackupFailing

  - name: a node dies of its fault, and another comes back mended; a cause that had ended stays ended
    interval: 1m
    input_series:
      - {series: 'up{job="nodediag",instance="a"}', values: 1x4 0x30}
      - {series: 'nodediag_node_info{job="nodediag",instance="a",node_name="node-a"}', values: 1x4 stale}
      - {series: 'nodediag_finding_info{job="nodediag",instance="a",problem="DiskFull",severity="critical",role="root"}', values: 1x4 stale}
      - {series: 'nodediag_finding_info{job="nodediag",instance="a",problem="EtcdSlow",severity="warning",role="root"}', values: 1x2 stale}
      - {series: 'up{job="nodediag",instance="b"}', values: 1x4 0 0 1x30}
      - {series: 'nodediag_source_up{job="nodediag",instance="b",source="journal"}', values: 1x4 stale _ 1x30}
      - {series: 'nodediag_node_info{job="nodediag",instance="b",node_name="node-b"}', values: 1x4 stale _ 1x30}
      - {series: 'nodediag_finding_info{job="nodediag",instance="b",problem="KubeletDown",severity="critical",role="root"}', values: 1x4 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="NodediagDiskFull"}'}
          - {value: 1, labels: '{alertname="NodediagKubeletDown"}'}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - {value: 1, labels: '{alertname="NodediagDiskFull"}'}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: '{alertname="NodediagAgentDown"}'}
          - {value: 1, labels: '{alertname="NodediagDiskFull"}'}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 26m
        exp_samples:
          - {value: 1, labels: '{alertname="NodediagAgentDown"}'}

  - name: a planned reboot pages nobody
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="a",problem="PlannedReboot",severity="info",role="root"}', values: 1x30}
    alert_rule_test:
      - {alertname: NodediagCustomProblem, eval_time: 5m, exp_alerts: []}

  - name: one member reboots, then a second fails and recovers
    interval: 1m
    input_series:
      - {series: 'nodediag_etcd_member_healthy{instance="a"}', values: 1x20}
      - {series: 'nodediag_etcd_members_expected{instance="a"}', values: 3x20}
      - {series: 'nodediag_etcd_member_healthy{instance="b"}', values: 1x4 0x4 1x9}
      - {series: 'nodediag_etcd_members_expected{instance="b"}', values: 3x20}
      - {series: 'nodediag_etcd_member_healthy{instance="c"}', values: 1 stale}
      - {series: 'nodediag_etcd_members_expected{instance="c"}', values: 3 stale}
    alert_rule_test:
      - {alertname: NodediagFleetEtcdQuorumLost, eval_time: 4m, exp_alerts: []}
      - alertname: NodediagFleetEtcdQuorumLost
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Fewer than a majority of etcd members are known to be healthy.
              description: >-
                Healthy etcd members: 1 of 3. Unseen: 1 (the node is rebooting, or its agent is down or cut off).
                Reboot no other control-plane node. Run as root on each:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://127.0.0.1:9743/problems/EtcdQuorumLost
      - {alertname: NodediagFleetEtcdQuorumLost, eval_time: 10m, exp_alerts: []}

  - name: a manifest lists only the members that joined before it
    interval: 1m
    input_series:
      - {series: 'nodediag_etcd_member_healthy{instance="a"}', values: 0x9}
      - {series: 'nodediag_etcd_members_expected{instance="a"}', values: 1x9}
      - {series: 'nodediag_etcd_member_healthy{instance="b"}', values: 0x9}
      - {series: 'nodediag_etcd_members_expected{instance="b"}', values: 2x9}
      - {series: 'nodediag_etcd_member_healthy{instance="c"}', values: 1x9}
      - {series: 'nodediag_etcd_members_expected{instance="c"}', values: 3x9}
    alert_rule_test:
      - alertname: NodediagFleetEtcdQuorumLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Fewer than a majority of etcd members are known to be healthy.
              description: >-
                Healthy etcd members: 1 of 3. Unseen: 0 (the node is rebooting, or its agent is down or cut off).
                Reboot no other control-plane node. Run as root on each:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://127.0.0.1:9743/problems/EtcdQuorumLost

  - name: two of four members are no majority
    interval: 1m
    input_series:
      - {series: 'nodediag_etcd_member_healthy{instance="a"}', values: 1x9}
      - {series: 'nodediag_etcd_members_expected{instance="a"}', values: 4x9}
      - {series: 'nodediag_etcd_member_healthy{instance="b"}', values: 1x9}
      - {series: 'nodediag_etcd_members_expected{instance="b"}', values: 4x9}
    alert_rule_test:
      - alertname: NodediagFleetEtcdQuorumLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Fewer than a majority of etcd members are known to be healthy.
              description: >-
                Healthy etcd members: 2 of 4. Unseen: 2 (the node is rebooting, or its agent is down or cut off).
                Reboot no other control-plane node. Run as root on each:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://127.0.0.1:9743/problems/EtcdQuorumLost

  - name: every member is unseen
    interval: 1m
    input_series:
      - {series: 'nodediag_etcd_member_healthy{instance="a"}', values: 1 stale}
      - {series: 'nodediag_etcd_members_expected{instance="a"}', values: 3 stale}
      - {series: 'nodediag_etcd_member_healthy{instance="b"}', values: 1 stale}
      - {series: 'nodediag_etcd_members_expected{instance="b"}', values: 3 stale}
    alert_rule_test:
      - alertname: NodediagFleetEtcdQuorumLost
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Fewer than a majority of etcd members are known to be healthy.
              description: >-
                Healthy etcd members: 0 of 3. Unseen: 3 (the node is rebooting, or its agent is down or cut off).
                Reboot no other control-plane node. Run as root on each:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://127.0.0.1:9743/problems/EtcdQuorumLost

  - name: clusters are counted apart
    interval: 1m
    input_series:
      - {series: 'nodediag_etcd_member_healthy{instance="a",cluster="east"}', values: 1x9}
      - {series: 'nodediag_etcd_members_expected{instance="a",cluster="east"}', values: 3x9}
      - {series: 'nodediag_etcd_member_healthy{instance="a",cluster="west"}', values: 1x9}
      - {series: 'nodediag_etcd_members_expected{instance="a",cluster="west"}', values: 3x9}
      - {series: 'nodediag_etcd_member_healthy{instance="b",cluster="west"}', values: 1x9}
      - {series: 'nodediag_etcd_members_expected{instance="b",cluster="west"}', values: 3x9}
    alert_rule_test:
      - alertname: NodediagFleetEtcdQuorumLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: east}
            exp_annotations:
              summary: Fewer than a majority of etcd members are known to be healthy.
              description: >-
                Healthy etcd members: 1 of 3. Unseen: 2 (the node is rebooting, or its agent is down or cut off).
                Reboot no other control-plane node. Run as root on each:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://127.0.0.1:9743/problems/EtcdQuorumLost

  - name: etcd shrinks from three members to one
    interval: 1m
    input_series:
      - {series: 'nodediag_etcd_member_healthy{instance="a"}', values: 1x9}
      - {series: 'nodediag_etcd_members_expected{instance="a"}', values: 3 1x8}
      - {series: 'nodediag_etcd_member_healthy{instance="b"}', values: 1 stale}
      - {series: 'nodediag_etcd_members_expected{instance="b"}', values: 3 stale}
      - {series: 'nodediag_etcd_member_healthy{instance="c"}', values: 1 stale}
      - {series: 'nodediag_etcd_members_expected{instance="c"}', values: 3 stale}
    alert_rule_test:
      - {alertname: NodediagFleetEtcdQuorumLost, eval_time: 5m, exp_alerts: []}

  - name: a single member is left to its node's alert
    interval: 1m
    input_series:
      - {series: 'nodediag_etcd_member_healthy{instance="a"}', values: 0x9}
      - {series: 'nodediag_etcd_members_expected{instance="a"}', values: 1x9}
    alert_rule_test:
      - {alertname: NodediagFleetEtcdQuorumLost, eval_time: 5m, exp_alerts: []}

  - name: an agent has already said that quorum is lost
    interval: 1m
    input_series:
      - {series: 'nodediag_etcd_member_healthy{instance="a"}', values: 0x9}
      - {series: 'nodediag_etcd_members_expected{instance="a"}', values: 3x9}
      - {series: 'nodediag_node_info{instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="a",problem="EtcdQuorumLost",severity="critical",role="root"}', values: 1x30}
    alert_rule_test:
      - {alertname: NodediagFleetEtcdQuorumLost, eval_time: 5m, exp_alerts: []}

  - name: a problem spreads to a third node; several subjects on one node count once
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="b",node_name="node-b"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="c",node_name="node-c"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="a",problem="DiskFull",severity="critical",role="root",subject="/"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="a",problem="DiskFull",severity="critical",role="root",subject="/var"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="b",problem="DiskFull",severity="critical",role="root"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="c",problem="DiskFull",severity="critical",role="root"}', values: _x4 1x9}
    alert_rule_test:
      - {alertname: NodediagFleetProblemWidespread, eval_time: 3m, exp_alerts: []}
      - alertname: NodediagFleetProblemWidespread
        eval_time: 6m
        exp_alerts:
          - exp_labels: {problem: DiskFull, severity: critical}
            exp_annotations:
              summary: One problem is the root cause on many nodes at once.
              description: >-
                DiskFull is a root cause on 3 nodes. Look for what they share: a rollout, the network, a load
                balancer or storage. Run as root on any of them:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/DiskFull

  - name: three nodes of sixteen are not many
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="b",node_name="node-b"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="c",node_name="node-c"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="d",node_name="node-d"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="e",node_name="node-e"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="f",node_name="node-f"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="g",node_name="node-g"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="h",node_name="node-h"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="i",node_name="node-i"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="j",node_name="node-j"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="k",node_name="node-k"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="l",node_name="node-l"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="m",node_name="node-m"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="n",node_name="node-n"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="o",node_name="node-o"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="p",node_name="node-p"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="a",problem="DiskFull",severity="critical",role="root"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="b",problem="DiskFull",severity="critical",role="root"}', values: 1x30}
      - {series: 'nodediag_finding_info{instance="c",problem="DiskFull",severity="critical",role="root"}', values: 1x30}
    alert_rule_test:
      - {alertname: NodediagFleetProblemWidespread, eval_time: 5m, exp_alerts: []}

  - name: no agent is discovered, then one is
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x30}
      - {series: 'up{job="nodediag",instance="a"}', values: _x20 1x9}
    alert_rule_test:
      - alertname: NodediagAgentAbsent
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: nodediag, severity: warning}
            exp_annotations:
              summary: Prometheus knows of no agent.
              description: >-
                No scrape target has job="nodediag", so no node is watched. Check the DaemonSet and the PodMonitor
                or scrape configuration. To see whether an agent runs, run as root on a node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://127.0.0.1:9743/problems/SourceFailing
      - {alertname: NodediagAgentAbsent, eval_time: 21m, exp_alerts: []}

  - name: two agents stay down and one only reboots
    interval: 1m
    input_series:
      - {series: 'up{job="nodediag",instance="a",node="node-a"}', values: 0x30}
      - {series: 'up{job="nodediag",instance="b"}', values: 0x30}
      - {series: 'up{job="nodediag",instance="c"}', values: 0x10 1x20}
    alert_rule_test:
      - {alertname: NodediagAgentDown, eval_time: 10m, exp_alerts: []}
      - alertname: NodediagAgentDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: a, node: node-a, job: nodediag, severity: warning}
            exp_annotations:
              summary: An agent cannot be scraped.
              description: >-
                The agent on node-a does not answer, so that node is not watched. The node may be down or its
                metrics port blocked. To see whether the agent runs, run as root on the node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://127.0.0.1:9743/problems/SourceFailing
          - exp_labels: {instance: b, job: nodediag, severity: warning}
            exp_annotations:
              summary: An agent cannot be scraped.
              description: >-
                The agent on b does not answer, so that node is not watched. The node may be down or its metrics
                port blocked. To see whether the agent runs, run as root on the node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://127.0.0.1:9743/problems/SourceFailing

  - name: sources fail on a and none works on b; c is healthy; d and e have paged already
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="b",node_name="node-b"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="c",node_name="node-c"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="d",node_name="node-d"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="e",node_name="node-e"}', values: 1x30}
      - {series: 'nodediag_source_up{instance="a",source="journal"}', values: 0x30}
      - {series: 'nodediag_source_up{instance="a",source="podlog"}', values: 0x30}
      - {series: 'nodediag_source_up{instance="a",source="kubelet"}', values: 1x30}
      - {series: 'nodediag_source_up{instance="c",source="journal"}', values: 1x30}
      - {series: 'nodediag_source_up{instance="d",source="kubelet"}', values: 0x30}
      - {series: 'nodediag_finding_info{instance="d",problem="LoopbackBroken",severity="critical",role="root"}', values: 1x30}
      - {series: 'nodediag_source_up{instance="e",source="journal"}', values: 0x30}
      - {series: 'nodediag_finding_info{instance="e",problem="SourceFailing",severity="warning",role="root"}', values: 1x30}
    alert_rule_test:
      - {alertname: NodediagAgentBlind, eval_time: 10m, exp_alerts: []}
      - alertname: NodediagAgentBlind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: a, node: node-a, severity: warning}
            exp_annotations:
              summary: An agent cannot see its node.
              description: >-
                The agent on node-a has a failing source or no working one, so its silence proves nothing. Check its
                mounts and permissions. For each source's reason, run as root on the node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/SourceFailing
          - exp_labels: {instance: b, node: node-b, severity: warning}
            exp_annotations:
              summary: An agent cannot see its node.
              description: >-
                The agent on node-b has a failing source or no working one, so its silence proves nothing. Check its
                mounts and permissions. For each source's reason, run as root on the node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/SourceFailing

  - name: settings are rejected until they are corrected
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_config_last_reload_successful{instance="a"}', values: 0x20 1x9}
    alert_rule_test:
      - alertname: NodediagAgentConfigRejected
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: a, node: node-a, severity: warning}
            exp_annotations:
              summary: An agent rejected its new settings.
              description: >-
                The agent on node-a runs on its last good settings. Its log names the line that is wrong.
                To see that it still works, run as root on the node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/SourceFailing
      - {alertname: NodediagAgentConfigRejected, eval_time: 22m, exp_alerts: []}

  - name: deliveries keep failing on a, fail once on b, and fail in an outage on c
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="b",node_name="node-b"}', values: 1x30}
      - {series: 'nodediag_node_info{instance="c",node_name="node-c"}', values: 1x30}
      - {series: 'nodediag_delivery_failures_total{instance="a",exporter="alertmanager"}', values: 0+1x30}
      - {series: 'nodediag_delivery_failures_total{instance="b",exporter="alertmanager"}', values: 0 1x29}
      - {series: 'nodediag_delivery_failures_total{instance="c",exporter="alertmanager"}', values: 0+1x30}
      - {series: 'nodediag_finding_info{instance="c",problem="LoopbackBroken",severity="critical",role="root"}', values: 1x30}
    alert_rule_test:
      - {alertname: NodediagAgentDeliveryFailing, eval_time: 10m, exp_alerts: []}
      - alertname: NodediagAgentDeliveryFailing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {exporter: alertmanager, instance: a, node: node-a, severity: warning}
            exp_annotations:
              summary: An agent cannot deliver its findings.
              description: >-
                The alertmanager exporter on node-a keeps failing; the agent's log says why. To read the findings
                directly, run as root on the node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/SourceFailing

  - name: a target vanishes in a fault, and a new pod finds it mended
    interval: 1m
    input_series:
      - {series: 'up{job="nodediag",instance="a",pod="old"}', values: 1x4 stale}
      - {series: 'nodediag_node_info{job="nodediag",instance="a",pod="old",node_name="node-a"}', values: 1x4 stale}
      - {series: 'nodediag_finding_info{job="nodediag",instance="a",pod="old",problem="APIServerTimeout",severity="critical",role="root",subject="x"}', values: 1x4 stale}
      - {series: 'nodediag_root_causes_active{job="nodediag",instance="a",pod="old",problem="APIServerTimeout",severity="critical"}', values: 1x4 stale}
      - {series: 'nodediag_node_info{job="nodediag",instance="a",pod="new",node_name="node-a"}', values: _x11 1x1 stale}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 19m
        exp_samples:
          - {value: 10, labels: '{alertname="NodediagAPIServerTimeout",alertstate="firing",job="nodediag",instance="a",node="node-a",problem="APIServerTimeout",severity="critical",subject="x"}'}

  - name: one clean scrape between two evaluations ends the alert for good
    interval: 15s
    input_series:
      - {series: 'up{job="nodediag",instance="a"}', values: 1x13 0x40}
      - {series: 'nodediag_node_info{job="nodediag",instance="a",node_name="node-a"}', values: 1x13 stale}
      - {series: 'nodediag_finding_info{job="nodediag",instance="a",problem="DiskFull",severity="critical",role="root"}', values: 1x12 stale}
      - {series: 'nodediag_root_causes_active{job="nodediag",instance="a",problem="DiskFull",severity="critical"}', values: 1x12 stale}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{value: 1, labels: '{}'}]
      - expr: count_over_time(ALERTS{problem="DiskFull"}[6m])
        eval_time: 9m45s
        exp_samples: []

  - name: so does one that lasts for two seconds
    interval: 2s
    input_series:
      - {series: 'nodediag_node_info{job="nodediag",instance="a",node_name="node-a"}', values: 1x93 stale}
      - {series: 'nodediag_finding_info{job="nodediag",instance="a",problem="DiskFull",severity="critical",role="root"}', values: 1x92 stale}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 3m, exp_samples: [{value: 1, labels: '{}'}]}
      - {expr: 'count_over_time(ALERTS{problem="DiskFull"}[6m])', eval_time: 9m45s, exp_samples: []}

  - name: an alert about a pod names it
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a",namespace="nodediag"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="a",namespace="nodediag",problem="ExecProbeHang",severity="warning",role="root",subject="shop/db-0/db",subject_namespace="shop",subject_pod="db-0",subject_container="db"}', values: 1x9}
      - {series: 'nodediag_root_causes_active{instance="a",namespace="nodediag",problem="ExecProbeHang",severity="warning"}', values: 1x9}
    promql_expr_test:
      - expr: count by (subject_namespace, subject_pod, subject_container) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{value: 1, labels: '{subject_namespace="shop",subject_pod="db-0",subject_container="db"}'}]

  - name: b has no agent; c has left the cluster; d runs Windows; e's agent is only down
    interval: 1m
    input_series:
      - {series: 'kube_node_info{node="node-a"}', values: 1x30}
      - {series: 'kube_node_info{node="node-b"}', values: 1x30}
      - {series: 'kube_node_info{node="node-c"}', values: 1x2 stale}
      - {series: 'kube_node_info{node="node-d",os_image="Windows Server 2022"}', values: 1x30}
      - {series: 'kube_node_info{node="node-e"}', values: 1x30}
      - {series: 'up{job="nodediag",instance="a"}', values: 1x30}
      - {series: 'up{job="nodediag",instance="c"}', values: 1x2 stale}
      - {series: 'up{job="nodediag",instance="e"}', values: 1x2 0x30}
      - {series: 'nodediag_node_info{job="nodediag",instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_node_info{job="nodediag",instance="c",node_name="node-c"}', values: 1x2 stale}
      - {series: 'nodediag_node_info{job="nodediag",instance="e",node_name="node-e"}', values: 1x2 stale}
    alert_rule_test:
      - {alertname: NodediagAgentMissing, eval_time: 14m, exp_alerts: []}
      - alertname: NodediagAgentMissing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {node: node-b, severity: warning}
            exp_annotations:
              summary: A node has no agent.
              description: >-
                Prometheus knows of no agent on node-b, so that node is not watched. Check that the DaemonSet has a pod
                there. To see whether an agent runs, run as root on the node:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/SourceFailing

  - name: without a list of nodes, an agent that vanishes is missed
    interval: 1m
    input_series:
      - {series: 'up{job="nodediag",instance="a"}', values: 1x30}
      - {series: 'nodediag_node_info{job="nodediag",instance="a",node_name="node-a"}', values: 1x30}
      - {series: 'nodediag_node_info{job="nodediag",instance="b",node_name="node-b"}', values: 1x2 stale}
    promql_expr_test:
      - expr: count by (node) (ALERTS{alertname="NodediagAgentMissing",alertstate="firing"})
        eval_time: 19m
        exp_samples: [{value: 1, labels: '{node="node-b"}'}]

  - name: a node under maintenance breaks, is switched off, and pages once the maintenance is over
    interval: 1m
    input_series:
      - {series: 'up{job="nodediag",instance="a"}', values: 1x4 0x54 1x9}
      - {series: 'nodediag_node_info{job="nodediag",instance="a",node_name="node-a"}', values: 1x4 stale _x54 1x9}
      - {series: 'nodediag_maintenance{job="nodediag",instance="a"}', values: 1x4 stale _x54 0x9}
      - {series: 'nodediag_finding_info{job="nodediag",instance="a",problem="KubeletDown",severity="critical",role="root"}', values: 1x4 stale _x54 1x9}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 59m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 63m
        exp_samples: [{value: 1, labels: '{alertname="NodediagKubeletDown"}'}]

  - name: a critical and a warning problem spread at once, under different names
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a",namespace="nodediag"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="a",namespace="nodediag",problem="DiskFull",severity="critical",role="root"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="a",namespace="nodediag",problem="ClockSkew",severity="warning",role="root"}', values: 1x9}
      - {series: 'nodediag_node_info{instance="b",node_name="node-b",namespace="nodediag"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="b",namespace="nodediag",problem="DiskFull",severity="critical",role="root"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="b",namespace="nodediag",problem="ClockSkew",severity="warning",role="root"}', values: 1x9}
      - {series: 'nodediag_node_info{instance="c",node_name="node-c",namespace="nodediag"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="c",namespace="nodediag",problem="DiskFull",severity="critical",role="root"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="c",namespace="nodediag",problem="ClockSkew",severity="warning",role="root"}', values: 1x9}
    alert_rule_test:
      - {alertname: NodediagFleetWarningWidespread, eval_time: 0m, exp_alerts: []}
      - {alertname: NodediagFleetProblemWidespread, eval_time: 0m, exp_alerts: []}
      - alertname: NodediagFleetProblemWidespread
        eval_time: 2m
        exp_alerts:
          - exp_labels: {namespace: nodediag, problem: DiskFull, severity: critical}
            exp_annotations:
              summary: One problem is the root cause on many nodes at once.
              description: >-
                DiskFull is a root cause on 3 nodes. Look for what they share: a rollout, the network, a load balancer or
                storage. Run as root on any of them:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/DiskFull
      - alertname: NodediagFleetWarningWidespread
        eval_time: 2m
        exp_alerts:
          - exp_labels: {namespace: nodediag, problem: ClockSkew, severity: warning}
            exp_annotations:
              summary: One problem is the root cause on many nodes at once.
              description: >-
                ClockSkew is a root cause on 3 nodes. Look for what they share: a rollout, the network, a load balancer or
                storage. Run as root on any of them:
                curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              command: curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings
              runbook_url: http://a/problems/ClockSkew

  - name: one stale member that three nodes see is not widespread
    interval: 1m
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="node-a"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="a",problem="EtcdStaleMember",subject="peer 9c73",severity="warning",role="root"}', values: 1x9}
      - {series: 'nodediag_node_info{instance="b",node_name="node-b"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="b",problem="EtcdStaleMember",subject="peer 9c73",severity="warning",role="root"}', values: 1x9}
      - {series: 'nodediag_node_info{instance="c",node_name="node-c"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="c",problem="EtcdStaleMember",subject="peer 9c73",severity="warning",role="root"}', values: 1x9}
    alert_rule_test:
      - {alertname: NodediagFleetWarningWidespread, eval_time: 5m, exp_alerts: []}
