# Has Cluster API replace a worker that nodediag says needs replacing, or a reboot, which
# Cluster API cannot give. Apply it in the management cluster, in the Cluster's namespace.
# Two checks must not select the same machine, so if you have one, add the conditions to that.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: nodediag-workers
spec:
  clusterName: my-cluster
  selector:
    matchExpressions:
      - {key: cluster.x-k8s.io/deployment-name, operator: Exists}
  checks:
    unhealthyNodeConditions:
      - {type: NodediagNeedsReplacement, status: "True", timeoutSeconds: 300}
      - {type: NodediagNeedsReboot, status: "True", timeoutSeconds: 900}
      # A node that is down cannot write a condition.
      - {type: Ready, status: "False", timeoutSeconds: 600}
      - {type: Ready, status: Unknown, timeoutSeconds: 600}
  remediation:
    # A fault that many nodes have at once is not mended by replacing them.
    triggerIf:
      unhealthyLessThanOrEqualTo: 20%
