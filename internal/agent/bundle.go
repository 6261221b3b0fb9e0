package agent

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/nodediag/nodediag/collector/journal"
	"github.com/nodediag/nodediag/collector/staticpod"
	"github.com/nodediag/nodediag/internal/agent/evidence"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/host/firewall"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
)

// How far back the findings and the journal go, in a bundle and in a capture of evidence.
const (
	bundleHistory, bundleJournal   = 7 * 24 * time.Hour, time.Hour
	captureHistory, captureJournal = 30 * time.Minute, 5 * time.Minute
)

// turnLimit is how long a bundle and a capture wait for each other. Both at once
// take more memory, but one that is stuck on a disk must not hold up the other.
const turnLimit = 15 * time.Second

// Bundle is Check, with the result written as a bundle.
func Bundle(ctx context.Context, options NodeOptions, w io.Writer) error {
	return look(ctx, options, func(n *node) error { return n.writeBundle(w) })
}

func (n *node) writeBundle(w io.Writer) error {
	defer n.takeTurn()()
	contents := n.bundleContents(bundleHistory, bundleJournal)
	if contents.Gates = &n.bundleGates; n.stateDir != "" {
		contents.Captures = n.evidence().Paths
	}
	return bundle.Write(w, contents)
}

func (n *node) writeCapture(w io.Writer) error {
	defer n.takeTurn()()
	contents := n.bundleContents(captureHistory, captureJournal)
	contents.Gates, contents.OnlyCited = &n.captureGates, true
	return bundle.Write(w, contents)
}

func (n *node) takeTurn() (release func()) {
	select {
	case n.bundleTurn <- struct{}{}:
		return func() { <-n.bundleTurn }
	case <-time.After(turnLimit):
		return func() {}
	}
}

func (n *node) evidence() evidence.Store {
	return evidence.Store(filepath.Join(n.stateDir, evidence.Name))
}

func (n *node) evidenceRecorder() model.Source {
	return evidence.Recorder{
		Store: n.evidence(), Report: n.published.Load, Write: n.writeCapture,
		Manifests: func() string {
			var state strings.Builder
			for _, file := range n.views.inventory.last().Files {
				fmt.Fprintln(&state, file.Path, file.Size, file.Modified.UnixNano())
			}
			return state.String()
		},
	}
}

func (n *node) bundleContents(history, journalPeriod time.Duration) bundle.Contents {
	member, _ := n.views.etcdMember()
	contents := bundle.Contents{
		Build: n.Version, Report: n.pipeline.Report(), History: n.pipeline.History(history),
		Processes: n.views.processes.get(), Probes: n.views.latestProbes(), EtcdMembers: member.ExpectedMembers,
		Host: n.host, Inventory: n.views.inventory.get(), LogFiles: n.pipeline.Settings().LogFiles, Firewall: firewall.Listing, JournalPeriod: journalPeriod,
		WriteText: func(w io.Writer, r *model.Report) error { return render.Text(w, r, render.Options{Verbose: true}) },
		Journal: func(emit func(*model.Line)) error {
			ctx, cancel := context.WithTimeout(context.Background(), bundle.JournalLimit)
			defer cancel()
			recent := n.journal(n.pipeline.Settings())
			recent.LookBack = journalPeriod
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
	return contents
}
