package bundle

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// maxEvidenceBytes bounds the evidence of the report and the history together. A bad
// week has some 100 KiB.
const maxEvidenceBytes = 4 << 20

// index is the first member.
type index struct {
	Version int          `json:"bundle_version"`
	Build   string       `json:"build"`
	Report  model.Report `json:"report"`
	History model.Report `json:"history"`
	// EtcdMembers is optional.
	EtcdMembers int `json:"etcd_members,omitempty"`
}

func (a *archive) addReport(contents *Contents) {
	first := index{Version, contents.Build, contents.Report, contents.History, contents.EtcdMembers}
	// What is still active is in the report.
	first.History.Findings = slices.DeleteFunc(slices.Clone(first.History.Findings), func(f model.Finding) bool { return f.Active() })
	a.limitEvidence(&first)
	first.Report, first.History = cleaned(&a.filter, first.Report), cleaned(&a.filter, first.History)
	a.addStreamed(indexName, first.encode)
	if contents.WriteText != nil {
		a.addStreamed("report.txt", func(w io.Writer) error { return contents.WriteText(w, &first.Report) })
	}
}

// limitEvidence keeps every finding and event. The room for evidence goes to the
// active findings, then to the newest events, then to the findings that ended.
func (a *archive) limitEvidence(first *index) {
	room, findings, events := maxEvidenceBytes, 0, 0
	fits := func(evidence ...model.Evidence) bool {
		size := 0
		for _, e := range evidence {
			size += len(e.Source) + len(e.Text)
		}
		if size > room {
			return false
		}
		room -= size
		return true
	}
	limit := func(r *model.Report) {
		r.Findings = slices.Clone(r.Findings)
		for i := range r.Findings {
			if !fits(r.Findings[i].Evidence...) {
				r.Findings[i].Evidence, findings = []model.Evidence{}, findings+1
			}
		}
	}
	limit(&first.Report)
	first.History.Events = slices.Clone(first.History.Events)
	for i, event := range slices.Backward(first.History.Events) {
		if event.Evidence != nil && !fits(*event.Evidence) {
			first.History.Events[i].Evidence, events = nil, events+1
		}
	}
	limit(&first.History)
	if findings+events > 0 {
		a.omit(indexName, fmt.Sprintf("the evidence of %s and %s is over the limit of %d MiB",
			model.Count(findings, "finding"), model.Count(events, "event"), maxEvidenceBytes>>20))
	}
}

// encode writes a finding at a time, since encoding/json would hold the whole text
// in memory twice over.
func (first *index) encode(w io.Writer) error {
	out := &jsonWriter{w: w}
	out.text("{\n  \"bundle_version\": ")
	out.value(first.Version, 0)
	out.text(",\n  \"build\": ")
	out.value(first.Build, 0)
	out.text(",\n  \"report\": ")
	out.report(first.Report)
	out.text(",\n  \"history\": ")
	out.report(first.History)
	if first.EtcdMembers > 0 {
		out.text(",\n  \"etcd_members\": ")
		out.value(first.EtcdMembers, 0)
	}
	out.text("\n}\n")
	return out.err
}

// jsonWriter writes no more after its first error.
type jsonWriter struct {
	w   io.Writer
	err error
}

func (j *jsonWriter) text(text string) {
	if j.err == nil {
		_, j.err = io.WriteString(j.w, text)
	}
}

func (j *jsonWriter) encode(value any, depth int) string {
	encoded, err := json.MarshalIndent(value, indent(depth), indent(1))
	if j.err == nil {
		j.err = err
	}
	return string(encoded)
}

func (j *jsonWriter) value(value any, depth int) { j.text(j.encode(value, depth)) }

func indent(depth int) string { return strings.Repeat("  ", depth) }

func (j *jsonWriter) report(r model.Report) {
	// The outer fields hide the two lists, and are themselves left out.
	rest := struct {
		model.Report
		Findings struct{} `json:"findings,omitzero"`
		Events   struct{} `json:"events,omitzero"`
	}{Report: r}
	j.text(strings.TrimSuffix(j.encode(rest, 1), "\n  }") + ",\n    \"findings\": ")
	writeList(j, r.Findings, 2)
	if len(r.Events) > 0 {
		j.text(",\n    \"events\": ")
		writeList(j, r.Events, 2)
	}
	j.text("\n  }")
}

func writeList[T any](j *jsonWriter, list []T, depth int) {
	if len(list) == 0 {
		j.text("[]")
		return
	}
	before := "["
	for i := range list {
		j.text(before + "\n" + indent(depth+1))
		j.value(&list[i], depth+1)
		before = ","
	}
	j.text("\n" + indent(depth) + "]")
}

func addList[T any](a *archive, name string, list []T) {
	list = cleaned(&a.filter, list)
	a.addStreamed(name, func(w io.Writer) error {
		out := &jsonWriter{w: w}
		writeList(out, list, 0)
		out.text("\n")
		return out.err
	})
}

// addInventory leaves out the edits for which there is no room.
func (a *archive) addInventory(inventory model.Inventory) {
	inventory.Files = slices.Clone(inventory.Files)
	room := maxManifestBytes
	for i, file := range inventory.Files {
		if room -= len(file.Edit); room < 0 && file.Edit != "" {
			inventory.Files[i].Edit = ""
			a.omit(file.Path, fmt.Sprintf("its last edit: the edits are over the limit of %d MiB", maxManifestBytes>>20))
		}
	}
	inventory = cleaned(&a.filter, inventory)
	a.addStreamed("inventory.json", func(w io.Writer) error {
		out := &jsonWriter{w: w}
		out.text("{\n  \"directory\": ")
		out.value(inventory.Directory, 0)
		out.text(",\n  \"files\": ")
		writeList(out, inventory.Files, 1)
		out.text("\n}\n")
		return out.err
	})
}
