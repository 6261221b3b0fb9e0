package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// ControlPlane is the part of the control plane that belongs on this node, whether or
// not it runs.
type ControlPlane struct {
	APIServer *APIServer
	Etcd      *Etcd
	// Controllers are the controller manager and the scheduler, if they are given
	// a certificate. Otherwise they make one up, which nothing verifies.
	Controllers []Controller
	// Unseen says why a sign of the control plane could not be looked for.
	Unseen error
	// UnseenAPIServer is the part of that which concerns the API server.
	UnseenAPIServer error

	pods   []model.StaticPod
	readAt time.Time
}

// Controller is the controller manager or the scheduler.
type Controller struct {
	Component model.Component
	Endpoint  Endpoint
	Serving   KeyPair
}

// ControlPlane returns the same value until a manifest changes or a minute passes.
func (v *View) ControlPlane() *ControlPlane {
	pods, cached := v.StaticPods(), v.controlPlane.Load()
	if cached != nil && !v.isDue(cached.readAt, time.Minute) && slices.EqualFunc(pods, cached.pods, samePod) {
		return cached
	}
	last := cmp.Or(cached, &ControlPlane{})
	s := discovery{view: v, found: &ControlPlane{pods: pods, readAt: v.Now()}}
	s.found.APIServer = s.findAPIServer(last.APIServer)
	s.found.UnseenAPIServer = s.found.Unseen
	s.found.Etcd = s.findEtcd(last.Etcd)
	s.addController(model.ControllerManager, "10257")
	s.addController(model.Scheduler, "10259")
	v.controlPlane.CompareAndSwap(cached, s.found)
	return v.controlPlane.Load()
}

// discovery works out the control plane from manifests and, because a manifest
// may be the very thing that is gone or broken, from certificates too.
type discovery struct {
	view  *View
	found *ControlPlane
}

func (s *discovery) addController(component model.Component, defaultPort string) {
	pod := s.pod(component)
	if pod == nil {
		return
	}
	set := podSettingsOf(pod, "tls-cert-file")
	if file := set.file("tls-cert-file"); file != "" {
		to := Endpoint{Address: set.listenAddress(LoopbackAddress, defaultPort), Secure: true}
		s.found.Controllers = append(s.found.Controllers, Controller{component, to, KeyPair{file, set.file("tls-private-key-file")}})
	}
}

func samePod(a, b model.StaticPod) bool {
	return a.Component == b.Component && slices.Equal(a.Flags, b.Flags) && slices.Equal(a.Env, b.Env) && slices.Equal(a.Mounts, b.Mounts)
}

func (s *discovery) pod(component model.Component) *model.StaticPod {
	if i := slices.IndexFunc(s.found.pods, func(p model.StaticPod) bool { return p.Component == component && runsItsComponent(&p) }); i >= 0 {
		return &s.found.pods[i]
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

func (s *discovery) exists(hostPath string) bool {
	found, err := s.view.Exists(hostPath)
	s.found.Unseen = cmp.Or(s.found.Unseen, err)
	return found
}

// stillThere tells a lost manifest, which leaves the certificate behind, from a
// node that was reset.
func (s *discovery) stillThere(certificate string) bool {
	return certificate == "" || s.exists(certificate)
}
