package analyze

import (
	"bytes"
	"io"
	"path"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/cluster"
	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/lazyre"
	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/analyze/processes"
	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/manifest"
)

// prettyJournal shows journalctl -o json-pretty, whatever was written above it.
const prettyJournal = `"__REALTIME_TIMESTAMP" : "`

var (
	bundleStart = lazyre.New(`^\s*\{\s*"bundle_version"\s*:`)
	reportStart = lazyre.New(`^\s*\{\s*"version"\s*:\s*\d+,(?:\s*"verdict"|[^\[]*"findings")`)
	// spreadJSON is an object that starts with a line break, or an array of objects.
	spreadJSON = lazyre.New(`^\s*(?:\x1e?\{[ \t\r]*\n|\[\s*\{|\x1e\{|data: \{)`)
)

// readText recognises a text by its start.
func (r *fileReader) readText(file *walk.File, place layout.Place, rawHead []byte) {
	head, text := plaintext.Peek(plaintext.Decode(file.Content), headSize)
	if isPastedData(file, head) {
		head, text = plaintext.Peek(plaintext.Unpaste(head, text), headSize)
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
		r.Skip(file.Path, reasonReport)
	case scan.IsExport(head):
		r.deliver(file, r.scanner.Export(r.log(file, place), text))
	case scan.IsVerbose(head):
		r.deliver(file, r.scanner.Verbose(r.log(file, place), text))
	case isObject && isAuditLog(head):
		r.Skip(file.Path, reasonAudit)
	case isObject && cluster.IsServed(head):
		r.readObjects(file, place, text)
	case isObject:
		r.readLooseManifest(file, place, head, text)
	default:
		if spreadJSON().Match(opening(head)) || bytes.Contains(head, []byte(prettyJournal)) {
			head, text = plaintext.Peek(plaintext.ObjectPerLine(text), headSize)
		} else if width := scan.WrappedAt(head); width > 0 {
			head, text = plaintext.Peek(scan.Unwrap(text, width), headSize)
		}
		r.readLines(file, place, head, text)
	}
}

func (r *fileReader) readLines(file *walk.File, place layout.Place, head []byte, text io.Reader) {
	profile := scan.Sniff(head)
	// A log can begin with much else, but a rare time in a page of text makes no log.
	const linesPerTime = 20
	isLog := profile.Timed > 0 && (profile.Timed*linesPerTime >= profile.Lines || file.Depth == 0 || place.IsLog)
	switch {
	case isLog:
	case processes.IsListing(head):
		r.readListing(file, place, text)
		return
	case isBrokenManifest(file, head) && !place.IsLog || isInManifests(file):
		r.readLooseManifest(file, place, head, text)
		return
	case file.Depth > 0 && !place.IsLog && (place.Writer == "" || place.Parked):
		// Without times, only its name tells a log from a page that quotes errors.
		r.Skip(file.Path, reasonUnknown)
		return
	}
	r.deliver(file, r.scanner.Text(r.log(file, place), profile, text))
}

// isPastedData recognises JSON or YAML within prompts, a ticket or colour codes.
// The readers of logs know those, but the readers of objects do not.
func isPastedData(file *walk.File, head []byte) bool {
	startsPasted := plaintext.IsPasted(head)
	if !startsPasted && (!plaintext.HasMarkup(head) || cluster.IsObject(head)) {
		return false
	}
	inside, _ := io.ReadAll(plaintext.Unpaste(head, bytes.NewReader(head)))
	isData := spreadJSON().Match(inside) || cluster.IsObject(inside) && (cluster.IsServed(inside) || !isNamedLikeManifest(file))
	// A ticket that also has log lines is read for those.
	return isData && (startsPasted || scan.Sniff(head).Timed == 0)
}

// isBrokenManifest recognises a manifest that does not even start like an object.
// The output of kubectl get and kubectl describe was never meant for a kubelet.
func isBrokenManifest(file *walk.File, head []byte) bool {
	return manifest.ResemblesPod(head) && !cluster.IsServed(head) && (isNamedLikeManifest(file) || cluster.IsPod(head))
}

func isAuditLog(head []byte) bool {
	return bytes.Contains(opening(head), []byte(`"audit.k8s.io/`)) && bytes.Contains(head, []byte(`"auditID"`))
}

// opening is as much of a text as holds the first keys of an object.
func opening(head []byte) []byte { return head[:min(len(head), 256)] }

// isNamedLikeManifest marks a file that is judged as it is, since a kubelet would.
func isNamedLikeManifest(file *walk.File) bool {
	name := strings.ToLower(path.Base(file.Path))
	return strings.Contains(name, ".yaml") || strings.Contains(name, ".yml") || strings.Contains(name, ".json")
}

func isInManifests(file *walk.File) bool {
	return file.Depth > 0 && strings.HasSuffix(path.Dir(file.Place), "manifests")
}
