package analyze

import (
	"bytes"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/cluster"
	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/analyze/processes"
	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/sections"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/manifest"
)

// largestStoredObject is a little over what etcd stores.
const largestStoredObject = 2 << 20

// prettyJournal shows journalctl -o json-pretty, whatever was written above it.
const prettyJournal = `"__REALTIME_TIMESTAMP" : "`

var (
	bundleStart = regexp.MustCompile(`^\s*\{\s*"bundle_version"\s*:`)
	reportStart = regexp.MustCompile(`^\s*\{\s*"version"\s*:\s*\d+,(?:\s*"verdict"|[^\[]*"findings")`)
	// spreadJSON is an object that starts with a line break, or an array of objects.
	spreadJSON = regexp.MustCompile(`^\s*(?:\x1e?\{[ \t\r]*\n|\[\s*\{|\x1e\{|data: \{)`)
)

// readText recognises a text by its start.
func (r *fileReader) readText(file *walk.File, place layout.Place, rawHead []byte) {
	head, text := plaintext.Peek(plaintext.Decode(file.Content), headSize)
	if len(bytes.TrimSpace(head)) == 0 && len(rawHead) < headSize {
		_, err := io.Copy(io.Discard, text)
		r.account(file, false, scan.Result{Err: err}, reasonEmpty)
		return
	}
	if r.section == nil && sections.Begin(head) {
		r.readSections(file, place, text)
		return
	}
	if !isPastedData(file, head) {
		r.readByKind(file, place, head, text)
		return
	}
	r.watch(file, text, scan.TimedLines|scan.BareLines|scan.Tables|scan.Processes, func(text io.Reader) {
		data, text := plaintext.Peek(plaintext.Unpaste(head, text), headSize)
		r.readByKind(file, place, data, text)
	})
}

// readByKind gives a text to the one reader that its start calls for, and watches
// for content of the other kinds.
func (r *fileReader) readByKind(file *walk.File, place layout.Place, head []byte, text io.Reader) {
	const besideObjects = scan.LogLines | scan.Tables | scan.Processes
	isObject := cluster.IsObject(head)
	if isObject && len(head) == headSize && !cluster.IsServed(head) {
		// What shows where an object comes from may follow long annotations.
		head, text = plaintext.Peek(text, largestStoredObject)
	}
	switch {
	case !isObject && plaintext.IsBinary(head) && !isGarbledLog(head):
		r.skipBinary(file)
	case bundleStart.Match(head):
		r.watch(file, text, scan.LogLines, func(text io.Reader) { r.readBundle(file, text) })
	case reportStart.Match(head):
		r.skip(file, reasonReport)
		r.watch(file, text, scan.Reports|scan.LogLines, nil)
	case scan.IsExport(head):
		r.readFields(file, place, text, r.scanner.Export)
	case scan.IsVerbose(head):
		r.readFields(file, place, text, r.scanner.Verbose)
	case isObject && isAuditLog(head):
		r.skip(file, reasonAudit)
	case strings.HasPrefix(place.Label, "nodenames.kubernetes.talos.dev"):
		r.readTalosNodeName(file, place, head)
	case isObject && cluster.IsServed(head):
		r.watch(file, text, besideObjects, func(text io.Reader) { r.readObjects(file, place, text, cluster.Read) })
	case cluster.IsEtcdctl(head):
		r.readEtcdctl(file, place, text)
	case cluster.IsDescribedNode(head) && scan.Sniff(head).Timed == 0:
		r.watch(file, text, scan.LogLines|scan.Objects|scan.Processes|scan.OtherTables, func(text io.Reader) {
			r.readObjects(file, place, text, cluster.ReadDescribed)
		})
	case isObject:
		r.readLooseManifest(file, place, head, text)
	case spreadJSON.Match(opening(head)) || bytes.Contains(head, []byte(prettyJournal)):
		r.readSpreadJSON(file, place, text)
	default:
		if wrapping := scan.WrappingOf(head); wrapping.Width > 0 {
			head, text = plaintext.Peek(scan.Unwrap(text, wrapping), headSize)
		}
		r.readLines(file, place, head, text)
	}
}

// readSpreadJSON reads JSON as a log with an object for each entry. That leaves out
// all that stands between the objects.
func (r *fileReader) readSpreadJSON(file *walk.File, place layout.Place, text io.Reader) {
	r.watch(file, text, scan.TimedLines|scan.BareLines|scan.Tables|scan.Processes, func(text io.Reader) {
		joined, text := plaintext.Peek(plaintext.ObjectPerLine(text), headSize)
		r.readLines(file, place, joined, text)
	})
}

// linesPerTime allows for a log that begins with much else, but a rare time in a
// page of text makes no log.
const linesPerTime = 20

// isGarbledLog recognises a log with a stretch of junk, as a bad disk leaves it.
func isGarbledLog(head []byte) bool {
	const enough = 3
	profile := scan.Sniff(head)
	return profile.Timed >= enough && profile.Timed*linesPerTime >= profile.Lines
}

func (r *fileReader) readLines(file *walk.File, place layout.Place, head []byte, text io.Reader) {
	profile := scan.Sniff(head)
	isLog := profile.Timed > 0 && (profile.Timed*linesPerTime >= profile.Lines || file.Depth == 0 || place.IsLog)
	switch {
	case isLog:
	case processes.IsListing(head):
		r.watch(file, text, scan.LogLines|scan.Objects|scan.Tables, func(text io.Reader) { r.readListing(file, place, text) })
		return
	case isBrokenManifest(file, head) && !place.IsLog || isInManifests(file):
		r.readLooseManifest(file, place, head, text)
		return
	case file.Depth > 0 && !place.IsLog && (place.Writer == "" || place.Parked):
		// Without times, only its name tells a log from a page that quotes errors.
		r.passOver(file, head, text)
		return
	}
	result := r.scanner.Text(r.log(file, place), profile, text)
	if r.deliver(file, result); len(result.Tracks) == 0 && len(result.Leftovers) == 0 && result.Err == nil {
		r.doubtLogWithoutLines(file, place, head)
	}
}

// isPastedData recognises JSON or YAML within prompts, a ticket or colour codes.
// The readers of logs know those, but the readers of objects do not.
func isPastedData(file *walk.File, head []byte) bool {
	startsPasted := plaintext.IsPasted(head)
	if !startsPasted && (!plaintext.HasMarkup(head) || cluster.IsObject(head)) {
		return false
	}
	inside, _ := io.ReadAll(plaintext.Unpaste(head, bytes.NewReader(head)))
	isData := spreadJSON.Match(inside) || cluster.IsObject(inside) && (cluster.IsServed(inside) || !isNamedLikeManifest(file))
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
