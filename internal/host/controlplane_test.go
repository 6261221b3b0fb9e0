package host_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/nodetest"
)

func TestRoles(t *testing.T) {
	const rke2Certificate = host.RKE2Data + "/server/tls/serving-kube-apiserver.crt"
	for _, c := range []struct {
		name              string
		pod               model.Component
		file              string
		explicit          bool
		wantAPI, wantEtcd bool
	}{
		{name: "kubeadm worker", file: host.KubeadmPKI + "/ca.crt"},
		{name: "k3s agent", file: host.K3sData + "/agent/kubelet.kubeconfig"},
		{name: "worker with an explicit address", explicit: true, wantAPI: true},
		{name: "only the scheduler is left", pod: model.Scheduler, wantAPI: true},
		{name: "kubeadm without manifests", file: host.KubeadmPKI + "/apiserver.crt", wantAPI: true},
		{name: "kubeadm with external etcd", pod: model.APIServer, file: host.KubeadmPKI + "/etcd/ca.crt", wantAPI: true},
		{name: "kubeadm etcd node", pod: model.Etcd, file: host.KubeadmPKI + "/apiserver-etcd-client.crt", wantEtcd: true},
		{name: "kubeadm etcd node without its manifest", file: host.KubeadmPKI + "/etcd/server.crt", wantEtcd: true},
		{name: "RKE2 etcd node", pod: model.Etcd, file: rke2Certificate, wantEtcd: true},
		{name: "RKE2 without manifests", file: rke2Certificate, wantAPI: true},
		{name: "k3s server", file: host.K3sData + "/server/tls/serving-kube-apiserver.crt", wantAPI: true},
		{name: "Talos", file: "/system/secrets/kubernetes/kube-apiserver/apiserver.crt", wantAPI: true},
		{name: "Talos's etcd", file: "/system/secrets/etcd/server.crt", wantEtcd: true},
		{name: "k3s with etcd", file: host.K3sData + "/server/db/etcd/config", wantEtcd: true},
		{name: "OpenShift without etcd's manifest", file: host.OpenShiftResources + "/etcd-certs/secrets/etcd-all-certs/etcd-peer-a.crt", wantEtcd: true},
	} {
		n := nodetest.NewNode(t)
		n.Config.APIServerExplicit = c.explicit
		n.SetPods(nodetest.Pod(cmp.Or(c.pod, model.Platform)))
		n.Write(cmp.Or(c.file, "/unrelated"), "")
		if got := n.ControlPlane(); (got.APIServer != nil) != c.wantAPI || (got.Etcd != nil) != c.wantEtcd || got.Unseen != nil {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestExplicitAddressBeatsTheManifest(t *testing.T) {
	n := nodetest.NewNode(t)
	n.Config.APIServerAddress = "127.0.0.1:6443"
	n.SetPods(nodetest.Pod(model.APIServer, "secure-port=8443", "bind-address=::"))
	if got := n.ControlPlane().APIServer.Address; got != "127.0.0.1:8443" {
		t.Errorf("from the manifest: %s", got)
	}
	n.Config.APIServerExplicit = true
	if got := n.ControlPlane().APIServer.Address; got != "127.0.0.1:6443" {
		t.Errorf("explicit: %s", got)
	}
}

func TestTalosWithoutItsSecretsIsUnseenAndNotAWorker(t *testing.T) {
	n := nodetest.NewNode(t)
	n.Write("/etc/os-release", "NAME=\"Talos\"\nID=talos\n")
	if got := n.ControlPlane(); got.APIServer != nil || got.Unseen != nil {
		t.Errorf("a worker: got %+v", got)
	}
	n.Write(host.DefaultPodLogsDir+"/kube-system_kube-apiserver-cp-1_0123/kube-apiserver/0.log", "")
	if got := n.ControlPlane(); got.APIServer == nil || got.Unseen == nil {
		t.Errorf("a control plane: got %+v", got)
	}
}

func TestK3sIsAskedWhereItsKubeconfigPoints(t *testing.T) {
	for server, moves := range map[string]bool{"127.0.0.1:16443": true, "192.0.2.7:443": false} {
		n := nodetest.NewNode(t)
		n.Write(host.K3sData+"/server/tls/serving-kube-apiserver.crt", "")
		n.Write("/etc/rancher/k3s/k3s.yaml", "current-context: default\ncontexts: [{name: default, context: {cluster: a}}]\n"+
			"clusters: [{name: a, cluster: {server: 'https://"+server+"'}}]\n")
		if got := n.ControlPlane().APIServer.Address; (got == server) != moves {
			t.Errorf("with the server %s it asks %s", server, got)
		}
	}
}

func TestReadinessMayTakeAsLongAsItsChecksOfEtcd(t *testing.T) {
	for want, flags := range map[time.Duration][]string{
		6 * time.Second:  {"etcd-servers=https://localhost:2379"},
		20 * time.Second: {"etcd-servers=https://localhost:2379", "etcd-healthcheck-timeout=9s", "etcd-readycheck-timeout=9s"},
	} {
		n := nodetest.NewNode(t)
		n.SetPods(nodetest.Pod(model.APIServer, flags...))
		if got := n.ControlPlane().APIServer.ReadinessLimit(); got != want {
			t.Errorf("%v: got %s", flags, got)
		}
	}
}

func TestOpenShiftLayout(t *testing.T) {
	const inPod, etcdCerts, revision = "/etc/kubernetes/static-pod-certs", host.OpenShiftResources + "/etcd-certs", host.OpenShiftResources + "/kube-apiserver-pod-7"
	etcd := nodetest.Pod(model.Etcd,
		"cert-file="+inPod+"/serving.crt", "trusted-ca-file="+inPod+"/bundle/ca.crt",
		"listen-client-urls=https://0.0.0.0:2379,unixs://${NODE_a_IP}:0", "listen-metrics-urls=https://${NODE_a_IP}:9978")
	etcd.Flags = append([]model.Flag{{Container: "etcd-metrics", Name: "cert-file", Value: "/other.crt"}}, etcd.Flags...)
	etcd.Env = []model.Variable{
		{Container: "etcd", Name: "NODE_a_IP", Value: "[fd00::5]"}, {Container: "etcd", Name: "ETCD_NAME", Value: "a"},
		{Container: "etcd", Name: "ETCDCTL_CERT", Value: inPod + "/peer.crt"}, {Container: "etcd", Name: "ETCDCTL_KEY", Value: inPod + "/peer.key"},
	}
	etcd.Mounts = []model.Mount{
		{Container: "etcd", HostPath: "/elsewhere", MountPath: "/etc/kubernetes"},
		{Container: "etcd", HostPath: etcdCerts, MountPath: inPod},
		{Container: "etcd", HostPath: "/prefix", MountPath: inPod + "/serv"},
	}
	api := nodetest.Pod(model.APIServer, "openshift-config="+host.OpenShiftResources+"/config.yaml")
	api.Mounts = []model.Mount{{Container: "kube-apiserver", HostPath: revision, MountPath: host.OpenShiftResources}}

	for _, config := range []string{
		`{"apiServerArguments":{"etcd-servers":["https://10.0.0.1:2379","https://localhost:2379"],"etcd-cafile":["` + host.OpenShiftResources + `/ca.crt"]},"servingInfo":{"bindAddress":"0.0.0.0:7443"}}`,
		`{"storageConfig":{"urls":["https://10.0.0.1:2379","https://localhost:2379"],"ca":"` + host.OpenShiftResources + `/ca.crt"},"servingInfo":{"bindAddress":"[::]:7443"}}`,
	} {
		n := nodetest.NewNode(t)
		n.Write(revision+"/config.yaml", config)
		n.SetPods(etcd, api)
		got := n.ControlPlane()
		servers := []host.Endpoint{{Address: "10.0.0.1:2379", Secure: true}, {Address: "localhost:2379", Secure: true}}
		if a := got.APIServer; !slices.Equal(a.EtcdServers, servers) || a.EtcdCA != revision+"/ca.crt" || nodetest.PortOf(a.Address) != "7443" {
			t.Errorf("API server: %+v", a)
		}
		if !slices.Contains(got.Etcd.Identities, host.KeyPairAt(etcdCerts, "peer")) {
			t.Errorf("identities: %v", got.Etcd.Identities)
		}
		got.Etcd.Identities = nil
		want := &host.Etcd{
			Name: "a", CA: etcdCerts + "/bundle/ca.crt", Certificate: etcdCerts + "/serving.crt",
			Client: host.Endpoint{Address: "127.0.0.1:2379", Secure: true, GRPC: true}, HTTP: host.Endpoint{Address: "[fd00::5]:9978", Secure: true},
		}
		if diff := gocmp.Diff(want, got.Etcd); diff != "" {
			t.Error(diff)
		}
	}
}

func TestRKE2Layout(t *testing.T) {
	const file, tlsDir = host.RKE2Data + "/server/db/etcd/config", host.RKE2Data + "/server/tls/etcd"
	n := nodetest.NewNode(t)
	n.Write(file, `name: a-1f
listen-client-urls: https://10.0.0.1:2379,https://127.0.0.1:2379
listen-client-http-urls: https://127.0.0.1:2382
initial-cluster: a-1f=https://10.0.0.1:2380,a-1f=https://10.1.0.1:2380,b=https://10.0.0.2:2380
snapshot-count: 10000
client-transport-security:
  client-cert-auth: true
  trusted-ca-file: `+tlsDir+"/server-ca.crt\n")
	n.SetPods(nodetest.Pod(model.Etcd, "config-file="+file))
	got := n.ControlPlane().Etcd
	if got.Name != "a-1f" || got.Client.Address != "127.0.0.1:2379" || got.HTTP.Address != "127.0.0.1:2382" ||
		got.InitialMembers != 2 || !slices.Contains(got.Identities, host.KeyPairAt(tlsDir, "client")) {
		t.Errorf("got %+v", got)
	}
}

func TestBrokenEtcdFlagsFallBackToTheClientPort(t *testing.T) {
	n := nodetest.NewNode(t)
	n.SetPods(nodetest.Pod(model.Etcd, "cert-file=/a.crt", "listen-client-urls=https://$IP:2379", "listen-metrics-urls==http://127.0.0.1:2381"))
	if got, want := n.ControlPlane().Etcd.HTTP, (host.Endpoint{Address: "127.0.0.1:2379", Secure: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOnlyAnAcceptableIdentityIsShownToEtcd(t *testing.T) {
	n := nodetest.NewNode(t)
	ca := nodetest.Valid(nil)
	good := nodetest.Valid(ca)
	n.WritePair("/ca", ca)
	n.WritePair("/expired", nodetest.Issue(ca, -2*nodetest.Day, -nodetest.Day))
	n.WritePair("/foreign", nodetest.Valid(nodetest.Valid(nil)))
	etcd := &host.Etcd{CA: "/ca.crt", Client: host.Endpoint{Secure: true}, Identities: []host.KeyPair{
		host.KeyPairAt("/", "missing"), host.KeyPairAt("/", "expired"), host.KeyPairAt("/", "foreign"), host.KeyPairAt("/", "good"),
	}}
	if got, err := etcd.ClientCertificate(n.Config.Root); err == nil {
		t.Errorf("chose %s", got.Leaf.Subject)
	}
	n.WritePair("/good", good)
	if got, err := etcd.ClientCertificate(n.Config.Root); err != nil || !got.Leaf.Equal(good.Leaf) {
		t.Errorf("did not choose the good one: %v", err)
	}
}

func TestAPodsNameAloneGivesNoAddress(t *testing.T) {
	for _, c := range []struct {
		component     model.Component
		program, flag string
		want          bool
	}{
		{model.Etcd, "etcd-manager", "client-urls", false},
		{model.APIServer, "haproxy", "f", false},
		{model.Scheduler, "extender", "port", false},
		{model.APIServer, "wrapper", "etcd-servers", true},
		{model.Etcd, "etcd", "name", true},
	} {
		n := nodetest.NewNode(t)
		n.SetPods(model.StaticPod{Component: c.component, Flags: []model.Flag{{Program: c.program, Name: c.flag}}})
		if got := n.ControlPlane(); (got.APIServer != nil || got.Etcd != nil) != c.want {
			t.Errorf("%s --%s: got %+v", c.program, c.flag, got)
		}
	}
}

func TestEtcdCertificateIsALeftoverBesideExternalEtcd(t *testing.T) {
	for servers, want := range map[string]bool{
		"https://127.0.0.1:2379":                          true,
		"https://192.0.2.8:2379,https://192.0.2.201:2379": true,
		"https://192.0.2.201:2379":                        false,
		"https://127.0.0.1:3379":                          false,
	} {
		n := nodetest.NewNode(t)
		n.Write(host.KubeadmPKI+"/etcd/server.crt", "")
		api := nodetest.Pod(model.APIServer, "advertise-address=192.0.2.8", "etcd-servers="+servers)
		n.SetPods(api, nodetest.Pod(model.Etcd))
		running := n.Env().Host
		running.ControlPlane()
		n.SetPods(api)
		if fresh, moved := n.ControlPlane().Etcd, running.ControlPlane().Etcd; (fresh != nil) != want || (moved != nil) != want {
			t.Errorf("%s: got %+v at the start, and %+v once the manifest has gone", servers, fresh, moved)
		}
	}
}

func TestAContainerIsKnownByItsProgramWhateverItsName(t *testing.T) {
	n, server := nodetest.NewNode(t), nodetest.Pod(model.APIServer, "tls-cert-file=/pki/serving.crt")
	for i := range server.Flags {
		server.Flags[i].Container = "main"
	}
	n.SetPods(server)
	if got := n.ControlPlane().APIServer.Certificate; got != "/pki/serving.crt" {
		t.Errorf("got %q", got)
	}
}
