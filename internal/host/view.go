// Package host is the one view of the host that all sources share: how the
// kubelet is set up, where the manifests, the pods' logs and the runtime are,
// which parts of the control plane belong here, and which processes are the
// node's own. Each answer says what could not be read.
package host

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

// Config says where the host is, and what the operator has said about it.
type Config struct {
	// Root is where the host's files are mounted.
	Root hostfs.Root
	// Procfs is the host's /proc. If it is empty, no process is seen.
	Procfs string
	// APIServerAddress is HOST:PORT. Unless APIServerExplicit is set it applies
	// only to control-plane nodes, and gives way to the API server's manifest.
	APIServerAddress  string
	APIServerExplicit bool
	// RuntimeEndpoint is the host path of the CRI socket, with or without
	// unix://. If it is empty, the socket is searched for.
	RuntimeEndpoint string
	// ManifestsDir is the kubelet's staticPodPath. If it is empty, that is searched for.
	ManifestsDir string
	// StaticPods returns the static pods that the kubelet runs now. Callers must
	// not change the result. It may be nil.
	StaticPods func() []model.StaticPod
	// Now is the clock by which answers age. It is time.Now by default.
	Now func() time.Time
}

// View answers questions about the host, and is safe for concurrent use. It
// holds no lock while it reads, so a read that hangs holds up only its caller.
// An answer is kept only if no other was stored during the read, so such a read
// cannot replace a newer answer either.
type View struct {
	Config
	kubelet        atomic.Pointer[Kubelet]
	controlPlane   atomic.Pointer[ControlPlane]
	kubeletAnswers atomic.Bool
	manifests      atomic.Pointer[manifestsChoice]
}

// New returns a view. It does no I/O.
func New(config Config) *View {
	if config.StaticPods == nil {
		config.StaticPods = func() []model.StaticPod { return nil }
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	return &View{Config: config}
}

// IsNode reports whether the root is a Kubernetes node's, and not just some directory.
func (v *View) IsNode() bool {
	pods, _ := v.Root.ReadDir(DefaultPodLogsDir) // The source for pods' logs says why not.
	return len(pods) > 0 || slices.ContainsFunc(kubeletSigns(), func(sign string) bool {
		there, _ := v.Exists(sign)
		return there
	}) || len(v.StaticPods()) > 0
}

// isDue reports whether what was last read at the given time is to be read again.
func (v *View) isDue(last time.Time, interval time.Duration) bool {
	return v.Now().Sub(last) >= interval
}
