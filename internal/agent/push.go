package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/nodediag/nodediag/exporter/alertmanager"
	"github.com/nodediag/nodediag/exporter/nodestatus"
	"github.com/nodediag/nodediag/internal/delivery"
	"github.com/nodediag/nodediag/internal/report"
)

// pusher is an exporter that sends findings somewhere, without ever making the
// agent wait.
type pusher interface {
	Run(context.Context)
	Update(*report.Report)
	Deliveries() []delivery.Status
}

type namedPusher struct {
	pusher
	name string
	// catchUp is how far back its first report goes, for what the process
	// before this one may not have delivered.
	catchUp time.Duration
}

type pushers []namedPusher

func newPushers(options Options, n *node) (pushers, error) {
	var all pushers
	if len(options.AlertmanagerURLs) > 0 {
		exporter, err := alertmanager.New(alertmanager.Config{
			URLs: options.AlertmanagerURLs, HTTPConfigFile: options.AlertmanagerHTTPConfig,
			DebugSocket: options.DebugSocket, Logger: options.Logger,
		})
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
		exporter := nodestatus.New(nodestatus.Config{Client: n.client, Node: n.Name, Logger: options.Logger})
		all = append(all, namedPusher{pusher: exporter, name: "nodestatus", catchUp: time.Hour})
	}
	return all, nil
}

// updater returns the function that the pipeline publishes to.
func (all pushers) updater(n *node) func(*report.Report) {
	first := true
	return func(r *report.Report) {
		for _, p := range all {
			if first && p.catchUp > 0 {
				p.Update(new(n.pipeline.History(p.catchUp)))
			}
			p.Update(r)
		}
		first = false
	}
}

func (all pushers) deliveries() (counts []report.Delivery) {
	for _, p := range all {
		for _, status := range p.Deliveries() {
			counts = append(counts, report.Delivery{Exporter: p.name, Target: status.Target, Attempts: status.Attempts, Failures: status.Failures, Dropped: status.Dropped})
		}
	}
	return counts
}
