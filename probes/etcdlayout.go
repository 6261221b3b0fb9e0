package probes

import (
	"cmp"
	"net"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

const etcdClientPort, etcdMetricsPort = "2379", "2381"

// etcdLayout says how to reach this node's etcd member.
type etcdLayout struct {
	name string
	// client serves gRPC. web serves /health and /metrics, perhaps on the same port.
	client, web target
	// ca is what client certificates must be signed by. Without one, none is needed.
	ca string
	// identities are the key pairs that might be accepted, the least mighty first.
	identities                        []keyPair
	certificate, key, peerCertificate string
	// initialMembers is the cluster's size when this member joined.
	initialMembers int
}

func (s *survey) findEtcd(last *etcdLayout) *etcdLayout {
	if pod := s.pod(model.Etcd); pod != nil {
		return s.readEtcd(etcdSettings(pod))
	}
	if last != nil && s.stillThere(cmp.Or(last.certificate, last.ca)) && s.mayUseLocalEtcd(last.client.port()) {
		return last
	}
	for _, data := range []string{rke2Data, k3sData} {
		if file := data + "/server/db/etcd/config"; s.exists(file) {
			return s.readEtcd(settings{flags: map[string]string{"config-file": file}})
		}
	}
	if pki := kubeadmPKI + "/etcd"; s.mayUseLocalEtcd(etcdClientPort) && s.exists(pki+"/server.crt") {
		return s.readEtcd(settings{flags: map[string]string{
			"cert-file": pki + "/server.crt", "trusted-ca-file": pki + "/ca.crt",
			"peer-cert-file": pki + "/peer.crt", "peer-key-file": pki + "/peer.key",
		}})
	}
	return s.findOpenShiftEtcd()
}

// mayUseLocalEtcd is false if the API server's endpoints are known, and none is
// that port of this node. A member's certificate is then only a leftover.
func (s *survey) mayUseLocalEtcd(port string) bool {
	api := s.layout.apiServer
	if api == nil || len(api.etcdServers) == 0 {
		return true
	}
	hostname, _ := os.Hostname()
	own := append(ownAddresses(), api.advertised, hostname)
	return slices.ContainsFunc(api.etcdServers, func(t target) bool {
		shortName, _, _ := strings.Cut(t.host(), ".")
		return t.port() == port && (isLoopback(t.host()) || slices.Contains(own, t.host()) || shortName == hostname)
	})
}

// etcdAsAPIServerSeesIt stands in for a configuration file that cannot be read,
// as under RKE2's CIS profile. It is nil unless the API server uses loopback.
func (s *survey) etcdAsAPIServerSeesIt() *etcdLayout {
	api := cmp.Or(s.layout.apiServer, &apiServerLayout{})
	i := slices.IndexFunc(api.etcdServers, func(t target) bool { return isLoopback(t.host()) })
	if i < 0 {
		return nil
	}
	client := api.etcdServers[i]
	client.grpc = true
	return &etcdLayout{
		client: client, web: target{address: net.JoinHostPort(client.host(), etcdMetricsPort)},
		ca: api.etcdCA, identities: []keyPair{api.etcdClient},
	}
}

// etcdSettings adds the ETCD_ variables, which etcd reads as flags.
func etcdSettings(pod *model.StaticPod) settings {
	set := settingsOf(pod, "listen-client-urls", "advertise-client-urls", "config-file")
	for name, value := range set.env {
		if rest, ok := strings.CutPrefix(name, "ETCD_"); ok {
			flag := strings.ToLower(strings.ReplaceAll(rest, "_", "-"))
			set.flags[flag] = cmp.Or(set.flags[flag], value)
		}
	}
	return set
}

// findOpenShiftEtcd stands in for a lost manifest. Every control-plane node
// holds the certificates of all members, and any of them is accepted.
func (s *survey) findOpenShiftEtcd() *etcdLayout {
	const certs = openShiftResources + "/etcd-certs"
	const secrets = certs + "/secrets/etcd-all-certs"
	if !s.exists(secrets) {
		return nil
	}
	flags := map[string]string{
		"listen-client-urls": "https://" + net.JoinHostPort(loopbackAddress, etcdClientPort),
		"trusted-ca-file":    certs + "/configmaps/etcd-all-bundles/server-ca-bundle.crt",
	}
	if !s.exists(flags["trusted-ca-file"]) {
		flags["trusted-ca-file"] = certs + "/configmaps/etcd-serving-ca/ca-bundle.crt"
	}
	found := s.readEtcd(settings{flags: flags})
	entries, err := s.config.Root.ReadDir(secrets)
	s.layout.unseen = cmp.Or(s.layout.unseen, err)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".crt"); ok && strings.HasPrefix(name, "etcd-peer-") {
			found.identities = append(found.identities, keyPairAt(secrets, name))
			found.certificate = path.Join(secrets, entry.Name())
		}
	}
	return found
}

func (s *survey) readEtcd(set settings) *etcdLayout {
	if file := set.file("config-file"); file != "" {
		var config etcdConfigFile
		if err := readYAML(s.config.Root, file, &config); err != nil {
			s.layout.unseen = cmp.Or(s.layout.unseen, err)
			return s.etcdAsAPIServerSeesIt()
		}
		// etcd ignores its flags when it is given a file.
		set.flags = config.flags()
	}
	found := &etcdLayout{
		name:            set.flags["name"],
		client:          nearest(set.flags["listen-client-urls"]),
		ca:              set.file("trusted-ca-file"),
		certificate:     set.file("cert-file"),
		key:             set.file("key-file"),
		peerCertificate: set.file("peer-cert-file"),
		initialMembers:  model.CountEtcdMembers(set.flags["initial-cluster"]),
	}
	if strings.Contains(found.name, "$") {
		found.name = ""
	}
	if found.client.address == "" {
		found.client = target{address: net.JoinHostPort(loopbackAddress, etcdClientPort), secure: set.flags["cert-file"] != ""}
	}
	found.web = cmp.Or(nearest(set.flags["listen-metrics-urls"]), nearest(set.flags["listen-client-http-urls"]), found.client)
	found.client.grpc = true
	if found.ca != "" {
		found.identities = []keyPair{keyPairAt(path.Dir(found.ca), "healthcheck-client"), keyPairAt(path.Dir(found.ca), "client")}
	}
	found.identities = append(found.identities, keyPair{set.hostPath(set.env["ETCDCTL_CERT"]), set.hostPath(set.env["ETCDCTL_KEY"])})
	if s.layout.apiServer != nil {
		found.identities = append(found.identities, s.layout.apiServer.etcdClient)
	}
	found.identities = append(found.identities,
		keyPair{found.peerCertificate, set.file("peer-key-file")}, keyPair{found.certificate, found.key})
	return found
}

// etcdConfigFile is the form in which RKE2 and k3s configure etcd.
type etcdConfigFile struct {
	Name           string        `yaml:"name"`
	ClientURLs     string        `yaml:"listen-client-urls"`
	ClientHTTPURLs string        `yaml:"listen-client-http-urls"`
	MetricsURLs    string        `yaml:"listen-metrics-urls"`
	InitialCluster string        `yaml:"initial-cluster"`
	Client         etcdTransport `yaml:"client-transport-security"`
	Peer           etcdTransport `yaml:"peer-transport-security"`
}

type etcdTransport struct {
	CertFile string `yaml:"cert-file"`
	KeyFile  string `yaml:"key-file"`
	CAFile   string `yaml:"trusted-ca-file"`
}

func (c *etcdConfigFile) flags() map[string]string {
	return map[string]string{
		"name": c.Name, "initial-cluster": c.InitialCluster,
		"listen-client-urls": c.ClientURLs, "listen-client-http-urls": c.ClientHTTPURLs, "listen-metrics-urls": c.MetricsURLs,
		"cert-file": c.Client.CertFile, "key-file": c.Client.KeyFile, "trusted-ca-file": c.Client.CAFile,
		"peer-cert-file": c.Peer.CertFile, "peer-key-file": c.Peer.KeyFile,
	}
}
