package agent

import (
	"context"
	"io"
	"path/filepath"
	"time"

	"github.com/nodediag/nodediag/collector/journal"
	"github.com/nodediag/nodediag/collector/staticpod"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
)

// bundleHistory is how far back a bundle's findings go.
const bundleHistory = 7 * 24 * time.Hour

// Bundle is Check, with the result written as a bundle.
func Bundle(ctx context.Context, options NodeOptions, w io.Writer) error {
	return look(ctx, options, func(n *node) error { return n.writeBundle(w) })
}

func (n *node) writeBundle(w io.Writer) error {
	member, _ := n.views.etcdMember()
	contents := bundle.Contents{
		Build: n.Version, Report: n.pipeline.Report(), History: n.pipeline.History(bundleHistory),
		Processes: n.views.processes.get(), Probes: n.views.latestProbes(), EtcdMembers: member.ExpectedMembers,
		Host: n.host, Inventory: n.views.inventory.get(), LogFiles: n.pipeline.Settings().LogFiles, Gates: &n.bundleGates,
		WriteText: func(w io.Writer, r *model.Report) error { return render.Text(w, r, render.Options{Verbose: true}) },
		Journal: func(emit func(*model.Line)) error {
			ctx, cancel := context.WithTimeout(context.Background(), bundle.JournalLimit)
			defer cancel()
			recent := n.journal(n.pipeline.Settings())
			recent.LookBack = bundle.JournalPeriod
			return journal.Recent(ctx, recent, emit)
		},
	}
	if n.stateDir != "" {
		contents.SavedManifests = filepath.Join(n.stateDir, "manifests")
	}
	for _, source := range contents.Report.Sources {
		switch {
		case source.Name != staticpod.Name || source.State == model.SourceOK:
		case source.State == model.SourceFailing && len(contents.Inventory.Files) == 0:
			contents.NoInventory = source.Detail
		default:
			contents.InventoryDoubt = source.Detail
		}
	}
	return bundle.Write(w, contents)
}
