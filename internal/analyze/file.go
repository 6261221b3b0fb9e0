package analyze

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/cluster"
	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/lazyre"
	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/analyze/processes"
	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/manifest"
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
	case <-r.out.gathered:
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

// prettyJournal shows journalctl -o json-pretty, whatever was written above it.
const prettyJournal = `"__REALTIME_TIMESTAMP" : "`

var (
	bundleStart = lazyre.New(`^\s*\{\s*"bundle_version"\s*:`)
	reportStart = lazyre.New(`^\s*\{\s*"version"\s*:\s*\d+,[^\[]*"findings"`)
	// spreadJSON is an object that starts with a line break, or an array of objects.
	spreadJSON = lazyre.New(`^\s*(?:\x1e?\{[ \t\r]*\n|\[\s*\{|\x1e\{|data: \{)`)
)

// File implements walk.Visitor.
func (r *fileReader) File(file *walk.File) {
	if isForPeople(file) {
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

// isForPeople recognises the members of a bundle that its index sums up already.
func isForPeople(file *walk.File) bool {
	_, inside, ok := strings.Cut(file.Place, "/"+bundle.Directory)
	return ok && strings.Count(inside, "/") < file.Depth && bundle.Directory+inside != bundle.Index
}

func (r *fileReader) readText(file *walk.File, place layout.Place, rawHead []byte) {
	head, text := plaintext.Peek(plaintext.Decode(file.Content), headSize)
	if plaintext.IsPasted(head) {
		// The readers of logs know prompts and fences, but those of JSON and YAML do not.
		inside, _ := io.ReadAll(plaintext.Unpaste(bytes.NewReader(head)))
		if spreadJSON().Match(inside) || cluster.IsObject(inside) && (cluster.IsServed(inside) || !isNamedLikeManifest(file)) {
			head, text = plaintext.Peek(plaintext.Unpaste(text), headSize)
		}
	}
	isObject := cluster.IsObject(head)
	switch {
	case !isObject && plaintext.IsBinary(head):
		r.Skip(file.Path, reasonBinary)
	case len(bytes.TrimSpace(head)) == 0 && len(rawHead) < headSize:
		_, err := io.Copy(io.Discard, text)
		r.account(file, false, scan.Result{Err: err}, reasonEmpty)
	case bundleStart().Match(head):
		r.readBundle(file, text)
	case reportStart().Match(head):
		r.Skip(file.Path, "a report, not what it was made from")
	case scan.IsExport(head):
		r.deliver(file, r.scanner.Export(r.log(file, place), text))
	case scan.IsVerbose(head):
		r.deliver(file, r.scanner.Verbose(r.log(file, place), text))
	case isObject && bytes.Contains(head[:min(len(head), 256)], []byte(`"audit.k8s.io/`)) && bytes.Contains(head, []byte(`"auditID"`)):
		r.Skip(file.Path, reasonAudit)
	case isObject && cluster.IsServed(head):
		r.readObjects(file, place, text)
	case isObject:
		r.readLooseManifest(file, place, head, text)
	default:
		if spreadJSON().Match(head[:min(len(head), 256)]) || bytes.Contains(head, []byte(prettyJournal)) {
			head, text = plaintext.Peek(plaintext.ObjectPerLine(text), headSize)
		} else if width := scan.WrappedAt(head); width > 0 {
			head, text = plaintext.Peek(scan.Unwrap(text, width), headSize)
		}
		r.readLines(file, place, head, text)
	}
}

func (r *fileReader) readLines(file *walk.File, place layout.Place, head []byte, text io.Reader) {
	profile := scan.Sniff(head)
	// A log can begin with much else, but one time in a hundred lines makes no log.
	isLog := profile.Timed > 0 && (profile.Timed*20 >= profile.Lines || file.Depth == 0 || place.IsLog)
	switch {
	case isLog:
	case processes.IsListing(head):
		r.readListing(file, place, text)
		return
	case manifest.ResemblesPod(head) && !place.IsLog || isInManifests(file):
		r.readLooseManifest(file, place, head, text)
		return
	case file.Depth > 0 && !place.IsLog && (place.Writer == "" || place.Parked):
		// Without times, only its name tells a log from a page that quotes errors.
		r.Skip(file.Path, reasonUnknown)
		return
	}
	r.deliver(file, r.scanner.Text(r.log(file, place), profile, text))
}

// isNamedLikeManifest marks a file that is judged as it is, since a kubelet would.
func isNamedLikeManifest(file *walk.File) bool {
	name := strings.ToLower(path.Base(file.Path))
	return strings.Contains(name, ".yaml") || strings.Contains(name, ".yml") || strings.Contains(name, ".json")
}

func isInManifests(file *walk.File) bool {
	return file.Depth > 0 && strings.HasSuffix(path.Dir(file.Place), "manifests")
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

func (r *fileReader) readBundle(file *walk.File, text io.Reader) {
	decoded, err := bundle.Decode(text)
	if err == nil {
		r.out.send(func(g *gathering) { g.bundles = append(g.bundles, decoded) })
	}
	r.account(file, err == nil, scan.Result{OfNode: true, Err: err}, "")
}

func (r *fileReader) readListing(file *walk.File, place layout.Place, text io.Reader) {
	symptoms, lines, err := processes.Read(text)
	track := &timeline.Track{Path: file.Path, Place: place, Role: timeline.Listing}
	if len(symptoms) > 0 {
		r.out.addHit(timeline.Hit{Track: track, Observation: observe.Snapshot{Scope: "processes/" + file.Path, Symptoms: symptoms}})
	}
	r.deliver(file, scan.Result{Lines: int64(lines), Tracks: []*timeline.Track{track}, OfNode: true, Err: err})
}
