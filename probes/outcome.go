package probes

import (
	"strings"
	"unicode"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const maxText = 400

// outcome is what one attempt saw.
type outcome struct {
	// absent says that there is nothing to probe here, and detail why.
	absent bool
	detail string
	// blind says why something could not be looked at. That part has no snapshot.
	blind error
	// snapshots have no times yet, and a Scope only if the probe has several.
	snapshots []model.Snapshot
	results   []model.ProbeResult
	member    *model.EtcdMember
}

func saw(snapshot model.Snapshot, detail string, results ...model.ProbeResult) outcome {
	return outcome{snapshots: []model.Snapshot{snapshot}, detail: detail, results: results}
}

// troubled reports whether the attempt blames anything or had a request fail.
func (o *outcome) troubled() bool {
	for _, snapshot := range o.snapshots {
		if len(snapshot.Symptoms) > 0 {
			return true
		}
	}
	return o.failed()
}

func (o *outcome) failed() bool {
	for _, result := range o.results {
		if !result.OK {
			return true
		}
	}
	return false
}

// evidence makes one piece of each text that is not empty.
func evidence(texts ...string) []model.Evidence {
	var all []model.Evidence
	for _, text := range texts {
		if text != "" {
			all = append(all, model.Evidence{Text: brief(text)})
		}
	}
	return all
}

// sentence is brief for our own sentences, and keeps the marks of what they quote.
func sentence(text string) string {
	return safetext.Truncate(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "\n", "; ")), maxText)
}

// brief makes text from a server or a file fit in one inert line.
func brief(text string) string {
	return safetext.Line(safetext.Truncate(text, maxText))
}
