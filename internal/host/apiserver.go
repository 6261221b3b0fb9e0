package host

import (
	"cmp"
	"fmt"
	"io/fs"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	// APIServerPort is the API server's usual port.
	APIServerPort = "6443"
	// LivezPath leaves out the one check that waits for another server, so that
	// a late answer is the API server's own doing.
	LivezPath = "/livez?exclude=etcd"

	maxEndpoints = 16
)

// APIServer says how to reach this node's API server, and how that reaches etcd.
type APIServer struct {
	Address string
	// AddressIsDefault says that neither a manifest nor the operator gave the address.
	AddressIsDefault bool
	// KnownOnlyByUnit says that it is known only from its systemd unit, and may listen elsewhere.
	KnownOnlyByUnit bool
	// Advertised is the node's own address, if the manifest says.
	Advertised       string
	Certificate, Key string
	// Identities are the key pairs with which to ask whether it is ready, and
	// ClientCA is what they must be signed by.
	Identities []KeyPair
	ClientCA   string
	// ClientCertificates are those that it shows to others.
	ClientCertificates []string
	EtcdServers        []Endpoint
	EtcdCA             string
	EtcdClient         KeyPair
	// etcdHealthLimit and etcdReadyLimit are how long its two checks of etcd may take, if they are set.
	etcdHealthLimit, etcdReadyLimit time.Duration
}

// ReadinessLimit outlasts the two checks of etcd that /readyz runs in turn.
func (a *APIServer) ReadinessLimit() time.Duration {
	const usual, margin, longest = 2 * time.Second, 2 * time.Second, 20 * time.Second
	return min(cmp.Or(a.etcdHealthLimit, usual)+cmp.Or(a.etcdReadyLimit, usual)+margin, longest)
}

// Endpoint says how to connect to it.
func (a *APIServer) Endpoint() Endpoint {
	return Endpoint{Address: a.Address, Secure: true, OrIPv6: a.AddressIsDefault}
}

func (s *discovery) findAPIServer(last *APIServer) *APIServer {
	if pod := s.pod(model.APIServer); pod != nil {
		return s.readAPIServer(pod)
	}
	if last != nil && s.stillThere(last.Certificate) && last.Certificate != K3sData+rancherCertificate {
		return last
	}
	found := &APIServer{Address: s.view.APIServerAddress, AddressIsDefault: !s.view.APIServerExplicit}
	certificates := slices.Clone(apiServerCertificates)
	// RKE2 gives the certificate to dedicated etcd nodes too.
	if s.pod(model.Etcd) == nil {
		certificates = append(certificates, RKE2Data+rancherCertificate)
	}
	if i := slices.IndexFunc(certificates, s.exists); i >= 0 {
		found.Certificate = certificates[i]
		found.Identities = usualIdentities(found.Certificate)
		if found.Certificate == K3sData+rancherCertificate && found.AddressIsDefault {
			found.Address = cmp.Or(s.k3sAddress(), found.Address)
		}
		return found
	}
	if s.isTalosControlPlane() {
		return found
	}
	if s.view.APIServerExplicit || s.pod(model.ControllerManager) != nil || s.pod(model.Scheduler) != nil {
		return found
	}
	if found.KnownOnlyByUnit = s.view.isEnabled("kube-apiserver"); found.KnownOnlyByUnit {
		return found
	}
	s.found.Unseen = cmp.Or(s.found.Unseen, s.view.missingData("k3s", "rke2-server"))
	return nil
}

// k3sAddress is where k3s tells its administrator to connect, which follows
// https-listen-port and bind-address. It is empty if that cannot be read.
func (s *discovery) k3sAddress() string {
	config, err := ReadKubeconfig(s.view.Root, k3sKubeconfig)
	if err != nil {
		return ""
	}
	// People point the file at a load balancer, to use it from elsewhere.
	if to := nearestEndpoint(config.Server); IsLoopback(to.Host()) || slices.Contains(OwnAddresses(), to.Host()) {
		return to.Address
	}
	return ""
}

// isTalosControlPlane goes by the pods' logs, as Talos has no manifest files.
func (s *discovery) isTalosControlPlane() bool {
	release, _ := s.view.Root.ReadFile("/etc/os-release", maxConfigFile) // Without it this is not Talos.
	if !slices.Contains(strings.Fields(string(release)), "ID=talos") {
		return false
	}
	pods, _ := s.view.Root.ReadDir(DefaultPodLogsDir) // The source for pods' logs says why not.
	found := slices.ContainsFunc(pods, func(entry fs.DirEntry) bool {
		pod, ok := crilog.ParsePodDirectory(entry.Name())
		return ok && pod.Component() == model.APIServer
	})
	if found {
		s.found.Unseen = cmp.Or(s.found.Unseen, fmt.Errorf("this is a Talos control plane, but %s is not among the host's files that the agent is given", talosSecrets))
	}
	return found
}

// usualIdentities lists the API server's own client certificate, which kubeadm,
// Talos, k3s and RKE2 keep beside the one that it serves.
func usualIdentities(serving string) []KeyPair {
	switch directory := path.Dir(serving); path.Base(serving) {
	case "apiserver.crt":
		return []KeyPair{KeyPairAt(directory, "apiserver-kubelet-client")}
	case "serving-kube-apiserver.crt":
		return []KeyPair{KeyPairAt(directory, "client-kube-apiserver")}
	}
	return nil
}

func (s *discovery) readAPIServer(pod *model.StaticPod) *APIServer {
	set := podSettingsOf(pod, "etcd-servers", "openshift-config", "secure-port")
	if file := set.file("openshift-config"); file != "" {
		s.found.Unseen = cmp.Or(s.found.Unseen, addOpenShiftConfig(s.view.Root, file, set.flags))
	}
	found := &APIServer{
		Address:     s.view.APIServerAddress,
		Advertised:  set.flags["advertise-address"],
		Certificate: set.file("tls-cert-file"),
		Key:         set.file("tls-private-key-file"),
		ClientCA:    set.file("client-ca-file"),
		Identities:  append([]KeyPair{{set.file("kubelet-client-certificate"), set.file("kubelet-client-key")}}, usualIdentities(set.file("tls-cert-file"))...),
		EtcdServers: endpointsOf(set.flags["etcd-servers"]),
		EtcdCA:      set.file("etcd-cafile"),
		EtcdClient:  KeyPair{set.file("etcd-certfile"), set.file("etcd-keyfile")},
		ClientCertificates: []string{
			set.file("etcd-certfile"), set.file("kubelet-client-certificate"), set.file("proxy-client-cert-file"),
		},
	}
	found.etcdHealthLimit, _ = time.ParseDuration(set.flags["etcd-healthcheck-timeout"]) // Zero is the default.
	found.etcdReadyLimit, _ = time.ParseDuration(set.flags["etcd-readycheck-timeout"])
	found.EtcdServers = found.EtcdServers[:min(len(found.EtcdServers), maxEndpoints)]
	if host, port, err := net.SplitHostPort(found.Address); err == nil && !s.view.APIServerExplicit {
		found.Address = set.listenAddress(host, port)
	}
	return found
}

// addOpenShiftConfig adds the settings that OpenShift keeps in a file to flags.
func addOpenShiftConfig(root hostfs.Root, file string, flags map[string]string) error {
	var config struct {
		Arguments map[string][]string `yaml:"apiServerArguments"`
		// Early releases have the etcd settings here.
		Storage struct {
			URLs     []string `yaml:"urls"`
			CA       string   `yaml:"ca"`
			CertFile string   `yaml:"certFile"`
			KeyFile  string   `yaml:"keyFile"`
		} `yaml:"storageConfig"`
		Serving struct {
			BindAddress string `yaml:"bindAddress"`
		} `yaml:"servingInfo"`
	}
	if err := readYAML(root, file, &config); err != nil {
		return err
	}
	add := func(name string, values ...string) { flags[name] = cmp.Or(flags[name], strings.Join(values, ",")) }
	for name, values := range config.Arguments {
		add(name, values...)
	}
	add("etcd-servers", config.Storage.URLs...)
	add("etcd-cafile", config.Storage.CA)
	add("etcd-certfile", config.Storage.CertFile)
	add("etcd-keyfile", config.Storage.KeyFile)
	if host, port, err := net.SplitHostPort(config.Serving.BindAddress); err == nil {
		add("bind-address", host)
		add("secure-port", port)
	}
	return nil
}
