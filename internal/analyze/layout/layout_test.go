package layout

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
)

func TestOf(t *testing.T) {
	etcd := model.Container{Namespace: "openshift-etcd", Pod: "etcd-oak", Name: "etcd"}
	withUID := etcd
	withUID.UID = "ab"
	for path, want := range map[string]Place{
		"/a/kubelet_service.log.1.gz": {Root: "/a", Label: "kubelet", Writer: model.Kubelet, IsLog: true},
		"/a/etcd-operator.txt":        {Root: "/a", Label: "etcd-operator", Writer: model.Platform},
		"/a/master_0_kubelet.log":     {Root: "/a", Label: "master_0_kubelet", Writer: model.Kubelet, IsLog: true},
		"/a/nodes/oak/journal.gz":     {Root: "/a/nodes/oak", Node: "oak", Label: "journal", IsLog: true},

		"/a/var/log/pods/openshift-etcd_etcd-oak_ab/etcd/3.log":                  {Root: "/a", OfHost: true, Whole: true, Writer: model.Etcd, Container: withUID, Numbered: true, Restarts: 3, IsLog: true},
		"/a/pods/openshift-etcd_etcd-oak_etcd_previous.log.gz":                   {Root: "/a/pods", Shared: true, Writer: model.Etcd, Container: etcd, IsLog: true},
		"/a/namespaces/openshift-etcd/pods/etcd-oak/etcd/etcd/logs/previous.log": {Root: "/a", Shared: true, Whole: true, Writer: model.Etcd, Container: etcd, IsLog: true},

		"/a/etc/kubernetes/manifests/x":                                {Root: "/a", OfHost: true, Whole: true, Label: "x", ManifestDirectory: "/etc/kubernetes/manifests"},
		"/a/var/lib/rancher/rke2/agent/pod-manifests/x":                {Root: "/a", OfHost: true, Whole: true, OfRancherAgent: true, Label: "x", ManifestDirectory: "/var/lib/rancher/rke2/agent/pod-manifests"},
		"/a/etc/machine-config-daemon/orig/etc/kubernetes/manifests/x": {Root: "/a/etc/machine-config-daemon/orig", OfHost: true, Whole: true, Label: "x", Parked: true},
		"/a/manifests/saved/x":                                         {Root: "/a/manifests/saved", Label: "x", Parked: true},
		"/a/manifests/x":                                               {Root: "/a", Label: "x"},
	} {
		if diff := cmp.Diff(want, Of(path)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}

func TestNodeOfPod(t *testing.T) {
	for pod, want := range map[string]string{
		"etcd-member-master-0": "master-0", "openshift-kube-scheduler-ip-10-0-1-2.ec2.internal": "ip-10-0-1-2.ec2.internal",
		"bootstrap-kube-apiserver-fir": "fir", "kube-apiserver-operator-7d9c-x7": "", "etcd-guard-master-0": "", "coredns-x7": "",
	} {
		if got := NodeOfPod(model.Container{Namespace: "kube-system", Pod: pod}); got != want {
			t.Errorf("NodeOfPod(%s) = %q, want %q", pod, got, want)
		}
	}
}
