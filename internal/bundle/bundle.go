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
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/blocking"
	"github.com/nodediag/nodediag/internal/hostfs"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/report"
	"github.com/nodediag/nodediag/internal/safetext"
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
)

// Gates keep a series of bundles from piling up reads on a disk that does not answer.
type Gates struct{ manifests, journal, podLogs blocking.Gate }

// Contents is what goes into a bundle. Any part may be left out.
type Contents struct {
	// Build is the version of nodediag.
	Build  string
	Report report.Report
	// History has the findings that ended, and the events.
	History   report.Report
	Processes []report.ExecProcess
	Probes    []report.ProbeResult
	// EtcdMembers is the number of etcd's voting members, or 0 if that is unknown.
	EtcdMembers int

	// Root is where to read the manifests that Inventory lists, and pods' logs. If
	// it is empty, no file is read.
	Root      hostfs.Root
	Inventory report.Inventory
	// NoInventory says why the manifests could not be listed, if so.
	NoInventory string
	// Journal passes the recent lines of the node's components, oldest first.
	Journal func(emit func(*observe.Line)) error
	// Gates is shared by the bundles of one process.
	Gates *Gates
}

// index is the first member.
type index struct {
	Version int           `json:"bundle_version"`
	Build   string        `json:"build"`
	Report  report.Report `json:"report"`
	History report.Report `json:"history"`
	// EtcdMembers is optional.
	EtcdMembers int `json:"etcd_members,omitempty"`
}

// Write writes a bundle. What cannot be read from the node is named in the member
// omitted.txt, and is no error: bundles are wanted most from broken nodes.
func Write(w io.Writer, contents Contents) error {
	compressed := gzip.NewWriter(w)
	a := &archive{tar: tar.NewWriter(compressed), root: contents.Root, node: cmp.Or(contents.Report.Node, "localhost"), time: contents.Report.Time}
	a.gates = cmp.Or(contents.Gates, &Gates{})
	if contents.NoInventory != "" {
		a.miss("manifests", contents.NoInventory)
	}
	// The manifests say which values are secret wherever else they turn up.
	manifests := a.readManifests(contents.Inventory)

	a.addReport(index{Version, contents.Build, contents.Report, contents.History, contents.EtcdMembers})
	a.addJSON("inventory.json", contents.Inventory)
	a.addJSON("processes.json", append([]report.ExecProcess{}, contents.Processes...))
	a.addJSON("probes.json", append([]report.ProbeResult{}, contents.Probes...))
	for _, file := range manifests {
		a.add("manifests/"+file.name, a.secrets.remove(file.text))
	}
	a.addJournal(contents.Journal)
	a.addPodLogs("/var/log/pods")
	a.add("omitted.txt", a.secrets.remove(a.omitted.String()))
	if a.missing.Len() > 0 {
		a.add(missingName, a.secrets.remove(a.missing.String()))
	}

	if err := cmp.Or(a.failure, a.tar.Close(), compressed.Close()); err != nil {
		return fmt.Errorf("writing the bundle: %w", err)
	}
	return nil
}

// archive is a bundle being written. After the first failure it writes no more.
type archive struct {
	tar     *tar.Writer
	root    hostfs.Root
	node    string
	time    time.Time
	secrets secrets
	gates   *Gates
	omitted strings.Builder
	missing strings.Builder
	failure error
}

func (a *archive) add(name, text string) {
	if a.failure != nil {
		return
	}
	a.failure = a.tar.WriteHeader(&tar.Header{
		Name: Directory + safetext.Line(name), Mode: 0o600, Size: int64(len(text)), ModTime: a.time,
	})
	if a.failure == nil {
		_, a.failure = io.WriteString(a.tar, text)
	}
}

func (a *archive) addJSON(name string, value any) (written string) {
	written, err := a.secrets.removeFromJSON(value)
	a.failure = cmp.Or(a.failure, err)
	a.add(name, written)
	return written
}

func (a *archive) addReport(first index) {
	// Rendering what was written keeps the text as free of secrets as the JSON.
	cleaned, err := decodeIndex(strings.NewReader(a.addJSON(indexName, first)))
	var text strings.Builder
	if err == nil {
		err = render.Text(&text, &cleaned.Report, render.Options{Verbose: true})
	}
	a.failure = cmp.Or(a.failure, err)
	a.add("report.txt", text.String())
}

// omitUnread names what a read has failed to get.
func (a *archive) omitUnread(what string, err error) {
	if errors.Is(err, blocking.ErrNoAnswer) {
		a.miss(what, err.Error())
	} else {
		a.omit(what, err.Error())
	}
}

// miss is omit for what an analysis must warn of.
func (a *archive) miss(what, why string) {
	a.omit(what, why)
	a.missing.WriteString(safetext.Line(what+": "+why) + "\n")
}

func (a *archive) omit(what, why string) {
	a.omitted.WriteString(safetext.Line(what+": "+why) + "\n")
}
