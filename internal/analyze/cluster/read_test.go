package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"sigs.k8s.io/yaml"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

type sink struct {
	symptoms []string
	lines    []int
}

func (*sink) Seen(string, time.Time)           {}
func (*sink) Describes(string, []string, bool) {}
func (*sink) Runs(_, _, _ string)              {}

func (s *sink) Observe(observation model.Observation, line int) {
	if o, ok := observation.(model.Symptom); ok {
		s.symptoms = append(s.symptoms, strings.Join(strings.Fields(fmt.Sprint(o.Problem, " ", o.Node, " ", o.Subject, " ", o.Container)), " "))
		s.lines = append(s.lines, line)
	}
}

func builtin(t testing.TB) *signature.Matcher {
	t.Helper()
	matcher := rules.Default().Matcher
	return matcher
}

const at = `"2024-03-05T10:00:00Z"`

func withConditions(kind string, conditions ...string) string {
	for i, c := range conditions {
		parts := strings.SplitN(c, "=", 3)
		conditions[i] = fmt.Sprintf(`{"type":%q,"status":%q,"message":%q,"lastTransitionTime":%s}`, parts[0], parts[1], parts[2], at)
	}
	return `{"kind":"` + kind + `","metadata":{"name":"oak"},"status":{"conditions":[` + strings.Join(conditions, ",") + `]}}`
}

func restarted(count int, started string) string {
	return fmt.Sprintf(`{"metadata":{"namespace":"kube-system","name":"etcd-oak"},"spec":{"nodeName":"oak"},"status":{"startTime":%q,`+
		`"containerStatuses":[{"name":"etcd","restartCount":%d,"lastState":{"terminated":{"exitCode":1,"reason":"Error","finishedAt":%s}}}]}}`, started, count, at)
}

func podEvent(reason string, count int, message string) string {
	return fmt.Sprintf(`{"involvedObject":{"kind":"Pod","namespace":"shop","name":"cart-0","fieldPath":"spec.containers{cart}"},"type":"Warning",`+
		`"source":{"component":"kubelet","host":"oak"},"reason":%q,"count":%d,"message":%q,"lastTimestamp":%s}`, reason, count, message, at)
}

var objects = []struct{ text, want string }{
	{withConditions("Node", "Ready=True=", "DiskPressure=False="), ""},
	{withConditions("Node", "Ready=Unknown=Kubelet stopped posting node status."), "NodeHeartbeatFailing oak"},
	{withConditions("Node", "Ready=False=PLEG is not healthy: pleg was last seen active 3m2s ago; threshold is 3m0s"), "PLEGUnhealthy oak"},
	{`{"kind":"Node","metadata":{"name":"oak"},"spec":{"taints":[{"key":"node.kubernetes.io/unreachable"}]}}`, "NodeHeartbeatFailing oak"},
	{withConditions("ClusterOperator", "Degraded=False=", "Available=True=", "Progressing=True="), ""},
	{withConditions("ClusterOperator", "Available=False=no route"), "ClusterOperatorDegraded cluster oak"},
	{withConditions("MachineConfigPool", "Degraded=True=", "NodeDegraded=True=Node elm is reporting"), "MachineConfigDegraded cluster pool oak"},
	{withConditions("Deployment", "Available=False="), ""},
	{restarted(17, "2024-03-05T08:00:00Z"), "StaticPodCrashLoop oak kube-system/etcd-oak/etcd"},
	{restarted(17, "2023-03-05T08:00:00Z"), ""},
	{restarted(4, "2024-03-05T09:50:00Z"), ""},
	{podEvent("BackOff", 40, "Back-off restarting failed container"), "ContainerCrashLoop oak shop/cart-0/cart"},
	{podEvent("BackOff", 3, "Back-off restarting failed container"), ""},
	{podEvent("Unhealthy", 9, "Liveness probe failed: command timed out"), "ExecProbeHang oak shop/cart-0/cart"},
	{podEvent("Unhealthy", 9, "Readiness probe failed: HTTP probe failed with statuscode: 503"), ""},
	{`{"kind":"Service","spec":{"taints":7},"type":{},"source":"x"}`, ""},
}

func TestEachObjectInEachEncoding(t *testing.T) {
	matcher := builtin(t)
	for _, test := range objects {
		list := `{"apiVersion":"v1","items":[{"kind":"Secret"},` + test.text + `],"kind":"List"}`
		alone, _ := yaml.JSONToYAML([]byte(test.text))
		listed, _ := yaml.JSONToYAML([]byte(list))
		indented := "items:\n  - " + strings.ReplaceAll(string(alone), "\n", "\n    ")
		for _, text := range []string{test.text, list, "[" + test.text + "]", "kind: Secret\n---\n" + string(alone), string(listed), indented} {
			var got sink
			if result := Read(strings.NewReader(text), matcher, &got); result.Err != nil || strings.Join(got.symptoms, "; ") != test.want {
				t.Errorf("%s\ngave %q and %v, want %q", text, got.symptoms, result.Err, test.want)
			}
		}
	}
}

func TestLinesAndDamage(t *testing.T) {
	matcher, node := builtin(t), objects[3].text
	var pretty bytes.Buffer
	_ = json.Indent(&pretty, []byte(`{"items":[`+node+","+node+`]}`), "", " ")
	const entry = "- kind: Node\n  spec: {taints: [{key: node.kubernetes.io/unreachable}]}\n"
	for text, want := range map[string]struct {
		lines   []int
		damaged bool
	}{
		pretty.String():                   {[]int{3, 16}, false},
		pretty.String()[:pretty.Len()-20]: {[]int{3}, true},
		"items:\n" + entry + "\n" + entry: {[]int{2, 5}, false},
		"items:\n- kind: [Node\n" + entry: {[]int{3}, true},
	} {
		var got sink
		if result := Read(strings.NewReader(text), matcher, &got); !slices.Equal(got.lines, want.lines) || (result.Err != nil) != want.damaged {
			t.Errorf("%s\ngave lines %v and %v, want %+v", text, got.lines, result.Err, want)
		}
	}
}

func TestManifestsAreNotServed(t *testing.T) {
	for text, want := range map[string]bool{
		"kind: Pod\nspec:\n  volumes:\n  - downwardAPI:\n      items:\n      - path: a\nstatus: {}\n": false,
		`{"kind":"Pod","metadata":{"creationTimestamp":null},"spec":{"x":{"items":[]}},"status":{}}`:  false,
		"kind: Pod\nmetadata:\n  resourceVersion: \"12\"\n":                                           true,
		"kind: Pod\nstatus:\n  phase: Running\n":                                                      true,
		"apiVersion: v1\nitems: []\nkind: List\n":                                                     true,
		`{"kind": "PodList", "apiVersion": "v1", "items": [`:                                          true,
	} {
		if !IsObject([]byte(text)) || IsServed([]byte(text)) != want {
			t.Errorf("%s: object %t, served %t", text, IsObject([]byte(text)), IsServed([]byte(text)))
		}
	}
}

func FuzzRead(f *testing.F) {
	matcher := builtin(f)
	for _, test := range objects {
		converted, _ := yaml.JSONToYAML([]byte(`{"items":[` + test.text + `]}`))
		f.Add(test.text)
		f.Add(string(converted))
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got sink
		Read(strings.NewReader(text), matcher, &got)
		for _, line := range got.lines {
			if line < 1 || line > strings.Count(text, "\n")+1 {
				t.Errorf("line %d is not in the text", line)
			}
		}
	})
}

func FuzzPrintedText(f *testing.F) {
	f.Add("Name: a\nRoles: <none>\nLabels: x=y\nConditions:\n  Ready False Tue, 05 Mar 2024 14:30:00 +0200 Tue, 05 Mar 2024 14:10:00 +0200 R m\nEvents:\n  Warning X 2d (x3 over 5m) kubelet m\n")
	f.Add(`[{"Endpoint":"https://a:2379","Status":{"errors":["alarm:NOSPACE"]}},{"endpoint":"b","health":false}]`)
	matcher := builtin(f)
	f.Fuzz(func(t *testing.T, text string) {
		if result := ReadDescribed(strings.NewReader(text), matcher, &sink{}); result.Objects > strings.Count(text, "Role") {
			t.Errorf("%d nodes", result.Objects)
		}
		faults, _ := ReadEtcdctl(strings.NewReader(text))
		for _, fault := range faults {
			if fault.Summary == "" || len(fault.Evidence) == 0 {
				t.Errorf("%+v says nothing", fault)
			}
		}
	})
}
