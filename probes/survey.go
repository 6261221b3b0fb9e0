package probes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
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
	// unseenAPIServer is the part of that which concerns the API server.
	unseenAPIServer error
}

// survey works out the layout from manifests and, because a manifest may be the
// very thing that is gone or broken, from certificates too.
type survey struct {
	config *Config
	pods   []model.StaticPod
	at     time.Time
	layout *layout
}

// current returns the same layout until a manifest changes or a minute passes.
func (s *survey) current() *layout {
	pods := s.config.StaticPods()
	if s.layout != nil && !s.config.isDue(s.at, surveyInterval) && slices.EqualFunc(pods, s.pods, samePod) {
		return s.layout
	}
	last := cmp.Or(s.layout, &layout{})
	s.pods, s.at, s.layout = pods, time.Now(), &layout{}
	s.layout.apiServer = s.findAPIServer(last.apiServer)
	s.layout.unseenAPIServer = s.layout.unseen
	s.layout.etcd = s.findEtcd(last.etcd)
	s.addController(model.ControllerManager, "10257")
	s.addController(model.Scheduler, "10259")
	return s.layout
}

func (s *survey) addController(component model.Component, defaultPort string) {
	pod := s.pod(component)
	if pod == nil {
		return
	}
	set := settingsOf(pod, "tls-cert-file")
	if file := set.file("tls-cert-file"); file != "" {
		to := target{address: set.listenAddress(loopbackAddress, defaultPort), secure: true}
		s.layout.controllers = append(s.layout.controllers, servedCertificate{component: component, target: to, path: "/healthz", file: file, key: set.file("tls-private-key-file")})
	}
}

func samePod(a, b model.StaticPod) bool {
	return a.Component == b.Component && slices.Equal(a.Flags, b.Flags) && slices.Equal(a.Env, b.Env) && slices.Equal(a.Mounts, b.Mounts)
}

func (s *survey) pod(component model.Component) *model.StaticPod {
	if i := slices.IndexFunc(s.pods, func(p model.StaticPod) bool { return p.Component == component && runsItsComponent(&p) }); i >= 0 {
		return &s.pods[i]
	}
	return nil
}

// runsItsComponent tells a component from a pod that is only named like one, such
// as a load balancer. Behind an unknown wrapper its settings give it away.
func runsItsComponent(pod *model.StaticPod) bool {
	name, telling := string(pod.Component), []string{"authentication-kubeconfig", "leader-elect"}
	switch pod.Component {
	case model.APIServer:
		telling = []string{"etcd-servers", "openshift-config"}
	case model.Etcd:
		telling = []string{"listen-client-urls"}
		if slices.ContainsFunc(pod.Env, func(v model.Variable) bool { return v.Name == "ETCD_LISTEN_CLIENT_URLS" }) {
			return true
		}
	default:
	}
	return slices.ContainsFunc(pod.Flags, func(f model.Flag) bool {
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
	if hostfs.IsMissing(err) {
		return false, nil
	}
	return err == nil, err
}

// missingData reports a k3s or RKE2 service that is enabled, when the directory
// in which it keeps everything is not in view.
func missingData(config *Config, services ...string) error {
	for _, service := range services {
		data := k3sData
		if strings.HasPrefix(service, "rke2") {
			data = rke2Data
		}
		if there, _ := exists(config.Root, data); !there && isEnabled(config, service) {
			return fmt.Errorf("%s.service is enabled, but %s is not among the host's files that the agent is given", service, data)
		}
	}
	return nil
}

// stillThere tells a lost manifest, which leaves the certificate behind, from a
// node that was reset.
func (s *survey) stillThere(certificate string) bool {
	return certificate == "" || s.exists(certificate)
}

func readYAML[T any](root hostfs.Root, file string, into *T) error {
	content, err := root.ReadFile(file, maxConfigFile)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(content, into); err != nil {
		return fmt.Errorf("parse %s: %s", file, safetext.Quote(err.Error()))
	}
	return nil
}
