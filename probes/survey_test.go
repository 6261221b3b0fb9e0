package probes

import (
	"cmp"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
)

func (n *node) survey() *layout { return (&survey{config: n.config.withDefaults()}).current() }

func TestRoles(t *testing.T) {
	const rke2Certificate = rke2Data + "/server/tls/serving-kube-apiserver.crt"
	for _, c := range []struct {
		name              string
		pod               model.Component
		file              string
		explicit          bool
		wantAPI, wantEtcd bool
	}{
		{name: "kubeadm worker", file: kubeadmPKI + "/ca.crt"},
		{name: "k3s agent", file: k3sData + "/agent/kubelet.kubeconfig"},
		{name: "worker with an explicit address", explicit: true, wantAPI: true},
		{name: "only the scheduler is left", pod: model.Scheduler, wantAPI: true},
		{name: "kubeadm without manifests", file: kubeadmPKI + "/apiserver.crt", wantAPI: true},
		{name: "kubeadm with external etcd", pod: model.APIServer, file: kubeadmPKI + "/etcd/ca.crt", wantAPI: true},
		{name: "kubeadm etcd node", pod: model.Etcd, file: kubeadmPKI + "/apiserver-etcd-client.crt", wantEtcd: true},
		{name: "kubeadm etcd node without its manifest", file: kubeadmPKI + "/etcd/server.crt", wantEtcd: true},
		{name: "RKE2 etcd node", pod: model.Etcd, file: rke2Certificate, wantEtcd: true},
		{name: "RKE2 without manifests", file: rke2Certificate, wantAPI: true},
		{name: "k3s server", file: k3sData + "/server/tls/serving-kube-apiserver.crt", wantAPI: true},
		{name: "k3s with etcd", file: k3sData + "/server/db/etcd/config", wantEtcd: true},
		{name: "OpenShift without etcd's manifest", file: openShiftResources + "/etcd-certs/secrets/etcd-all-certs/etcd-peer-a.crt", wantEtcd: true},
	} {
		n := newNode(t)
		n.config.APIServerExplicit = c.explicit
		n.setPods(pod(cmp.Or(c.pod, model.Platform)))
		n.write(cmp.Or(c.file, "/unrelated"), "")
		if got := n.survey(); (got.apiServer != nil) != c.wantAPI || (got.etcd != nil) != c.wantEtcd || got.unseen != nil {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestExplicitAddressBeatsTheManifest(t *testing.T) {
	n := newNode(t)
	n.config.APIServerAddress = "127.0.0.1:6443"
	n.setPods(pod(model.APIServer, "secure-port=8443", "bind-address=::"))
	if got := n.survey().apiServer.address; got != "127.0.0.1:8443" {
		t.Errorf("from the manifest: %s", got)
	}
	n.config.APIServerExplicit = true
	if got := n.survey().apiServer.address; got != "127.0.0.1:6443" {
		t.Errorf("explicit: %s", got)
	}
}

func TestOpenShiftLayout(t *testing.T) {
	const inPod, etcdCerts, revision = "/etc/kubernetes/static-pod-certs", openShiftResources + "/etcd-certs", openShiftResources + "/kube-apiserver-pod-7"
	etcd := pod(model.Etcd,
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
	api := pod(model.APIServer, "openshift-config="+openShiftResources+"/config.yaml")
	api.Mounts = []model.Mount{{Container: "kube-apiserver", HostPath: revision, MountPath: openShiftResources}}

	for _, config := range []string{
		`{"apiServerArguments":{"etcd-servers":["https://10.0.0.1:2379","https://localhost:2379"],"etcd-cafile":["` + openShiftResources + `/ca.crt"]},"servingInfo":{"bindAddress":"0.0.0.0:7443"}}`,
		`{"storageConfig":{"urls":["https://10.0.0.1:2379","https://localhost:2379"],"ca":"` + openShiftResources + `/ca.crt"},"servingInfo":{"bindAddress":"[::]:7443"}}`,
	} {
		n := newNode(t)
		n.write(revision+"/config.yaml", config)
		n.setPods(etcd, api)
		got := n.survey()
		servers := []target{{address: "10.0.0.1:2379", secure: true}, {address: "localhost:2379", secure: true}}
		if a := got.apiServer; !slices.Equal(a.etcdServers, servers) || a.etcdCA != revision+"/ca.crt" || portOf(a.address) != "7443" {
			t.Errorf("API server: %+v", a)
		}
		if !slices.Contains(got.etcd.identities, keyPairAt(etcdCerts, "peer")) {
			t.Errorf("identities: %v", got.etcd.identities)
		}
		got.etcd.identities = nil
		want := &etcdLayout{
			name: "a", ca: etcdCerts + "/bundle/ca.crt", certificate: etcdCerts + "/serving.crt",
			client: target{address: "127.0.0.1:2379", secure: true, grpc: true}, web: target{address: "[fd00::5]:9978", secure: true},
		}
		if diff := gocmp.Diff(want, got.etcd, gocmp.AllowUnexported(etcdLayout{}, target{})); diff != "" {
			t.Error(diff)
		}
	}
}

func TestRKE2Layout(t *testing.T) {
	const file, tlsDir = rke2Data + "/server/db/etcd/config", rke2Data + "/server/tls/etcd"
	n := newNode(t)
	n.write(file, `name: a-1f
listen-client-urls: https://10.0.0.1:2379,https://127.0.0.1:2379
listen-client-http-urls: https://127.0.0.1:2382
initial-cluster: a-1f=https://10.0.0.1:2380,a-1f=https://10.1.0.1:2380,b=https://10.0.0.2:2380
snapshot-count: 10000
client-transport-security:
  client-cert-auth: true
  trusted-ca-file: `+tlsDir+"/server-ca.crt\n")
	n.setPods(pod(model.Etcd, "config-file="+file))
	got := n.survey().etcd
	if got.name != "a-1f" || got.client.address != "127.0.0.1:2379" || got.web.address != "127.0.0.1:2382" ||
		got.initialMembers != 2 || !slices.Contains(got.identities, keyPairAt(tlsDir, "client")) {
		t.Errorf("got %+v", got)
	}
}

func TestBrokenEtcdFlagsFallBackToTheClientPort(t *testing.T) {
	n := newNode(t)
	n.setPods(pod(model.Etcd, "cert-file=/a.crt", "listen-client-urls=https://$IP:2379", "listen-metrics-urls==http://127.0.0.1:2381"))
	if got, want := n.survey().etcd.web, (target{address: "127.0.0.1:2379", secure: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOnlyAnAcceptableIdentityIsShownToEtcd(t *testing.T) {
	n := newNode(t)
	ca := valid(nil)
	good := valid(ca)
	n.writePair("/ca", ca)
	n.writePair("/expired", issue(ca, -2*day, -day))
	n.writePair("/foreign", valid(valid(nil)))
	etcd := &etcdLayout{ca: "/ca.crt", client: target{secure: true}, identities: []keyPair{
		keyPairAt("/", "missing"), keyPairAt("/", "expired"), keyPairAt("/", "foreign"), keyPairAt("/", "good"),
	}}
	if got, err := etcd.identity(n.config.Root); err == nil {
		t.Errorf("chose %s", got.Leaf.Subject)
	}
	n.writePair("/good", good)
	if got, err := etcd.identity(n.config.Root); err != nil || !got.Leaf.Equal(good.Leaf) {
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
		n := newNode(t)
		n.setPods(model.StaticPod{Component: c.component, Flags: []model.Flag{{Program: c.program, Name: c.flag}}})
		if got := n.survey(); (got.apiServer != nil || got.etcd != nil) != c.want {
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
		n := newNode(t)
		n.write(kubeadmPKI+"/etcd/server.crt", "")
		api := pod(model.APIServer, "advertise-address=192.0.2.8", "etcd-servers="+servers)
		n.setPods(api, pod(model.Etcd))
		running := survey{config: n.config.withDefaults()}
		running.current()
		n.setPods(api)
		if fresh, moved := n.survey().etcd, running.current().etcd; (fresh != nil) != want || (moved != nil) != want {
			t.Errorf("%s: got %+v at the start, and %+v once the manifest has gone", servers, fresh, moved)
		}
	}
}

func TestAContainerIsKnownByItsProgramWhateverItsName(t *testing.T) {
	n, server := newNode(t), pod(model.APIServer, "tls-cert-file=/pki/serving.crt")
	for i := range server.Flags {
		server.Flags[i].Container = "main"
	}
	n.setPods(server)
	if got := n.survey().apiServer.certificate; got != "/pki/serving.crt" {
		t.Errorf("got %q", got)
	}
}
