// Package agent puts sources, diagnosis and exporters together: for the
// long-running agent, and for a single look at the node.
package agent

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/collector/execproc"
	"github.com/nodediag/nodediag/internal/agent/cluster"
	"github.com/nodediag/nodediag/internal/agent/evidence"
	"github.com/nodediag/nodediag/internal/agent/history"
	"github.com/nodediag/nodediag/internal/agent/lookup"
	"github.com/nodediag/nodediag/internal/agent/pipeline"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/probes/plugin"
)

// NodeOptions says which node to look at, and how.
type NodeOptions struct {
	Name           string
	Rootfs, Procfs string
	// APIServerAddress is probed on control-plane nodes, or always if it is
	// APIServerExplicit.
	APIServerAddress  string
	APIServerExplicit bool
	ManifestsDir      string
	RuntimeEndpoint   string
	JournalReader     string
	Kubeconfig        string
	Rules             rules.Paths
	// Plugins are the only programs that a check may run.
	Plugins           []string
	Version, Revision string
	Logger            logrus.FieldLogger
}

// node is the sources of one node, and the pipeline that they feed.
type node struct {
	NodeOptions
	// address is the one that the kubelet reports, if the agent was told.
	address, stateDir string
	// client is nil without credentials, and noClient then says why.
	client    *kube.Client
	noClient  error
	pods      *execproc.Pods
	directory *cluster.Directory
	host      *host.View
	views     *views
	plugins   *plugin.Runner
	pipeline  *pipeline.Pipeline
	// ownFiles are the sources that report on the agent's own configuration.
	ownFiles []pipeline.Spec

	// published is the latest report that the exporters were given.
	published atomic.Pointer[model.Report]

	bundleGates, captureGates bundle.Gates
	bundleTurn                chan struct{}
	manifestHistoryDisk       blocking.Gate
}

// newNode checks the options. It starts nothing.
func newNode(options NodeOptions) (*node, error) {
	if err := cmp.Or(checkDirectory("--path.rootfs", options.Rootfs), checkDirectory("--path.procfs", options.Procfs)); err != nil {
		return nil, err
	}
	if !isHostPort(options.APIServerAddress) {
		return nil, fmt.Errorf("--apiserver.address: %q is not HOST:PORT", options.APIServerAddress)
	}
	if at := slices.IndexFunc(options.Plugins, func(program string) bool { return !filepath.IsAbs(program) }); at >= 0 {
		return nil, fmt.Errorf("--plugin: %q is not an absolute path", options.Plugins[at])
	}
	n := &node{NodeOptions: options, plugins: plugin.NewRunner(options.Plugins, options.Name), views: newViews(), bundleTurn: make(chan struct{}, 1)}
	n.host = host.New(host.Config{
		Root: n.root(), Procfs: n.Procfs, ManifestsDir: n.ManifestsDir, RuntimeEndpoint: n.RuntimeEndpoint, StaticPods: n.views.staticPods,
		APIServerAddress: n.APIServerAddress, APIServerExplicit: n.APIServerExplicit,
	})
	if err := n.journal(&rules.Settings{}).Validate(); err != nil {
		return nil, fmt.Errorf("--journal.reader: %w", err)
	}
	n.client, n.noClient = kube.Open(options.Kubeconfig)
	n.pods = execproc.NewPods(execproc.PodsConfig{Client: n.client, Unavailable: n.noClient, Node: n.Name})
	n.directory = n.newDirectory()
	return n, nil
}

func checkDirectory(flag, dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if !info.IsDir() {
		return fmt.Errorf("%s: %s is not a directory", flag, dir)
	}
	return nil
}

func isHostPort(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" {
		return false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0
}

// connect makes the pipeline. With no state directory nothing is saved.
func (n *node) connect(settings *rules.Settings, stateDir string, publish func(*model.Report)) {
	n.stateDir = stateDir
	sources := func(settings *rules.Settings) (specs []pipeline.Spec) {
		for _, s := range n.sources(settings) {
			specs = append(specs, s.Spec)
		}
		if stateDir != "" {
			specs = append(specs, pipeline.Spec{Name: evidence.Name, New: n.evidenceRecorder})
		}
		return append(specs, n.ownFiles...)
	}
	annotator := &lookup.Annotator{Host: n.host, Changes: n.views.changes.last}
	c := pipeline.Config{Node: n.Name, Settings: settings, Sources: sources, Logger: n.Logger, Publish: publish, Annotate: annotator.Annotate}
	if stateDir != "" {
		c.Store = history.NewStore(stateDir)
	}
	n.pipeline = pipeline.New(c)
}

func (n *node) root() hostfs.Root { return hostfs.Root(n.Rootfs) }
