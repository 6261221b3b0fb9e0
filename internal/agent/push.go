package agent

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"github.com/nodediag/nodediag/exporter/alerting"
	"github.com/nodediag/nodediag/exporter/alertmanager"
	"github.com/nodediag/nodediag/exporter/nodestatus"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// pusher is an exporter that sends findings somewhere, without ever making the
// agent wait.
type pusher interface {
	Run(context.Context)
	Update(*model.Report)
	Deliveries() []model.Delivery
}

type namedPusher struct {
	pusher
	name string
}

// catchUp is how far back a pusher's first report goes, for what the process
// before this one may not have delivered.
const catchUp = time.Hour

type pushers []namedPusher

func newPushers(options Options, n *node) (pushers, error) {
	var all pushers
	if len(options.AlertmanagerURLs) > 0 {
		exporter, err := newAlertmanager(options, n)
		if err != nil {
			return nil, err
		}
		all = append(all, namedPusher{pusher: exporter, name: "alertmanager"})
	} else if options.AlertmanagerHTTPConfig != "" {
		options.Logger.Warn("--alertmanager.http-config.file is not read, since there is no --alertmanager.url")
	}
	if options.NodeConditions {
		if n.client == nil {
			return nil, fmt.Errorf("--node-conditions needs access to the API server: %w", n.noClient)
		}
		exporter := nodestatus.New(nodestatus.Config{
			Client: n.client, Node: n.Name, SourceAreas: sourceAreas(), Logger: options.Logger,
			Catalog: func() *catalog.Catalog { return n.pipeline.Settings().Catalog },
			Unseen: func(problem model.ProblemName, sources []model.SourceStatus) []string {
				return coverage{sources, n.views.logFiles.get()}.unseen(n.pipeline.Settings(), problem)
			},
		})
		all = append(all, namedPusher{pusher: exporter, name: "nodestatus"})
	}
	return all, nil
}

func newAlertmanager(options Options, n *node) (pusher, error) {
	config := alertmanager.Config{
		URLs: options.AlertmanagerURLs, DebugSocket: options.DebugSocket, Logger: options.Logger,
		Labels: options.AlertmanagerLabels, RunbookBase: options.runbookBase(),
	}
	// Without the file this checks the URLs, which no waiting would mend.
	if exporter, err := alertmanager.New(config); err != nil || options.AlertmanagerHTTPConfig == "" {
		return exporter, err
	}
	config.HTTPConfigFile = options.AlertmanagerHTTPConfig
	late := &lateFile[*alertmanager.Exporter]{
		source: "alertmanager", path: config.HTTPConfigFile, cost: "no alert is posted",
		load: func() (*alertmanager.Exporter, error) { return alertmanager.New(config) },
	}
	return lateAlertmanager{late}, late.start(&options, n)
}

// runbookBase is by default the agent's own metrics port, as in the shipped rules.
func (o *Options) runbookBase() string {
	host, port, err := net.SplitHostPort(o.WebAddress)
	if o.RunbookBase != "" || err != nil {
		return o.RunbookBase
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = cmp.Or(o.NodeAddress, o.Name)
	}
	return "http://" + net.JoinHostPort(host, port) + alerting.RunbookPath
}

// lateAlertmanager begins to post once its HTTP configuration has loaded.
type lateAlertmanager struct {
	file *lateFile[*alertmanager.Exporter]
}

func (l lateAlertmanager) Run(ctx context.Context) {
	if exporter, ok := l.file.wait(ctx); ok {
		exporter.Run(ctx)
	}
}

func (l lateAlertmanager) Update(r *model.Report) {
	if exporter, ok := l.file.get(); ok {
		exporter.Update(r)
	}
}

func (l lateAlertmanager) Deliveries() []model.Delivery {
	if exporter, ok := l.file.get(); ok {
		return exporter.Deliveries()
	}
	return nil
}

// updater returns the function that the pipeline publishes to.
func (all pushers) updater(n *node) func(*model.Report) {
	first := true
	return func(r *model.Report) {
		n.published.Store(r)
		for _, p := range all {
			if first {
				p.Update(new(n.pipeline.History(catchUp).Public()))
			}
			p.Update(r)
		}
		first = false
	}
}

func (all pushers) deliveries() (counts []model.Delivery) {
	for _, p := range all {
		for _, status := range p.Deliveries() {
			status.Exporter = p.name
			counts = append(counts, status)
		}
	}
	return counts
}
