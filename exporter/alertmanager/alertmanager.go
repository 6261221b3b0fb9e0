// Package alertmanager posts root causes straight to Alertmanager, for outages
// in which Prometheus cannot scrape the node.
//
// It sends state, not a queue of changes: an Alertmanager that was away gets
// what is true when it returns. Stopping the agent resolves nothing. Its alerts
// expire unless the next agent sends them again.
package alertmanager

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	commonconfig "github.com/prometheus/common/config"
	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/exporter/internal/delivery"
	"github.com/nodediag/nodediag/internal/model"
)

const alertsPath = "/api/v2/alerts"

// Config says where to send alerts.
type Config struct {
	// URLs lists every instance. They share notifications, but not alerts.
	URLs []string
	// HTTPConfigFile, if set, holds Prometheus' HTTP client settings.
	HTTPConfigFile string
	// DebugSocket, if set, goes into the command that each alert carries.
	DebugSocket string
	// RunbookBase, with a problem's name after it, is the link to its runbook.
	RunbookBase string
	// Labels are added to every alert.
	Labels map[string]string
	Logger logrus.FieldLogger
}

// Exporter keeps each Alertmanager up to date, independently of the others.
type Exporter struct {
	targets []*target
	alerts  *alertSet
}

// New checks the configuration. It contacts nothing.
func New(config Config) (*Exporter, error) {
	httpConfig, err := loadHTTPConfig(config.HTTPConfigFile)
	if err != nil {
		return nil, fmt.Errorf("HTTP configuration %s: %w", config.HTTPConfigFile, err)
	}
	e := &Exporter{alerts: newAlertSet(config.DebugSocket, config.RunbookBase)}
	if e.alerts.extra, err = extraLabels(config.Labels); err != nil {
		return nil, err
	}
	for _, raw := range config.URLs {
		endpoint, name, err := parseURL(raw)
		if err != nil {
			return nil, err
		}
		client, err := commonconfig.NewClientFromConfig(httpConfig, "alertmanager")
		if err != nil {
			return nil, fmt.Errorf("HTTP configuration %s: %w", config.HTTPConfigFile, err)
		}
		e.targets = append(e.targets, &target{
			url: endpoint, client: client, changed: delivery.NewSignal(), tracker: delivery.NewTracker(name, config.Logger),
		})
	}
	return e, nil
}

func loadHTTPConfig(path string) (commonconfig.HTTPClientConfig, error) {
	if path == "" {
		return commonconfig.DefaultHTTPClientConfig, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return commonconfig.HTTPClientConfig{}, err
	}
	config, err := commonconfig.LoadHTTPConfig(string(content))
	if err != nil {
		return commonconfig.HTTPClientConfig{}, errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	config.SetDirectory(filepath.Dir(path))
	return *config, nil
}

// parseURL returns where to post, and a name for it that holds no credentials.
func parseURL(raw string) (endpoint, name string, err error) {
	u, err := url.Parse(raw)
	if err != nil {
		// The error would repeat the URL, with any password in it.
		return "", "", errors.New("an Alertmanager URL cannot be parsed: write it like http://HOST:9093")
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return "", "", errors.New("an Alertmanager URL must start with http:// or https:// and a host")
	}
	prefix := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), alertsPath)
	u.Path, u.RawPath = prefix+alertsPath, ""
	return u.String(), u.Scheme + "://" + u.Host + prefix, nil
}

// Update takes the current report. It never waits for the network.
func (e *Exporter) Update(current *model.Report) {
	changed, dropped := e.alerts.update(current, time.Now())
	for _, t := range e.targets {
		t.tracker.Drop(dropped)
		if changed {
			t.changed.Raise()
		}
	}
}

// Run sends alerts until ctx ends.
func (e *Exporter) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, t := range e.targets {
		running.Go(func() { t.run(ctx, e.alerts) })
	}
	running.Wait()
}

// Deliveries describes the route to each Alertmanager.
func (e *Exporter) Deliveries() []model.Delivery {
	statuses := make([]model.Delivery, len(e.targets))
	for i, t := range e.targets {
		statuses[i] = t.tracker.Status()
	}
	return statuses
}
