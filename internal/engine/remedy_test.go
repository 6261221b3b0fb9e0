package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func TestOnlyALastingRootCauseOnThisNodeHasARemedy(t *testing.T) {
	frozen := model.Symptom{Problem: "RuntimeUnresponsive"}
	stuck := model.Symptom{Problem: "KernelTaskHung", Weight: model.Proof}
	readOnly := model.Symptom{Problem: "FilesystemReadOnly", Weight: model.Proof, Lasting: true}
	checked := func(symptoms ...model.Symptom) func(story) {
		return func(s story) { s.check("check", 0, 300, symptoms...) }
	}
	for name, test := range map[string]struct {
		happens func(story)
		want    string
	}{
		"a frozen runtime":          {checked(frozen), "RuntimeUnresponsive=restart"},
		"one that has just done so": {func(s story) { s.check("check", 200, 300, frozen) }, "RuntimeUnresponsive="},
		"its effect":                {checked(frozen, sign("PLEGUnhealthy")), "RuntimeUnresponsive=restart PLEGUnhealthy="},
		"an application":            {checked(model.Symptom{Problem: "ExecProbeHang", Container: webPod}), "ExecProbeHang="},
		"a cluster's add-on": {
			checked(model.Symptom{Problem: "ContainerCrashLoop", Container: model.Container{Namespace: "kube-system", Pod: "coredns-1", Name: "dns"}}),
			"ContainerCrashLoop=",
		},
		"the cluster's API":     {checked(sign("APIEndpointUnreachable")), "APIEndpointUnreachable="},
		"the node's heartbeat":  {checked(heartbeat), "NodeHeartbeatFailing="},
		"another etcd member":   {checked(model.Symptom{Problem: "EtcdMemberDown", Subject: model.EtcdPeerPrefix + "a1"}), "EtcdMemberDown="},
		"one line":              {func(s story) { s.log(stuck, 100) }, "KernelTaskHung="},
		"lines that go on":      {func(s story) { s.log(stuck, 10, 130, 250) }, "KernelTaskHung=reboot"},
		"lines that have ended": {func(s story) { s.log(stuck, 0, 125) }, "KernelTaskHung="},
		"a fault that stays":    {func(s story) { s.log(readOnly, 0) }, "FilesystemReadOnly=reboot"},
		"a milder form of it": {
			func(s story) {
				s.log(model.Symptom{Problem: readOnly.Problem, Weight: model.Proof, Lasting: true, Severity: model.Warning}, 0)
			}, "FilesystemReadOnly=person",
		},
		"a reboot that the kubelet would not survive": {
			func(s story) { s.log(readOnly, 0); s.check("setup", 280, 300, sign("KubeletMisconfigured")) },
			"FilesystemReadOnly=person KubeletMisconfigured=",
		},
		"a service that restarts have not helped": {
			func(s story) {
				for _, second := range every(10, 0, 300) {
					s.happen(model.Started, model.Kubelet, second)
					s.happen(model.Crashed, model.Kubelet, second+1)
				}
			}, "KubeletDown=person",
		},
		"a check that has gone blind": {
			func(s story) {
				s.check("runtime", 0, 20, frozen)
				for _, second := range []int{30, 290} {
					s.SetSource(at(second), model.SourceStatus{Name: "runtime", State: model.SourceFailing}, "")
				}
			}, "RuntimeUnresponsive= SourceFailing=",
		},
	} {
		s := live(t)
		test.happens(s)
		var got []string
		for _, f := range s.Report(at(301)).Findings {
			got = append(got, fmt.Sprintf("%s=%s", f.Problem, f.Remedy))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestTheAgentsOwnStaticPodIsNoFaultOfTheNode(t *testing.T) {
	s := live(t)
	s.log(proof("StaticPodCannotStart", staticPod("nodediag")), 0)
	s.expect(1, "StaticPodCannotStart(info)")
}
