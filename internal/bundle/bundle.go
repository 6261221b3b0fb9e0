// Package bundle writes and reads the archive that a person attaches to a ticket:
// a node's findings and what they rest on, with the secrets taken out.
//
// It is a gzipped tar file. Its first member holds all that an analysis needs,
// and the others are for people. Only Missing, which comes last, cannot be known by then.
package bundle

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/allowlist"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	// Version is the version of the format.
	Version = 1
	// Directory holds every member.
	Directory = "nodediag-bundle/"
	// Index is the first member.
	Index = Directory + indexName
	// Missing names what should be in the bundle but could not be had, one part a
	// line. A bundle that is whole lacks this member.
	Missing = Directory + missingName

	indexName, missingName = "bundle.json", "missing.txt"
)

const (
	// JournalLimit is how long Contents.Journal may go on reading.
	JournalLimit = 30 * time.Second
	// readLimit is how long a single read is waited for.
	readLimit = 5 * time.Second
	// partLimit is how long all the reads of one part, such as the pods' logs, may take.
	partLimit = 45 * time.Second
)

// Gates keep a series of bundles from piling up reads on a disk that does not answer.
type Gates struct{ manifests, state, journal, podLogs, firewall blocking.Gate }

// Contents is what goes into a bundle. Any part may be left out.
type Contents struct {
	// Build is the version of nodediag.
	Build  string
	Report model.Report
	// WriteText renders the report for report.txt. It gets the report with its secrets removed.
	WriteText func(io.Writer, *model.Report) error
	// History has the findings that ended, and the events.
	History   model.Report
	Processes []model.ExecProcess
	Probes    []model.ProbeResult
	// EtcdMembers is the number of etcd's voting members, or 0 if that is unknown.
	EtcdMembers int

	// Host is where to read the manifests that Inventory lists, and pods' logs. If
	// it is nil, no file is read.
	Host      *host.View
	Inventory model.Inventory
	// NoInventory says why the manifests could not be listed, if so.
	NoInventory string
	// InventoryDoubt says why the list may lack some, if so.
	InventoryDoubt string
	// SavedManifests is the agent's own directory of their former versions. None of
	// them is included, but their secrets are taken out of what is.
	SavedManifests string
	// Journal passes the lines of the node's components from the last JournalPeriod,
	// oldest first.
	Journal       func(emit func(*model.Line)) error
	JournalPeriod time.Duration
	// OnlyCited leaves out the logs of pods that are not static, unless a finding cites them.
	OnlyCited bool
	// Firewall gives the rules that drop packets, one a line.
	Firewall func() (string, error)
	// Captures lists the files of saved evidence, those that are most worth having first.
	Captures func() ([]string, error)
	// LogFiles are the plain logs that the agent follows, as paths on the host.
	LogFiles []string
	// Gates is shared by the bundles of one process.
	Gates *Gates
}

// Write writes a bundle. What cannot be read from the node, or is over a limit, is
// named in the member omitted.txt, and is no error: bundles are wanted most from
// broken nodes.
func Write(w io.Writer, contents Contents) error {
	compressed := gzip.NewWriter(w)
	a := &archive{tar: tar.NewWriter(compressed), host: contents.Host, node: cmp.Or(contents.Report.Node, "localhost"), time: contents.Report.Time}
	a.gates = cmp.Or(contents.Gates, &Gates{})
	a.learned.hasGaps = contents.NoInventory != "" || contents.InventoryDoubt != ""
	if contents.NoInventory != "" {
		a.miss("manifests", contents.NoInventory)
	} else if contents.InventoryDoubt != "" {
		a.omit("manifests that the agent has not listed", contents.InventoryDoubt)
	}
	// Nothing is written until it is known which values are secret wherever they turn up.
	a.filter.Keep(a.node)
	manifests := a.readManifests(contents.Inventory)
	a.learnFromAgent(&contents)
	a.learnSaved(contents.SavedManifests)

	wanted := wantedPods(&contents)
	a.addReport(&contents)
	contents.Report, contents.History = model.Report{}, model.Report{} // They can be large.
	a.addInventory(contents.Inventory)
	addList(a, "processes.json", contents.Processes)
	addList(a, "probes.json", contents.Probes)
	for _, file := range manifests {
		a.add("manifests/"+file.name, a.filter.Manifest(file.text))
	}
	a.addFirewall(contents.Firewall)
	a.addJournal(contents.Journal, contents.JournalPeriod)
	a.addLogFiles(contents.LogFiles)
	a.addPodLogs(wanted)
	a.addCaptures(contents.Captures)
	a.add("omitted.txt", a.filter.Sentence(a.omitted.String()))
	if missing := a.missing.String(); missing != "" {
		a.add(missingName, a.filter.Sentence(missing))
	}

	if err := cmp.Or(a.failure, a.tar.Close(), compressed.Close()); err != nil {
		return fmt.Errorf("writing the bundle: %w", err)
	}
	return nil
}

// archive is a bundle being written. After the first failure it writes no more.
type archive struct {
	tar              *tar.Writer
	host             *host.View
	node             string
	time             time.Time
	filter           allowlist.Filter
	learned          learnedPods
	gates            *Gates
	omitted, missing omissions
	failure          error
}

func (a *archive) add(name, text string) {
	a.addSized(name, int64(len(text)), func(w io.Writer) error {
		_, err := io.Copy(w, io.LimitReader(strings.NewReader(text), int64(len(text)))) // The limit spares a copy of the text.
		return err
	})
}

// addStreamed adds a member without holding it in memory. It calls write twice,
// since an archive gives a member's size before its content.
func (a *archive) addStreamed(name string, write func(io.Writer) error) {
	var size byteCount
	a.failure = cmp.Or(a.failure, write(&size))
	a.addSized(name, int64(size), write)
}

func (a *archive) addSized(name string, size int64, write func(io.Writer) error) {
	if a.failure != nil {
		return
	}
	a.failure = a.tar.WriteHeader(&tar.Header{Name: Directory + safetext.Line(name), Mode: 0o600, Size: size, ModTime: a.time})
	if a.failure == nil {
		a.failure = write(a.tar)
	}
}

type byteCount int64

func (c *byteCount) Write(data []byte) (int, error) {
	*c += byteCount(len(data))
	return len(data), nil
}
