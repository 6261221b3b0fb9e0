// Package nodestatus shows findings in `kubectl describe node`: a condition for
// each area and each remedy, and an Event when a finding opens and when it ends.
//
// The API server is often what broke, so nothing waits for it. Conditions and
// Events carry the times at which things happened, not when they were delivered.
package nodestatus

import (
	"context"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Config says which node to write to.
type Config struct {
	Client *kube.Client
	Node   string
	// Catalog returns the problems that are in force.
	Catalog func() *catalog.Catalog
	// Unseen names what should show a problem with a condition of its own, and does not work.
	Unseen func(model.ProblemName, []model.SourceStatus) []string
	// SourceAreas lists, for each source, the areas that cannot be called healthy while it cannot see.
	SourceAreas map[string][]string
	Logger      logrus.FieldLogger
}

// Exporter writes one node's conditions and Events.
type Exporter struct {
	conditions *conditions
	events     *events
}

// New contacts nothing.
func New(config Config) *Exporter {
	return &Exporter{conditions: newConditions(config), events: newEvents(config)}
}

// Update takes the current report. It never waits for the network. Findings in
// it that have ended get the Events that an earlier process may not have sent.
func (e *Exporter) Update(current *model.Report) {
	now := time.Now()
	e.conditions.update(current, now)
	e.events.update(current, now)
}

// Run writes to the API server until ctx ends.
func (e *Exporter) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { e.conditions.run(ctx) })
	running.Go(func() { e.events.run(ctx) })
	running.Wait()
}

// Deliveries describes the writing of conditions, and of Events.
func (e *Exporter) Deliveries() []model.Delivery {
	return []model.Delivery{e.conditions.tracker.Status(), e.events.tracker.Status()}
}

// timestamp is the API's form of a time.
func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
