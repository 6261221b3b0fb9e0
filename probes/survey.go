package probes

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/hostfs"
	"github.com/nodediag/nodediag/internal/observe"
)

const (
	kubeadmPKI         = "/etc/kubernetes/pki"
	openShiftResources = "/etc/kubernetes/static-pod-resources"
	rke2Data           = "/var/lib/rancher/rke2"
	k3sData            = "/var/lib/rancher/k3s"

	surveyInterval = time.Minute
	maxEndpoints   = 16
)

// layout is the part of the control plane that belongs on this node, whether or
// not it runs.
type layout struct {
	apiServer *apiServerLayout
	etcd      *etcdLayout
	// controllers are the controller manager and the scheduler, if they are given
	// a certificate. Otherwise they make one up, which nothing verifies.
	controllers []servedCertificate
	// unseen says why a sign of the control plane could not be looked for.
	unseen error
}

type apiServerLayout struct {
	address string
	// assumed says that neither a manifest nor the operator gave the address.
	assumed bool
	// advertised is the node's own address, if the manifest says.
	advertised  string
	certificate string
	// clientCertificates are those that it shows to others.
	clientCertificates []string
	etcdServers        []target
	etcdCA             string
	etcdClient         keyPair
}

func (a *apiServerLayout) target() target {
	return target{address: a.address, secure: true, orIPv6: a.assumed}
}

// survey works out the layout from manifests and, because a manifest may be the
// very thing that is gone or broken, from certificates too.
type survey struct {
	config *Config
	pods   []observe.StaticPod
	at     time.Time
	layout *layout
}

// current returns the same layout until a manifest changes or a minute passes.
func (s *survey) current() *layout {
	pods := s.config.StaticPods()
	if s.layout != nil && time.Since(s.at) < s.config.scaled(surveyInterval) && slices.EqualFunc(pods, s.pods, samePod) {
		return s.layout
	}
	last := cmp.Or(s.layout, &layout{})
	s.pods, s.at, s.layout = pods, time.Now(), &layout{}
	s.layout.apiServer = s.findAPIServer(last.apiServer)
	s.layout.etcd = s.findEtcd(last.etcd)
	for _, controller := range []struct {
		component catalog.Component
		port      string
	}{{catalog.ControllerManager, "10257"}, {catalog.Scheduler, "10259"}} {
		if pod := s.pod(controller.component); pod != nil {
			set := settingsOf(pod, "tls-cert-file")
			if file := set.file("tls-cert-file"); file != "" {
				to := target{address: set.listenAddress(loopbackAddress, controller.port), secure: true}
				s.layout.controllers = append(s.layout.controllers,
					servedCertificate{component: controller.component, target: to, path: "/healthz", file: file})
			}
		}
	}
	return s.layout
}

func samePod(a, b observe.StaticPod) bool {
	return a.Component == b.Component && slices.Equal(a.Flags, b.Flags) && slices.Equal(a.Env, b.Env) && slices.Equal(a.Mounts, b.Mounts)
}

func (s *survey) pod(component catalog.Component) *observe.StaticPod {
	if i := slices.IndexFunc(s.pods, func(p observe.StaticPod) bool { return p.Component == component && runsItsComponent(&p) }); i >= 0 {
		return &s.pods[i]
	}
	return nil
}

// runsItsComponent tells a component from a pod that is only named like one, such
// as a load balancer. Behind an unknown wrapper its settings give it away.
func runsItsComponent(pod *observe.StaticPod) bool {
	name, telling := string(pod.Component), []string{"authentication-kubeconfig", "leader-elect"}
	switch pod.Component {
	case catalog.APIServer:
		telling = []string{"etcd-servers", "openshift-config"}
	case catalog.Etcd:
		telling = []string{"listen-client-urls"}
		if slices.ContainsFunc(pod.Env, func(v observe.Variable) bool { return v.Name == "ETCD_LISTEN_CLIENT_URLS" }) {
			return true
		}
	default:
	}
	return slices.ContainsFunc(pod.Flags, func(f observe.Flag) bool {
		return cmp.Or(f.Program, f.Container) == name || slices.Contains(telling, f.Name)
	})
}

func (s *survey) exists(hostPath string) bool {
	found, err := exists(s.config.Root, hostPath)
	s.layout.unseen = cmp.Or(s.layout.unseen, err)
	return found
}

func exists(root hostfs.Root, hostPath string) (bool, error) {
	_, err := root.Stat(hostPath)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return false, nil
	}
	return err == nil, err
}

// stillThere tells a lost manifest, which leaves the certificate behind, from a
// node that was reset.
func (s *survey) stillThere(certificate string) bool {
	return certificate == "" || s.exists(certificate)
}

func (s *survey) findAPIServer(last *apiServerLayout) *apiServerLayout {
	if pod := s.pod(catalog.APIServer); pod != nil {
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
	if s.pod(catalog.Etcd) == nil {
		certificates = append(certificates, rke2Data+rancherCertificate)
	}
	if i := slices.IndexFunc(certificates, s.exists); i >= 0 {
		found.certificate = certificates[i]
		return found
	}
	if s.config.APIServerExplicit || s.pod(catalog.ControllerManager) != nil || s.pod(catalog.Scheduler) != nil {
		return found
	}
	return nil
}

func (s *survey) readAPIServer(pod *observe.StaticPod) *apiServerLayout {
	set := settingsOf(pod, "etcd-servers", "openshift-config", "secure-port")
	if file := set.file("openshift-config"); file != "" {
		s.layout.unseen = cmp.Or(s.layout.unseen, addOpenShiftConfig(s.config.Root, file, set.flags))
	}
	found := &apiServerLayout{
		address:     s.config.APIServerAddress,
		advertised:  set.flags["advertise-address"],
		certificate: set.file("tls-cert-file"),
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

func readYAML[T any](root hostfs.Root, file string, into *T) error {
	content, err := root.ReadFile(file, maxConfigFile)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(content, into); err != nil {
		return fmt.Errorf("parse %s: %w", file, err)
	}
	return nil
}
