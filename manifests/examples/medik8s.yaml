# Has medik8s reboot a worker that nodediag says needs a restart or a reboot. It needs the
# Node Health Check and Self Node Remediation operators, and the agent's --node-conditions.
# Two checks must not select the same node, so if you have one, add the conditions to that.
apiVersion: remediation.medik8s.io/v1alpha1
kind: NodeHealthCheck
metadata:
  name: nodediag-workers
spec:
  selector:
    matchExpressions:
      - {key: node-role.kubernetes.io/control-plane, operator: DoesNotExist}
      - {key: node-role.kubernetes.io/master, operator: DoesNotExist}
  # A fault that many nodes have at once is not mended by rebooting them.
  minHealthy: 80%
  unhealthyConditions:
    - {type: NodediagNeedsRestart, status: "True", duration: 5m}
    - {type: NodediagNeedsReboot, status: "True", duration: 5m}
    # A node that is down cannot write a condition.
    - {type: Ready, status: "False", duration: 10m}
    - {type: Ready, status: Unknown, duration: 10m}
  remediationTemplate:
    apiVersion: self-node-remediation.medik8s.io/v1alpha1
    kind: SelfNodeRemediationTemplate
    name: self-node-remediation-automatic-strategy-template
    # Where Self Node Remediation is installed.
    namespace: openshift-workload-availability
