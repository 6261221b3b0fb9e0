package probes

import (
	"cmp"
	"net"
	"path"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

// apiServerLayout says how to reach this node's API server, and how that reaches etcd.
type apiServerLayout struct {
	address string
	// assumed says that neither a manifest nor the operator gave the address.
	assumed bool
	// guessed says that it is known only from its systemd unit, and may listen elsewhere.
	guessed bool
	// advertised is the node's own address, if the manifest says.
	advertised       string
	certificate, key string
	// identities are the key pairs with which to ask whether it is ready, and
	// clientCA is what they must be signed by.
	identities []keyPair
	clientCA   string
	// clientCertificates are those that it shows to others.
	clientCertificates []string
	etcdServers        []target
	etcdCA             string
	etcdClient         keyPair
}

func (a *apiServerLayout) target() target {
	return target{address: a.address, secure: true, orIPv6: a.assumed}
}

func (s *survey) findAPIServer(last *apiServerLayout) *apiServerLayout {
	if pod := s.pod(model.APIServer); pod != nil {
		return s.readAPIServer(pod)
	}
	if last != nil && s.stillThere(last.certificate) {
		return last
	}
	found := &apiServerLayout{address: s.config.APIServerAddress, assumed: !s.config.APIServerExplicit}
	const rancherCertificate = "/server/tls/serving-kube-apiserver.crt"
	certificates := []string{
		kubeadmPKI + "/apiserver.crt",
		openShiftResources + "/kube-apiserver-certs/secrets/service-network-serving-certkey/tls.crt",
		k3sData + rancherCertificate,
	}
	// RKE2 gives the certificate to dedicated etcd nodes too.
	if s.pod(model.Etcd) == nil {
		certificates = append(certificates, rke2Data+rancherCertificate)
	}
	if i := slices.IndexFunc(certificates, s.exists); i >= 0 {
		found.certificate = certificates[i]
		found.identities = usualIdentities(found.certificate)
		return found
	}
	if s.config.APIServerExplicit || s.pod(model.ControllerManager) != nil || s.pod(model.Scheduler) != nil {
		return found
	}
	if found.guessed = isEnabled(s.config, "kube-apiserver"); found.guessed {
		return found
	}
	s.layout.unseen = cmp.Or(s.layout.unseen, missingData(s.config, "k3s", "rke2-server"))
	return nil
}

// usualIdentities lists the API server's own client certificate, which kubeadm,
// k3s and RKE2 keep beside the one that it serves.
func usualIdentities(serving string) []keyPair {
	switch directory := path.Dir(serving); path.Base(serving) {
	case "apiserver.crt":
		return []keyPair{keyPairAt(directory, "apiserver-kubelet-client")}
	case "serving-kube-apiserver.crt":
		return []keyPair{keyPairAt(directory, "client-kube-apiserver")}
	}
	return nil
}

func (s *survey) readAPIServer(pod *model.StaticPod) *apiServerLayout {
	set := settingsOf(pod, "etcd-servers", "openshift-config", "secure-port")
	if file := set.file("openshift-config"); file != "" {
		s.layout.unseen = cmp.Or(s.layout.unseen, addOpenShiftConfig(s.config.Root, file, set.flags))
	}
	found := &apiServerLayout{
		address:     s.config.APIServerAddress,
		advertised:  set.flags["advertise-address"],
		certificate: set.file("tls-cert-file"),
		key:         set.file("tls-private-key-file"),
		clientCA:    set.file("client-ca-file"),
		identities:  append([]keyPair{{set.file("kubelet-client-certificate"), set.file("kubelet-client-key")}}, usualIdentities(set.file("tls-cert-file"))...),
		etcdServers: targetsOf(set.flags["etcd-servers"]),
		etcdCA:      set.file("etcd-cafile"),
		etcdClient:  keyPair{set.file("etcd-certfile"), set.file("etcd-keyfile")},
		clientCertificates: []string{
			set.file("etcd-certfile"), set.file("kubelet-client-certificate"), set.file("proxy-client-cert-file"),
		},
	}
	found.etcdServers = found.etcdServers[:min(len(found.etcdServers), maxEndpoints)]
	if host, port, err := net.SplitHostPort(found.address); err == nil && !s.config.APIServerExplicit {
		found.address = set.listenAddress(host, port)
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
