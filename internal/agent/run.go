package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/nodediag/nodediag/exporter/debug"
	"github.com/nodediag/nodediag/exporter/metrics"
	"github.com/nodediag/nodediag/internal/agent/pipeline"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Options sets up the long-running agent. An empty address, socket or state
// directory switches that off.
type Options struct {
	NodeOptions
	WebAddress, WebConfigFile string
	DebugAddress, DebugSocket string
	DebugTCPFull              bool
	StateDir                  string

	// ClusterPeers are further agents for the cluster view to ask.
	ClusterPeers      []string
	ClusterHTTPConfig string

	AlertmanagerURLs       []string
	AlertmanagerHTTPConfig string
	AlertmanagerLabels     map[string]string
	// RunbookBase and NodeAddress shape the link in a direct alert.
	RunbookBase, NodeAddress string
	NodeConditions           bool
	// Standby gives way to any other agent, and takes that one's settings if it has none.
	Standby bool
	// Strict refuses every file that cannot be used, also one that the agent could start without.
	Strict bool

	// Reload delivers the signals that ask for the configuration to be read again.
	Reload <-chan os.Signal
}

// Agent is ready to run: its options are checked, and nothing is started.
type Agent struct {
	options  Options
	node     *node
	reloader *reloader
	settings *rules.Settings
	metrics  *metricsServer
	debug    *debug.Server
	pushers  pushers
	stuck    atomic.Bool
}

// New checks the options and the files that they name. It writes nothing.
func New(options Options) (*Agent, error) {
	n, err := newNode(options.NodeOptions)
	if err != nil {
		return nil, err
	}
	n.address = options.NodeAddress
	if err := cmp.Or(checkAddress("--web.listen-address", options.WebAddress), checkAddress("--debug.listen-address", options.DebugAddress)); err != nil {
		return nil, err
	}
	if options.Standby && (options.StateDir == "" || options.DebugSocket == "") {
		return nil, errors.New("--standby needs the --state.dir and the --debug.socket of the other agent")
	}
	if options.Strict && n.client != nil {
		if err := n.client.Check(); err != nil {
			return nil, fmt.Errorf("--kubeconfig: %w", err)
		}
	}
	a := &Agent{options: options, node: n, reloader: &reloader{paths: options.Rules, stateDir: options.StateDir, logger: options.Logger}}
	if a.settings, err = a.reloader.start(options.Strict); err != nil {
		return nil, err
	}
	if options.Standby && options.Rules.IsZero() {
		a.settings = cmp.Or(a.reloader.inherit(), a.settings)
	}
	if !options.Rules.IsZero() {
		// One bad ConfigMap reaches every node, and has an alert of its own that allows time to mend it.
		settings := statusSource("settings", a.reloader.status)
		settings.Harmless = true
		n.ownFiles = append(n.ownFiles, settings)
	}
	if a.pushers, err = newPushers(options, n); err != nil {
		return nil, err
	}
	current := func() model.Report { return n.pipeline.Report() }
	problems := func() []*catalog.Problem { return n.pipeline.Settings().Catalog.Problems() }
	a.metrics, err = newMetricsServer(&options, n, metrics.Config{
		Node: options.Name, Version: options.Version, Revision: options.Revision,
		WebConfigFile: options.WebConfigFile, Logger: options.Logger,
		Report: current, Problems: problems,
		Opened:     func() uint64 { return n.pipeline.Opened() },
		Counters:   func() []model.Counters { return n.pipeline.Counters() },
		Reloaded:   func() bool { return a.reloader.rejection.Load() == nil },
		Etcd:       n.views.etcdMember,
		Deliveries: a.pushers.deliveries,
		Health:     a.health,
	})
	if err != nil {
		return nil, fmt.Errorf("--web.config.file: %w", err)
	}
	viewer, err := newViewer(&options, n)
	if err != nil {
		return nil, err
	}
	a.debug = debug.New(debug.Config{
		Socket: options.DebugSocket, TCPFull: options.DebugTCPFull, Logger: options.Logger,
		Report: current, Problems: problems,
		History:   func(period time.Duration) model.Report { return n.pipeline.History(period) },
		Inventory: n.views.inventory.get, Exec: n.views.processes.get,
		Cluster: viewer.View, Bundle: n.writeBundle, Metrics: a.metrics.handler(),
	})
	n.views.probeRecorders = []func(model.ProbeResult){a.metrics.recordProbe, a.debug.RecordProbe}
	return a, nil
}

func (a *Agent) health() error {
	if a.stuck.Load() {
		return pipeline.ErrStuck
	}
	return nil
}

// Run serves until ctx ends. It returns early if it cannot listen or another
// agent has the state directory, and with pipeline.ErrStuck if it must be restarted.
func (a *Agent) Run(ctx context.Context) error {
	if !a.options.Standby {
		defer claim(a.options.DebugSocket)()
	}
	lock := &stateLock{dir: a.options.StateDir}
	defer lock.release()
	if err := lock.await(ctx); err != nil {
		return err
	}
	servers, err := a.listen()
	if err != nil {
		return err
	}
	if err := stayResident(); err != nil {
		a.options.Logger.WithError(err).Info("The program's pages are not locked, so a lack of memory can hold the agent up")
	}
	a.reloader.save()
	a.node.connect(a.settings, a.options.StateDir, a.pushers.updater(a.node))
	p := a.node.pipeline

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return lock.keep(ctx) })
	for _, s := range servers {
		group.Go(func() error { return s.serve(ctx, s.listener) })
	}
	for _, exporter := range a.pushers {
		group.Go(func() error { exporter.Run(ctx); return nil })
	}
	group.Go(func() error { p.Run(ctx); return nil })
	// It may be stuck in a read, and holds nothing that a stop must wait for.
	go a.reloader.run(ctx, a.options.Reload, p.Apply)

	a.announce(servers)
	err = p.Watchdog(ctx, func(turning bool) {
		a.stuck.Store(!turning)
		if turning {
			a.notify(daemon.SdNotifyWatchdog)
		}
	})
	if err != nil {
		return err // what is stuck cannot be waited for
	}
	a.notify(daemon.SdNotifyStopping)
	defer a.options.Logger.Info("Stopped")
	return group.Wait()
}

func (a *Agent) announce(servers []server) {
	fields := logrus.Fields{"version": a.options.Version, "node": a.options.Name}
	for _, s := range servers {
		fields[s.name] = s.listener.Addr().String()
	}
	a.options.Logger.WithFields(fields).Info("Started")
	a.notify(daemon.SdNotifyReady)
}

// notify tells systemd, and does nothing when the agent is not its service.
func (a *Agent) notify(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		a.options.Logger.WithError(err).Warn("systemd was not notified")
	}
}
