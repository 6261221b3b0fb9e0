package model

import (
	"strings"
	"testing"
)

func TestAPodIsKnownByNamespaceAndName(t *testing.T) {
	for name, want := range map[string]Component{
		"kube-system/etcd":                                       Etcd,
		"openshift-etcd/etcd-member-master-0":                    Etcd,
		"kube-system/etcd-manager-main":                          Platform,
		"kube-system/etcd-manager-events-i-0a1":                  Platform,
		"kube-system/etcd-manager-1":                             Etcd,
		"kube-system/kube-apiserver-lb":                          Platform,
		"kube-system/kube-apiserver-lb-cp-1":                     Platform,
		"kube-system/kube-apiserver-lb-1":                        APIServer,
		"kube-system/kube-apiserver-haproxy-cp-1":                Platform,
		"shop/etcd-0":                                            Application,
		"openshift-etcd/etcd-guard-master-0":                     Platform,
		"openshift-etcd-operator/etcd-operator-5d-x":             Platform,
		"kube-system/etcdbackup-1":                               Platform,
		"kube-system/bootstrap-kube-scheduler-fir":               Scheduler,
		"openshift-kube-scheduler/openshift-kube-scheduler-cp-0": Scheduler,
		"openshift-sdn/sdn-tbb4j":                                Network,
	} {
		namespace, pod, _ := strings.Cut(name, "/")
		c := Container{Namespace: namespace, Pod: pod}
		if c.Component() != want || c.IsStatic() != want.IsControlPlane() || c.String() != name {
			t.Errorf("%s is %s, static: %t; want %s", c, c.Component(), c.IsStatic(), want)
		}
	}
}

func TestACloneHasTheSameNamesWithinTheLimit(t *testing.T) {
	whole := Container{Namespace: "shop", Pod: "cart-0", UID: "0b9e", ID: "3c7a"}
	if got := whole.Clone(); got != whole {
		t.Errorf("%+v became %+v", whole, got)
	}
	long := Container{Pod: strings.Repeat("p", 1000), Name: strings.Repeat("n", 1000), ID: "3c7a"}.Clone()
	if len(long.Pod) > MaxName || !strings.HasPrefix(long.Name, "nnn") || long.ID != "3c7a" {
		t.Errorf("got %+v", long)
	}
}
