package scan

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

// Profile is what the start of a text shows about all of it.
type Profile struct {
	// Lines counts the lines that were looked at, and Timed those with a time.
	Lines, Timed int

	// form is the most common one among the lines with a time.
	form logline.Form
	// hosts is set if lines name their host, and words if they start with a node.
	hosts, words bool
	fenced       bool
	// writer is set if the lines that show their writer all show the same.
	writer model.Component
}

// Sniff looks at the first lines of a text.
func Sniff(head []byte) Profile {
	const enough = 100
	var p Profile
	var forms [logline.Heading + 1]int
	var words int
	writers := map[model.Component]bool{}
	for text := range bytes.Lines(plaintext.Clean(bytes.Clone(head))) {
		if text = bytes.TrimRight(text, "\r\n"); len(text) == 0 {
			continue
		}
		p.Lines++
		p.fenced = p.fenced || plaintext.IsFence(text)
		line := logline.Parse(text)
		if line.Form == logline.Bare || line.Form >= logline.BootMarker {
			continue
		}
		forms[line.Form]++
		p.hosts = p.hosts || len(line.Host) > 0
		if len(line.Lead) > 0 && logline.ParseLead(line.Lead).Word != "" {
			words++
		}
		if writer := logline.WriterOf(line.Text); writer != "" && line.Form != logline.Syslog {
			writers[writer], p.writer = true, writer
		}
		if p.Timed++; p.Timed == enough {
			break
		}
	}
	if p.Timed > 0 {
		p.form = logline.Form(slices.Index(forms[:], slices.Max(forms[:])))
	}
	if p.words = words > 1 && words > p.Lines*3/4; len(writers) > 1 {
		p.writer = model.AllInOne
	}
	return p
}

// writerIn weighs what the lines show against what the path says.
func (p *Profile) writerIn(place layout.Place) model.Component {
	switch {
	case place.Container.Pod != "" || place.Writer == model.AllInOne:
		return place.Writer
	case p.writer == model.AllInOne:
		return ""
	}
	return cmp.Or(p.writer, place.Writer)
}

// continues tells the chunker to keep a CRI message's fragments together.
func (p *Profile) continues() func([]byte) bool {
	if p.form != logline.CRI {
		return nil
	}
	return func(line []byte) bool {
		entry, ok := crilog.Parse(line)
		return ok && entry.Partial
	}
}
