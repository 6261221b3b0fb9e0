// Package bundle writes and reads the archive that a person attaches to a ticket:
// a node's findings and what they rest on, with the secrets taken out.
//
// It is a gzipped tar file. Its first member holds all that an analysis needs,
// and the others are for people.
package bundle

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"time"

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

	indexName = "bundle.json"
)

// Contents is what goes into a bundle. Any part may be left out.
type Contents struct {
	// Build is the version of nodediag.
	Build  string
	Report report.Report
	// History has the findings that ended, and the events.
	History   report.Report
	Processes []report.ExecProcess
	Probes    []report.ProbeResult

	// Root is where to read the manifests that Inventory lists, and pods' logs. If
	// it is empty, no file is read.
	Root      hostfs.Root
	Inventory report.Inventory
	// Journal passes the recent lines of the node's components, oldest first.
	Journal func(emit func(*observe.Line)) error
}

// index is the first member.
type index struct {
	Version int           `json:"bundle_version"`
	Build   string        `json:"build"`
	Report  report.Report `json:"report"`
	History report.Report `json:"history"`
}

// Write writes a bundle. What cannot be read from the node is named in the member
// omitted.txt, and is no error: bundles are wanted most from broken nodes.
func Write(w io.Writer, contents Contents) error {
	compressed := gzip.NewWriter(w)
	a := &archive{tar: tar.NewWriter(compressed), root: contents.Root, node: cmp.Or(contents.Report.Node, "localhost"), time: contents.Report.Time}
	// The manifests say which values are secret wherever else they turn up.
	manifests := a.readManifests(contents.Inventory)

	a.addReport(index{Version, contents.Build, contents.Report, contents.History})
	a.addJSON("inventory.json", contents.Inventory)
	a.addJSON("processes.json", append([]report.ExecProcess{}, contents.Processes...))
	a.addJSON("probes.json", append([]report.ProbeResult{}, contents.Probes...))
	for _, file := range manifests {
		a.add("manifests/"+file.name, a.secrets.remove(file.text))
	}
	a.addJournal(contents.Journal)
	a.addPodLogs("/var/log/pods")
	a.add("omitted.txt", a.secrets.remove(a.omitted.String()))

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
	omitted strings.Builder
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

func (a *archive) omit(what, why string) {
	a.omitted.WriteString(safetext.Line(what+": "+why) + "\n")
}
