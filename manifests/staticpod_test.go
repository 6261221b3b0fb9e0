package manifests_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodediag/nodediag/manifests"
)

func TestTheStaticPodSeesWhatTheDaemonSetDoes(t *testing.T) {
	base := ofKind[appsv1.DaemonSet](t, build(t, "base"), "DaemonSet")[0].Spec.Template.Spec
	for kubeconfig, want := range map[string]string{
		"":                             "[] []",
		"/etc/kubernetes/kubelet.conf": "[--kubeconfig=/etc/kubernetes/kubelet.conf] [/var/lib/kubelet/pki /etc/kubernetes]",
		"/var/lib/kubelet/kubeconfig":  "[--kubeconfig=/host/var/lib/kubelet/kubeconfig] [/var/lib/kubelet/pki]",
	} {
		text, err := manifests.StaticPod(manifests.StaticPodOptions{Image: "a/b:1", Kubeconfig: kubeconfig})
		if err != nil {
			t.Fatal(err)
		}
		pod := ofKind[corev1.Pod](t, []string{string(text)}, "Pod")[0].Spec
		checkUnprivileged(t, pod)
		agent, shared := pod.Containers[0], len(base.Containers[0].VolumeMounts)
		if diff := cmp.Diff(base.Containers[0].VolumeMounts, agent.VolumeMounts[:shared]); diff != "" || agent.Args[2] != "--standby" || agent.Ports != nil || pod.ServiceAccountName != "" {
			t.Errorf("%s\n%s", diff, text)
		}
		further := []string{}
		for _, mount := range agent.VolumeMounts[shared:] {
			further = append(further, mount.MountPath)
		}
		if got := fmt.Sprint(agent.Args[3:], further); got != want {
			t.Errorf("%q: got %s, want %s", kubeconfig, got, want)
		}
	}
}
