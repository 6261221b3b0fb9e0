package nodestatus

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/kubetest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// setup has the least that the agent must be allowed.
const setup = `
apiVersion: v1
kind: Node
metadata: {name: node-1}
status:
  conditions: [{type: Ready, status: "True", reason: KubeletReady}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: agent}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: agent}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: agent}]
`

func TestRealAPIServerThroughAnOutage(t *testing.T) {
	cluster := kubetest.Start(t)
	cluster.Kubectl(setup, "create", "--validate=false", "-f", "-")
	client := cluster.Agent()
	conditions := func() []condition {
		got, _ := kube.Get[node](t.Context(), client, "/api/v1/nodes/node-1") // There are none until it answers.
		return got.Status.Conditions
	}
	await := func(conditionType, status string) (found condition) {
		t.Helper()
		testenv.Eventually(t, conditionType+" being "+status, func() bool {
			all := conditions()
			i := slices.IndexFunc(all, func(c condition) bool { return c.Type == conditionType && c.Status == status })
			if i >= 0 {
				found = all[i]
			}
			return i >= 0
		})
		return found
	}
	e, stop := start(t, client)
	sentAll := func() bool { return e.events.oldest() == nil }

	long := time.Now().Add(-time.Hour)
	disk, own := finding("DiskFull", long), finding("OurOwn", long)
	e.Update(reportOf(disk, own))
	await(otherType, statusTrue)
	healthySince := await("NodediagKubeletProblem", statusFalse).LastTransition

	cluster.KillAPIServer()
	etcd, api := finding("EtcdSlow", time.Now()), finding("APIServerRefused", time.Now())
	api.CausedBy, api.Remedy = &etcd.ID, ""
	e.Update(reportOf(disk, etcd, api))
	api.CausedBy, api.Remedy = nil, model.Person
	e.Update(reportOf(disk, api))
	restarted := time.Now()
	testenv.Eventually(t, "the outage", func() bool { return e.Deliveries()[1].Failure != "" })
	cluster.StartAPIServer()
	if got := await("NodediagAPIServerProblem", statusTrue); got.LastTransition > timestamp(restarted) {
		t.Errorf("%+v has the time of its delivery", got)
	}
	testenv.Eventually(t, "the events", sentAll)

	stop()
	e, stop = start(t, client)
	e.Update(reportOf(disk))
	await("NodediagAPIServerProblem", statusFalse)
	testenv.Eventually(t, "the events", sentAll)
	stop()
	if got := await("NodediagKubeletProblem", statusFalse); got.LastTransition != healthySince || len(conditions()) != len(areas)+len(remedyTypes)+1 {
		t.Errorf("after a restart: %+v", conditions())
	}

	var events struct{ Items []event }
	if err := json.Unmarshal([]byte(cluster.Kubectl("", "get", "events", "--field-selector=source=nodediag", "--output=json")), &events); err != nil {
		t.Fatal(err)
	}
	var reasons []string
	for _, v := range events.Items {
		if reasons = append(reasons, v.Reason); v.Last > timestamp(restarted) {
			t.Errorf("%s has the time of its delivery", v.Reason)
		}
	}
	slices.Sort(reasons)
	if got, want := strings.Join(reasons, " "), "APIServerRefused DiskFull EtcdSlow EtcdSlowEnded OurOwn OurOwnEnded"; got != want {
		t.Errorf("got events %s", got)
	}
	described := cluster.Kubectl("", "describe", "node", "node-1")
	for _, line := range []string{`NodediagKernelProblem +True .* DiskFull +It broke`, `Warning +APIServerRefused .* nodediag +It broke \(caused by EtcdSlow\)`} {
		if !regexp.MustCompile(line).MatchString(described) {
			t.Errorf("%s is not in:\n%s", line, described)
		}
	}
}
