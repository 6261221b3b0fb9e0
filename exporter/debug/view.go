package debug

import (
	"net"
	"net/http"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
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

// runbookHint is a command that prints a runbook once the problem's name is
// added. It needs no nodediag binary, which a DaemonSet's node lacks.
func (v *view) runbookHint(r *http.Request) string {
	const path = "/debug/problems/"
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		return "curl " + safetext.ShellQuote("http://"+local.String()+path)
	}
	return v.onSocket(path)
}

func (v *view) withheld(what, path string) string {
	return "(" + what + " withheld here: " + v.onSocket(path) + ")"
}

func (v *view) report() model.Report { return v.screen(v.config.Report(), "/debug/findings") }

func (v *view) history(p period) model.Report {
	return v.screen(p.cut(v.config.History(time.Since(p.since).Round(time.Second))), "/debug/timeline?format=json")
}

// screen withholds the text from the node. A report is already redacted.
func (v *view) screen(r model.Report, path string) model.Report {
	r.Findings, r.Sources = copyOf(r.Findings), copyOf(r.Sources)
	if v.full {
		return r
	}
	r = r.Public()
	note := v.withheld("text", path)
	for i := range r.Findings {
		// One note stands for all of the evidence.
		if f := &r.Findings[i]; len(f.Evidence) > 0 {
			f.Evidence = f.Evidence[:1]
			f.Evidence[0].Text = note
		}
	}
	for _, event := range r.Events {
		if event.Evidence != nil {
			event.Evidence.Text = note
		}
	}
	return r
}

// sentence shows one of our sentences, with what it quotes if the reader is root.
func (v *view) sentence(text string) string {
	if v.full {
		return redact.Text(safetext.Full(text))
	}
	return redact.Text(safetext.Public(text))
}

func (v *view) probeResults(results []model.ProbeResult) []model.ProbeResult {
	results = copyOf(results)
	for i := range results {
		results[i].Detail = safetext.Truncate(v.sentence(results[i].Detail), maxDetailBytes)
	}
	return results
}

func (v *view) inventory() model.Inventory {
	inventory := v.config.Inventory()
	inventory.Files = copyOf(inventory.Files)
	for i := range inventory.Files {
		file := &inventory.Files[i]
		file.Detail = v.sentence(file.Detail)
		if v.full {
			file.Edit = redact.Text(file.Edit)
		} else if file.Edit != "" {
			file.Edit = v.withheld("diff", "/debug/manifests")
		}
	}
	return inventory
}

func (v *view) exec() []model.ExecProcess {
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
