package agent

import (
	"context"
	"io"
	"time"

	"github.com/nodediag/nodediag/collector/journal"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/observe"
)

// How far back a bundle goes, and how long it may spend on the journal.
const (
	bundleHistory   = 7 * 24 * time.Hour
	bundleLogs      = time.Hour
	bundleReadLimit = 30 * time.Second
)

// Bundle is Check, with the result written as a bundle.
func Bundle(ctx context.Context, options NodeOptions, w io.Writer) error {
	return look(ctx, options, func(n *node) error { return n.writeBundle(w) })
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
