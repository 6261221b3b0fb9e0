package debug

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/report"
	"github.com/nodediag/nodediag/internal/safetext"
)

// view is the agent's data as one listener may show it. Every format is made
// from these methods, so none can show more than another.
type view struct {
	*Server
	full bool
}

// onSocket says how to get path in full.
func (v *view) onSocket(path string) string {
	if v.config.Socket == "" {
		return "run the agent with --debug.socket or --debug.tcp-full"
	}
	return "sudo curl --unix-socket " + safetext.ShellQuote(v.config.Socket) + " " + safetext.ShellQuote("http://localhost"+path)
}

func (v *view) withheld(what, path string) string {
	return "(" + what + " withheld here: " + v.onSocket(path) + ")"
}

func (v *view) report() report.Report { return v.screen(v.config.Report(), "/debug/findings") }

func (v *view) history(since time.Duration) report.Report {
	return v.screen(v.config.History(since), "/debug/timeline?format=json")
}

// screen withholds sensitive evidence. A report is already redacted.
func (v *view) screen(r report.Report, path string) report.Report {
	r.Findings, r.Sources = copyOf(r.Findings), copyOf(r.Sources)
	if v.full {
		return r
	}
	for i := range r.Findings {
		r.Findings[i].Evidence = v.screenEvidence(r.Findings[i].Evidence, path)
	}
	r.Events = slices.Clone(r.Events)
	for i, event := range r.Events {
		if event.Evidence != nil {
			r.Events[i].Evidence = &v.screenEvidence([]report.Evidence{*event.Evidence}, path)[0]
		}
	}
	return r
}

// screenEvidence puts one note in the place of all that is sensitive.
func (v *view) screenEvidence(evidence []report.Evidence, path string) []report.Evidence {
	isSensitive := func(e report.Evidence) bool { return e.Kind != "" }
	first := slices.IndexFunc(evidence, isSensitive)
	shown := slices.DeleteFunc(copyOf(evidence), isSensitive)
	if first < 0 {
		return shown
	}
	note := evidence[first]
	what := string(note.Kind)
	if others := len(evidence) - len(shown) - 1; others > 0 {
		what += fmt.Sprintf(" and %d more", others)
	}
	note.Text = v.withheld(what, path)
	return slices.Insert(shown, first, note)
}

func (v *view) inventory() report.Inventory {
	inventory := v.config.Inventory()
	inventory.Files = copyOf(inventory.Files)
	for i := range inventory.Files {
		file := &inventory.Files[i]
		file.Detail = redact.Text(file.Detail)
		if v.full {
			file.Edit = redact.Text(file.Edit)
		} else if file.Edit != "" {
			file.Edit = v.withheld("diff", "/debug/manifests")
		}
	}
	return inventory
}

func (v *view) exec() []report.ExecProcess {
	processes := copyOf(v.config.Exec())
	for i := range processes {
		process := &processes[i]
		process.Program = redact.Text(process.Program)
		if v.full {
			process.Command = redact.Text(process.Command)
		} else {
			process.Command = ""
		}
	}
	return processes
}

// copyOf never returns nil, so that an empty list is [] in JSON.
func copyOf[T any](list []T) []T { return append(make([]T, 0, len(list)), list...) }
