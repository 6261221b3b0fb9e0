// Package agent puts sources, diagnosis and exporters together: for the
// long-running agent, and for a single look at the node.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/collector/execproc"
	"github.com/nodediag/nodediag/collector/journal"
	"github.com/nodediag/nodediag/collector/podlog"
	"github.com/nodediag/nodediag/collector/staticpod"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/config"
	"github.com/nodediag/nodediag/internal/history"
	"github.com/nodediag/nodediag/internal/hostfs"
	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/pipeline"
	"github.com/nodediag/nodediag/internal/report"
	"github.com/nodediag/nodediag/probes"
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
	ConfigFile        string
	Version, Revision string
	Logger            logrus.FieldLogger
}

// SourceNames lists the sources, as reports, metrics and the configuration name them.
func SourceNames() []string {
	var names []string
	for _, spec := range new(node).sources(&config.Settings{}) {
		names = append(names, spec.Name)
	}
	return append(names, pipeline.HistorySource)
}

// node is the sources of one node, and the pipeline that they feed.
type node struct {
	NodeOptions
	stateDir string
	// client is nil without credentials, and noClient then says why.
	client   *kube.Client
	noClient error
	pods     *execproc.Pods
	views    *views
	pipeline *pipeline.Pipeline
}

// newNode checks the options. It starts nothing.
func newNode(options NodeOptions) (*node, error) {
	for flag, dir := range map[string]string{"--path.rootfs": options.Rootfs, "--path.procfs": options.Procfs} {
		if info, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		} else if !info.IsDir() {
			return nil, fmt.Errorf("%s: %s is not a directory", flag, dir)
		}
	}
	host, port, err := net.SplitHostPort(options.APIServerAddress)
	if number, _ := strconv.ParseUint(port, 10, 64); err != nil || host == "" || number == 0 || number > 65535 {
		return nil, fmt.Errorf("--apiserver.address: %q is not HOST:PORT", options.APIServerAddress)
	}
	n := &node{NodeOptions: options, views: newViews()}
	if err := n.journal(&config.Settings{}).Validate(); err != nil {
		return nil, fmt.Errorf("--journal.reader: %w", err)
	}
	n.client, n.noClient = kube.New(options.Kubeconfig)
	if n.noClient != nil && !errors.Is(n.noClient, kube.ErrNoCredentials) {
		return nil, fmt.Errorf("--kubeconfig: %w", n.noClient)
	}
	n.pods = execproc.NewPods(execproc.PodsConfig{Client: n.client, Unavailable: n.noClient, Node: n.Name})
	return n, nil
}

// connect makes the pipeline. With no state directory nothing is saved.
func (n *node) connect(settings *config.Settings, stateDir string, publish func(*report.Report)) {
	n.stateDir = stateDir
	c := pipeline.Config{Node: n.Name, Settings: settings, Sources: n.sources, Logger: n.Logger, Publish: publish}
	if stateDir != "" {
		c.Store = history.NewStore(stateDir)
	}
	n.pipeline = pipeline.New(c)
}

func (n *node) root() hostfs.Root { return hostfs.Root(n.Rootfs) }

func (n *node) journal(settings *config.Settings) journal.Config {
	return journal.Config{Root: n.root(), Reader: journal.Reader(n.JournalReader), ExtraUnits: settings.Units}
}

func (n *node) sources(settings *config.Settings) []pipeline.Spec {
	probe := func(name string, watches catalog.Component, construct func(probes.Config) observe.Source) pipeline.Spec {
		return pipeline.Spec{Name: name, Watches: watches, New: func() observe.Source {
			return construct(probes.Config{
				Root: n.root(), Procfs: n.Procfs, RuntimeEndpoint: n.RuntimeEndpoint,
				APIServerAddress: n.APIServerAddress, APIServerExplicit: n.APIServerExplicit,
				StaticPods: n.views.staticPods, Record: n.views.recordProbe, PublishEtcd: n.views.etcd.Store,
			})
		}}
	}
	return []pipeline.Spec{
		{Name: "journal", Options: fmt.Sprint(settings.Units), New: func() observe.Source { return journal.New(n.journal(settings)) }},
		{Name: "podlog", Options: fmt.Sprint(settings.PodLogs), New: func() observe.Source {
			return podlog.New(podlog.Config{Root: n.root(), Pods: slices.Concat(podlog.DefaultPods(), settings.PodLogs)})
		}},
		{Name: "logfile", Options: fmt.Sprint(settings.LogFiles), New: func() observe.Source {
			files := make([]podlog.File, len(settings.LogFiles))
			for i, file := range settings.LogFiles {
				files[i] = podlog.File{Path: file, Writer: observe.WriterOf(strings.TrimSuffix(path.Base(file), ".log"))}
				if files[i].Writer == catalog.Application {
					files[i].Writer = catalog.Platform // the user has said that it matters
				}
			}
			return podlog.NewFiles(podlog.FilesConfig{Root: n.root(), Files: files})
		}},
		{Name: staticpod.Name, New: func() observe.Source {
			return forgetting(n.views.inventory.forget, n.views.tapManifests(staticpod.New(staticpod.Config{
				Root: n.root(), Directory: n.ManifestsDir, StateDir: n.stateDir,
				RunsWell: n.pipeline.RunsWell, Publish: n.views.inventory.set,
			})))
		}},
		{Name: "exec", New: func() observe.Source {
			return forgetting(n.views.processes.forget, execproc.New(execproc.Config{
				Procfs: n.Procfs, Root: n.root(), Pods: n.pods, Publish: n.views.processes.set,
			}))
		}},
		{Name: "pods", Watches: catalog.APIServer, New: func() observe.Source { return n.pods }},
		probe("loopback", "", probes.NewLoopback),
		probe("apiserver", catalog.APIServer, probes.NewAPIServer),
		probe("etcd", catalog.Etcd, func(c probes.Config) observe.Source {
			return forgetting(func() { c.PublishEtcd(nil) }, probes.NewEtcd(c))
		}),
		probe("runtime", catalog.Runtime, probes.NewRuntime),
		probe("kubelet", catalog.Kubelet, probes.NewKubelet),
		probe("certificates", catalog.APIServer, probes.NewCertificates),
	}
}

func (n *node) writeBundle(w io.Writer) error {
	return bundle.Write(w, bundle.Contents{
		Build: n.Version, Report: n.pipeline.Report(), History: n.pipeline.History(bundleHistory),
		Processes: n.views.processes.get(), Probes: n.views.latestProbes(),
		Root: n.root(), Inventory: n.views.inventory.get(),
		Journal: func(emit func(*observe.Line)) error {
			ctx, cancel := context.WithTimeout(context.Background(), bundleReadLimit)
			defer cancel()
			recent := n.journal(n.pipeline.Settings())
			recent.LookBack = bundleLogs
			return journal.Recent(ctx, recent, emit)
		},
	})
}

// How far back a bundle goes, and how long it may spend on the journal.
const (
	bundleHistory   = 7 * 24 * time.Hour
	bundleLogs      = time.Hour
	bundleReadLimit = 30 * time.Second
)
