package host

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

// ClientCertificate picks a client certificate that the member will accept, since it logs
// an error for each one that it rejects. The result is nil if none is needed.
func (e *Etcd) ClientCertificate(root hostfs.Root) (*tls.Certificate, error) {
	if e.CA == "" || !e.Client.Secure && !e.HTTP.Secure {
		return nil, nil
	}
	authorities, err := ReadCertificates(root, e.CA)
	if err != nil {
		return nil, fmt.Errorf("no client certificate for etcd: %w", err)
	}
	var reason error
	for _, candidate := range e.Identities {
		if candidate.Certificate == "" {
			continue
		}
		chain, err := ReadCertificates(root, candidate.Certificate)
		if err == nil {
			if err = VerifyChain(chain, PoolOf(authorities), x509.ExtKeyUsageClientAuth); err != nil {
				err = fmt.Errorf("%s: %w", candidate.Certificate, err)
			}
		}
		if err == nil {
			var pair *tls.Certificate
			if pair, err = candidate.Load(root); err == nil {
				return pair, nil
			}
		}
		if reason == nil || errors.Is(reason, fs.ErrNotExist) {
			reason = err
		}
	}
	return nil, fmt.Errorf("no client certificate for etcd: %w", cmp.Or(reason, fs.ErrNotExist))
}

const etcdClientPort, etcdMetricsPort = "2379", "2381"

// Etcd says how to reach this node's etcd member.
type Etcd struct {
	Name string
	// Client serves gRPC. HTTP serves /health and /metrics, perhaps on the same port.
	Client, HTTP Endpoint
	// CA is what client certificates must be signed by. Without one, none is needed.
	CA string
	// Identities are the key pairs that might be accepted, the least privileged first.
	Identities       []KeyPair
	Certificate, Key string
	// Peer is what the member shows to its peers.
	Peer KeyPair
	// InitialMembers is the cluster's size when this member joined.
	InitialMembers int
}

func (s *discovery) findEtcd(last *Etcd) *Etcd {
	if pod := s.pod(model.Etcd); pod != nil {
		return s.readEtcd(etcdSettings(pod))
	}
	if last != nil && s.stillThere(cmp.Or(last.Certificate, last.CA)) && s.mayUseLocalEtcd(last.Client.Port()) {
		return last
	}
	for _, file := range etcdConfigFiles {
		if s.exists(file) {
			return s.readEtcd(podSettings{flags: map[string]string{"config-file": file}})
		}
	}
	for _, pki := range []string{KubeadmPKI + "/etcd", talosSecrets + "/etcd"} {
		if s.mayUseLocalEtcd(etcdClientPort) && s.exists(pki+"/server.crt") {
			return s.readEtcd(podSettings{flags: map[string]string{
				"cert-file": pki + "/server.crt", "trusted-ca-file": pki + "/ca.crt",
				"peer-cert-file": pki + "/peer.crt", "peer-key-file": pki + "/peer.key",
			}})
		}
	}
	return s.findOpenShiftEtcd()
}

// mayUseLocalEtcd is false if the API server's endpoints are known, and none is
// that port of this node. A member's certificate is then only a leftover.
func (s *discovery) mayUseLocalEtcd(port string) bool {
	api := s.found.APIServer
	if api == nil || len(api.EtcdServers) == 0 {
		return true
	}
	hostname, _ := os.Hostname()
	own := append(OwnAddresses(), api.Advertised, hostname)
	return slices.ContainsFunc(api.EtcdServers, func(t Endpoint) bool {
		shortName, _, _ := strings.Cut(t.Host(), ".")
		return t.Port() == port && (IsLoopback(t.Host()) || slices.Contains(own, t.Host()) || shortName == hostname)
	})
}

// etcdAsAPIServerSeesIt stands in for a configuration file that cannot be read,
// as under RKE2's CIS profile. It is nil unless the API server uses loopback.
func (s *discovery) etcdAsAPIServerSeesIt() *Etcd {
	api := cmp.Or(s.found.APIServer, &APIServer{})
	i := slices.IndexFunc(api.EtcdServers, func(t Endpoint) bool { return IsLoopback(t.Host()) })
	if i < 0 {
		return nil
	}
	client := api.EtcdServers[i]
	client.GRPC = true
	return &Etcd{
		Client: client, HTTP: Endpoint{Address: net.JoinHostPort(client.Host(), etcdMetricsPort)},
		CA: api.EtcdCA, Identities: []KeyPair{api.EtcdClient},
	}
}

// etcdSettings adds the ETCD_ variables, which etcd reads as flags.
func etcdSettings(pod *model.StaticPod) podSettings {
	set := podSettingsOf(pod, "listen-client-urls", "advertise-client-urls", "config-file")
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
func (s *discovery) findOpenShiftEtcd() *Etcd {
	const certs = OpenShiftResources + "/etcd-certs"
	const secrets = certs + "/secrets/etcd-all-certs"
	if !s.exists(secrets) {
		return nil
	}
	flags := map[string]string{
		"listen-client-urls": "https://" + net.JoinHostPort(LoopbackAddress, etcdClientPort),
		"trusted-ca-file":    certs + "/configmaps/etcd-all-bundles/server-ca-bundle.crt",
	}
	if !s.exists(flags["trusted-ca-file"]) {
		flags["trusted-ca-file"] = certs + "/configmaps/etcd-serving-ca/ca-bundle.crt"
	}
	found := s.readEtcd(podSettings{flags: flags})
	entries, err := s.view.Root.ReadDir(secrets)
	s.found.Unseen = cmp.Or(s.found.Unseen, err)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".crt"); ok && strings.HasPrefix(name, "etcd-peer-") {
			found.Identities = append(found.Identities, KeyPairAt(secrets, name))
			found.Certificate = path.Join(secrets, entry.Name())
		}
	}
	return found
}

func (s *discovery) readEtcd(set podSettings) *Etcd {
	if file := set.file("config-file"); file != "" {
		var config etcdConfigFile
		if err := readYAML(s.view.Root, file, &config); err != nil {
			s.found.Unseen = cmp.Or(s.found.Unseen, err)
			return s.etcdAsAPIServerSeesIt()
		}
		// etcd ignores its flags when it is given a file.
		set.flags = config.flags()
	}
	found := &Etcd{
		Name:           set.flags["name"],
		Client:         nearestEndpoint(set.flags["listen-client-urls"]),
		CA:             set.file("trusted-ca-file"),
		Certificate:    set.file("cert-file"),
		Key:            set.file("key-file"),
		Peer:           KeyPair{set.file("peer-cert-file"), set.file("peer-key-file")},
		InitialMembers: model.CountEtcdMembers(set.flags["initial-cluster"]),
	}
	if strings.Contains(found.Name, "$") {
		found.Name = ""
	}
	if found.Client.Address == "" {
		found.Client = Endpoint{Address: net.JoinHostPort(LoopbackAddress, etcdClientPort), Secure: set.flags["cert-file"] != ""}
	}
	found.HTTP = cmp.Or(nearestEndpoint(set.flags["listen-metrics-urls"]), nearestEndpoint(set.flags["listen-client-http-urls"]), found.Client)
	found.Client.GRPC = true
	if found.CA != "" {
		found.Identities = []KeyPair{KeyPairAt(path.Dir(found.CA), "healthcheck-client"), KeyPairAt(path.Dir(found.CA), "client")}
	}
	found.Identities = append(found.Identities, KeyPair{set.hostPath(set.env["ETCDCTL_CERT"]), set.hostPath(set.env["ETCDCTL_KEY"])})
	if s.found.APIServer != nil {
		found.Identities = append(found.Identities, s.found.APIServer.EtcdClient)
	}
	found.Identities = append(found.Identities, found.Peer, KeyPair{found.Certificate, found.Key})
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
