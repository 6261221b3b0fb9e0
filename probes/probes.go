// Package probes asks the node's components how they are, and times the
// answers. Each probe is an model.Source, and all are made from one Config.
//
// A probe blames a component only for what it saw of that component. It drops
// an attempt during which the agent itself was held up, and says that it cannot
// see while loopback is broken. It only reads, and it finishes every TLS
// handshake, so that it leaves no errors in the logs that the agent follows.
package probes

import (
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

// Config is what the probes need. Every field may be left empty, and the
// functions must be safe for concurrent use.
type Config struct {
	// Root is where the host's files are mounted, and Procfs its /proc.
	Root   hostfs.Root
	Procfs string
	// APIServerAddress is HOST:PORT, 127.0.0.1:6443 by default. Unless
	// APIServerExplicit is set it is probed only on control-plane nodes, and
	// gives way to the address in the API server's manifest.
	APIServerAddress  string
	APIServerExplicit bool
	// RuntimeEndpoint is the host path of the CRI socket, with or without
	// unix://. By default it is found.
	RuntimeEndpoint string
	// StaticPods returns the static pods that the kubelet runs now. The probes
	// do not change the result.
	StaticPods func() []model.StaticPod
	// Record receives each attempt. Its Probe is one of apiserver, loopback,
	// etcd, etcd-health, etcd-metrics, etcd-endpoint, runtime, kubelet and
	// certificates.
	Record func(model.ProbeResult)
	// PublishEtcd receives the state of this node's etcd member, or nil when
	// there is none or it cannot be seen.
	PublishEtcd func(*model.EtcdMember)

	// speedup divides every interval and time limit, for tests.
	speedup time.Duration
}

func (c Config) withDefaults() *Config {
	if c.Procfs == "" {
		c.Procfs = "/proc"
	}
	if c.APIServerAddress == "" {
		c.APIServerAddress = loopbackAddress + ":" + apiServerPort
	}
	if c.StaticPods == nil {
		c.StaticPods = func() []model.StaticPod { return nil }
	}
	if c.Record == nil {
		c.Record = func(model.ProbeResult) {}
	}
	if c.PublishEtcd == nil {
		c.PublishEtcd = func(*model.EtcdMember) {}
	}
	return &c
}

func (c *Config) scaled(d time.Duration) time.Duration { return d / max(c.speedup, 1) }

// isDue reports whether what was last done at the given time is to be done again.
func (c *Config) isDue(last time.Time, interval time.Duration) bool {
	return time.Since(last) >= c.scaled(interval)
}

// NewAPIServer probes the local API server in stages: TCP, TLS, /livez, /readyz.
func NewAPIServer(config Config) model.Source {
	c := config.withDefaults()
	return &runner{
		config: c, name: "apiserver", probe: &apiServerProbe{config: c, survey: survey{config: c}},
		interval: 2 * time.Second, retry: time.Second, needsLoopback: true,
	}
}

// NewLoopback checks that the node can reach itself, by address and as localhost.
func NewLoopback(config Config) model.Source {
	c := config.withDefaults()
	return &runner{
		config: c, name: "loopback", probe: &loopbackProbe{config: c, resolve: resolveLocalhost},
		interval: 2 * time.Second, retry: time.Second,
	}
}

// NewEtcd probes this node's etcd member, and each etcd endpoint that this
// node's API server is given.
func NewEtcd(config Config) model.Source {
	c := config.withDefaults()
	return &runner{
		config: c, name: "etcd", probe: &etcdProbe{config: c, survey: survey{config: c}},
		interval: 5 * time.Second, retry: 3 * time.Second, needsLoopback: true,
		publish: c.PublishEtcd,
	}
}

// NewRuntime makes read-only CRI calls to the container runtime.
func NewRuntime(config Config) model.Source {
	c := config.withDefaults()
	return &runner{
		config: c, name: "runtime", probe: &runtimeProbe{config: c, kubelet: kubeletSurvey{config: c}},
		interval: 2 * time.Second, retry: time.Second,
	}
}

// NewKubelet probes the kubelet's health endpoint.
func NewKubelet(config Config) model.Source {
	c := config.withDefaults()
	return &runner{
		config: c, name: "kubelet", probe: &kubeletProbe{config: c, survey: kubeletSurvey{config: c}},
		interval: 5 * time.Second, retry: 2 * time.Second, needsLoopback: true,
	}
}

// NewCertificates checks the dates of the certificates that the control plane
// serves, and of those that its manifests name.
func NewCertificates(config Config) model.Source {
	c := config.withDefaults()
	return &runner{
		config: c, name: "certificates", probe: &certificateProbe{config: c, survey: survey{config: c}},
		interval: 2 * time.Minute, retry: 30 * time.Second,
	}
}
