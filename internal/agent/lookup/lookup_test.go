package lookup

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/hosttree"
)

func annotate(view *host.View, f model.Finding, changes ...model.Change) model.Finding {
	f.Severity = model.Critical
	r := model.Report{Findings: []model.Finding{f}}
	a := &Annotator{Host: view, Changes: func() []model.Change { return changes }}
	if f.Reason != "" { // However slow the machine is.
		a.ask(question{f.Reason, f.Component, f.Namespace, f.Pod}, time.Now().Add(time.Minute))
	}
	a.Annotate(&r)
	return r.Findings[0]
}

func TestNounsAreLookedUp(t *testing.T) {
	n := hosttree.New(t)
	n.Write(hosttree.KubeletConfig, "kind: KubeletConfiguration\n# containerLogMaxFiles: 5\ncontainerLogMaxFiles: 1\n")
	n.Write("/etc/default/kubelet", "\nKUBELET_EXTRA_ARGS=--v=2 --network-plugin=cni\n")
	n.Write("/etc/audit.yaml", "")
	n.AddPod(model.APIServer, "v=2", "service-cluster-ip-range=10/8")
	for _, c := range []struct {
		of           model.Component
		reason, want string
	}{
		{model.Kubelet, "invalid configuration: containerLogMaxFiles must be greater than 1", ". containerLogMaxFiles is set in /var/lib/kubelet/config.yaml line 3"},
		{model.Kubelet, "unknown flag: --network-plugin", ". --network-plugin is set in /etc/default/kubelet line 2"},
		{model.Kubelet, "open /etc/gone.crt: no such file or directory", ". /etc/gone.crt does not exist on the host"},
		{model.Kubelet, "open /var/lib/kubelet/pods/a/token: no such file or directory", ""},
		{model.Kubelet, "hunter2 is no good", ""},
		{model.APIServer, "open /etc/audit.yaml: no such file or directory", ". /etc/audit.yaml exists on the host, but no volume of kube-apiserver.yaml mounts it"},
		{model.APIServer, "--service-cluster-ip-range is too large", ". --service-cluster-ip-range is set in /etc/kubernetes/manifests/kube-apiserver.yaml line 11"},
		{model.Etcd, "listen tcp 203.0.113.9:2380: bind: cannot assign requested address", ". 203.0.113.9 is on none of this node's interfaces"},
	} {
		if got := annotate(n.View(), model.Finding{Component: c.of, Reason: c.reason}); got.Public.Summary != c.want {
			t.Errorf("%s\ngives %q, want %q", c.reason, got.Public.Summary, c.want)
		}
	}
}

func TestThePortsHolderIsNamed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	view := host.New(host.Config{Root: hostfs.Root(t.TempDir()), Procfs: "/proc"})
	got := annotate(view, model.Finding{Reason: fmt.Sprintf("listen tcp %s: bind: address already in use", listener.Addr())})
	if !strings.HasSuffix(got.Summary, fmt.Sprintf("PID %d", os.Getpid())) {
		t.Errorf("got %q", got.Summary)
	}
}

func TestOnlyItsOwnEarlierChangesAreNamed(t *testing.T) {
	began := time.Date(2026, 3, 20, 3, 0, 0, 0, time.UTC)
	change := func(of model.Component, name string, at time.Time) model.Change {
		return model.Change{Component: of, Name: name, Verb: "changed", Evidence: model.Evidence{Time: at, Source: name, Kind: model.DiffEvidence}}
	}
	got := annotate(hosttree.New(t).View(), model.Finding{Component: model.Kubelet, Since: began},
		change(model.Kubelet, "/a", began.AddDate(0, 0, -17)), change(model.Etcd, "/b", began), change(model.Kubelet, "/c", began.Add(time.Hour)))
	if want := ". Since it last worked, /a changed at 2026-03-03 03:00:00 UTC"; got.Summary != want || len(got.Evidence) != 1 {
		t.Errorf("got %q with %+v", got.Summary, got.Evidence)
	}
}

func TestAContainerIsNamedByItsLink(t *testing.T) {
	n := hosttree.New(t)
	n.Write("/var/log/containers/cart-0_shop_java-"+strings.Repeat("3c7a", 16)+".log", "")
	if got := (&Annotator{Host: n.View()}).container("it ran in the container 3c7a3c7a3c7a of the pod"); len(got) != 1 || got[0].text != "That container is shop/cart-0/java" {
		t.Errorf("got %+v", got)
	}
}
