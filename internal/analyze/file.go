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
	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/model"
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
	options *Options
	out     *outbox
	// problems are those that the current file's reader has seen.
	problems map[model.ProblemName]bool
	// place is the current file's or section's. section is nil for a whole file.
	place   layout.Place
	section *section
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
	place, absolute, depth := layout.Of(file.Place), file.Place, file.Depth
	r.out.send(func(g *gathering) { g.doubts.note(absolute, depth, place) })
	if r.takeBundleMember(file) {
		return
	}
	r.problems, r.place = map[model.ProblemName]bool{}, place
	var head []byte
	head, file.Content = plaintext.Peek(file.Content, headSize)
	switch {
	case place.ManifestDirectory != "":
		r.readManifest(file, place, file.Content)
	case bytes.HasPrefix(head, []byte(journalfile.Signature)):
		r.readBinaryJournal(file, place)
	case scan.IsExport(head):
		r.readFields(file, place, file.Content, r.scanner.Export)
	default:
		r.readText(file, place, head)
	}
}

func (r *fileReader) log(file *walk.File, place layout.Place) scan.Log {
	return scan.Log{Path: file.Path, Place: place, Modified: file.Modified, Emit: r.addHit}
}

func (r *fileReader) addHit(hit timeline.Hit) {
	if symptom, ok := hit.Observation.(model.Symptom); ok {
		r.problems[symptom.Problem] = true
	}
	if r.section != nil && hit.Line > 0 {
		hit.Line += r.section.linesBefore
	}
	r.out.addHit(hit)
}

// readFields reads a journal with a line for each field. There, a line without a
// time may be part of any program's message.
func (r *fileReader) readFields(file *walk.File, place layout.Place, text io.Reader, read func(scan.Log, io.Reader) scan.Result) {
	r.watch(file, text, scan.TimedLines|scan.JSONLines|scan.Objects|scan.Tables|scan.Processes, func(text io.Reader) {
		r.deliver(file, read(r.log(file, place), text))
	})
}

func (r *fileReader) deliver(file *walk.File, result scan.Result) {
	r.account(file, len(result.Tracks) > 0, result, reasonUnknown)
	r.reportLeftovers(file, result.Leftovers, false)
}

// account counts a file as read, or else as skipped for its error or the reason.
func (r *fileReader) account(file *walk.File, understood bool, result scan.Result, reason string) {
	name := file.Path
	if result.Err != nil {
		reason = describe(result.Err)
		result.Warnings = append(result.Warnings, reason)
	}
	// An application's lines are not judged, so none of them can be missed.
	if len(result.Warnings) > 0 && r.place.Writer == model.Application {
		result.Warnings = nil
	}
	if !understood {
		r.skip(file, reason)
		for _, warning := range result.Warnings {
			r.doubt(file, warning)
		}
		return
	}
	isFirstPart := r.section == nil || !r.section.understood
	if r.section != nil {
		r.section.understood = true
	}
	r.out.send(func(g *gathering) {
		for _, warning := range result.Warnings {
			g.warn(name, warning)
		}
		if isFirstPart {
			g.input.Files++
		}
		g.input.Lines += result.Lines
		g.addTracks(result.Tracks, result.OfNode)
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
		r.addHit(timeline.Hit{Track: track, Observation: model.Snapshot{Scope: "processes/" + file.Path, Symptoms: symptoms}})
	}
	r.deliver(file, scan.Result{Lines: int64(lines), Tracks: []*timeline.Track{track}, OfNode: true, Err: err})
}
