package analyze

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"regexp"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
)

// What to do about a leftover.
const (
	adviceNameIt   = "the file is not known for a log; name it on the command line to have it read"
	adviceSeparate = "that was not judged; give each log, list of processes and kind of object (-o yaml) a file of its own"
)

// Skip implements walk.Visitor.
func (r *fileReader) Skip(entry walk.Unopened) {
	place := layout.Of(entry.Place)
	reason := entry.Reason
	if entry.Target != "" {
		reason = "a link to " + entry.Target + ", which was not followed"
	}
	// A pipe, a socket or a device holds nothing, unless it stands in for a file that does.
	isEmpty := entry.Special && !layout.IsLogFile(entry.Place) && !layout.IsAmongManifests(entry.Place)
	r.out.send(func(g *gathering) {
		g.doubts.note(entry.Place, entry.Depth, place)
		if g.skip(entry.Path, entry.Reason); !isEmpty {
			g.doubt(doubt{path: entry.Path, reason: reason, place: entry.Place, depth: entry.Depth, target: entry.Target})
		}
	})
}

// skip names a file that is not read. Alone, it says that nothing is lost by that.
func (r *fileReader) skip(file *walk.File, reason string) {
	if name := file.Path; r.section == nil {
		r.out.send(func(g *gathering) { g.skip(name, reason) })
	}
}

func doubtAbout(file *walk.File, reason string) doubt {
	return doubt{path: file.Path, reason: reason, place: file.Place, depth: file.Depth}
}

// doubt says that a file may have held a fault, unless its path shows that it could not.
func (r *fileReader) doubt(file *walk.File, reason string) {
	one := doubtAbout(file, reason)
	r.out.send(func(g *gathering) { g.doubt(one) })
}

// passOver skips a text that has no reader, but first searches it for signs of a fault.
func (r *fileReader) passOver(file *walk.File, head []byte, text io.Reader) {
	if r.skip(file, reasonUnknown); layout.IsUnrelated(file.Place) {
		return
	}
	unread := scan.Anything
	// YAML or JSON with no time in it is no export of a log. Where it quotes an
	// error, it is a monitor's rule.
	if isNamedLikeManifest(file) && !anyTime.Match(head) {
		unread &^= scan.DataLines
	}
	r.watch(file, text, unread, nil)
}

// anyTime is a time of day, or a count of seconds or less since 1970.
var anyTime = regexp.MustCompile(`\d\d:\d\d:\d\d|\b[12]\d{9}`)

// watch reports the content that read leaves of a text.
func (r *fileReader) watch(file *walk.File, text io.Reader, unread scan.Content, read func(io.Reader)) {
	leftovers, err := r.scanner.Watch(text, unread, read)
	if err != nil {
		r.doubt(file, describe(err))
	}
	r.reportLeftovers(file, leftovers, read == nil)
}

// reportLeftovers doubts a file for the first leftover that could add to the report.
func (r *fileReader) reportLeftovers(file *walk.File, leftovers []scan.Leftover, wholeFile bool) {
	for _, leftover := range leftovers {
		symptom, advice := leftover.Symptom, adviceSeparate
		if symptom.Problem != "" && (r.problems[symptom.Problem] || !r.options.wouldWarnOf(&symptom)) {
			continue
		}
		if symptom.Problem != "" && wholeFile {
			advice = adviceNameIt
		}
		if r.section != nil {
			leftover.Line += r.section.linesBefore
		}
		r.doubt(file, fmt.Sprintf("line %d %s, but %s", leftover.Line, leftover.What, advice))
		return
	}
}

func (o *Options) wouldWarnOf(symptom *model.Symptom) bool {
	problem, known := o.Catalog.Lookup(symptom.Problem)
	return known && max(problem.Severity, symptom.Severity) >= model.Warning && !engine.Ignores(o.Ignore, symptom)
}

// skipBinary skips a file that is no text. Only a log or an archive is a loss.
func (r *fileReader) skipBinary(file *walk.File) {
	if r.skip(file, reasonBinary); layout.IsLogFile(file.Place) || layout.IsArchiveFile(file.Place) {
		r.doubt(file, "named like a log or an archive, but in no format that is read")
	}
}

// doubtLogWithoutLines catches a log of the node that holds something else, such as
// the error of the command that was to fetch it, or a format that is not known.
func (r *fileReader) doubtLogWithoutLines(file *walk.File, place layout.Place, head []byte) {
	// dmesg -t has no times, and many a small container logs without them.
	if place.Container.Pod != "" || place.Writer == model.Kernel || place.Writer == model.Platform ||
		!layout.IsLogFile(file.Place) || bytes.HasSuffix(bytes.TrimSpace(head), []byte("-- No entries --")) {
		return
	}
	if place.Writer != "" || place.Label == "journal" || path.Ext(file.Place) == ".journal" {
		r.doubt(file, "named like a log of the node, but "+reasonUnknown)
	}
}
