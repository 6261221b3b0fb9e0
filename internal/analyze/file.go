package analyze

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/analyze/processes"
	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/signature"
)

// headSize is how much of a file decides what it is.
const headSize = 32 << 10

// The reasons to skip a file that could be opened.
const (
	reasonEmpty     = "empty"
	reasonBinary    = "binary, and not a journal or an archive"
	reasonUnknown   = "no log lines recognised"
	reasonOtherKind = "no node, pod, event, operator or pool in it"
	reasonParked    = "a manifest that the kubelet does not read here"
	reasonReport    = "a report, not what it was made from"
	reasonAudit     = "an audit log"
)

// fileReader recognises each file of one source, and reads it as what it is.
type fileReader struct {
	scanner *scan.Scanner
	matcher *signature.Matcher
	out     *outbox
}

// Skip implements walk.Visitor.
func (r *fileReader) Skip(path, reason string) {
	r.out.send(func(g *gathering) { g.skip(path, reason) })
}

// Damaged implements walk.Visitor.
func (r *fileReader) Damaged(path string, err error) {
	r.out.send(func(g *gathering) { g.warn(path, describe(err)) })
}

// AwaitMemory implements walk.Visitor. Only the source that is being gathered may
// hold a file: a later one could not deliver, and so would never let go of it.
func (r *fileReader) AwaitMemory() {
	select {
	case <-r.out.turn:
	case <-r.out.done:
	}
}

func describe(err error) string {
	if cut, ok := errors.AsType[*walk.BlockCutError](err); ok {
		return "truncated: " + cut.Error()
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "truncated: read as far as it goes"
	}
	return "read only in part: " + err.Error()
}

// File implements walk.Visitor.
func (r *fileReader) File(file *walk.File) {
	// The index sums up the other members of a bundle, which are for people.
	if name, isMember := bundleMember(file); isMember && name != bundle.Index {
		if name == bundle.Missing {
			r.readMissing(file)
		}
		return
	}
	place := layout.Of(file.Place)
	var head []byte
	head, file.Content = plaintext.Peek(file.Content, headSize)
	switch {
	case place.ManifestDirectory != "":
		r.readManifest(file, place, file.Content)
	case bytes.HasPrefix(head, []byte(journalfile.Signature)):
		r.readBinaryJournal(file, place)
	case scan.IsExport(head):
		r.deliver(file, r.scanner.Export(r.log(file, place), file.Content))
	default:
		r.readText(file, place, head)
	}
}

func (r *fileReader) log(file *walk.File, place layout.Place) scan.Log {
	return scan.Log{Path: file.Path, Place: place, Modified: file.Modified, Emit: r.out.addHit}
}

func (r *fileReader) deliver(file *walk.File, result scan.Result) {
	r.account(file, len(result.Tracks) > 0, result, reasonUnknown)
}

// account counts a file as read, or else as skipped for its error or the reason.
func (r *fileReader) account(file *walk.File, understood bool, result scan.Result, reason string) {
	name := file.Path
	r.out.send(func(g *gathering) {
		if result.Err != nil {
			g.warn(name, describe(result.Err))
			reason = describe(result.Err)
		}
		if !understood {
			g.skip(name, reason)
			return
		}
		g.input.Files++
		g.input.Lines += result.Lines
		g.addTracks(result.Tracks, result.OfNode)
		for _, warning := range result.Warnings {
			g.warn(name, warning)
		}
	})
}

func (r *fileReader) readBinaryJournal(file *walk.File, place layout.Place) {
	var result scan.Result
	err := file.WithRandomAccess(r, func(content *io.SectionReader) { result = r.scanner.Binary(r.log(file, place), content) })
	result.Err = cmp.Or(err, result.Err)
	r.account(file, len(result.Tracks) > 0, result, "a journal without entries")
}

func (r *fileReader) readListing(file *walk.File, place layout.Place, text io.Reader) {
	symptoms, lines, err := processes.Read(text)
	track := &timeline.Track{Path: file.Path, Place: place, Role: timeline.Listing}
	if len(symptoms) > 0 {
		r.out.addHit(timeline.Hit{Track: track, Observation: observe.Snapshot{Scope: "processes/" + file.Path, Symptoms: symptoms}})
	}
	r.deliver(file, scan.Result{Lines: int64(lines), Tracks: []*timeline.Track{track}, OfNode: true, Err: err})
}
