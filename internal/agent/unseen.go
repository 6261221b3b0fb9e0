package agent

import (
	"path"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/rules/signature"
	"github.com/nodediag/nodediag/probes/custom"
	"github.com/nodediag/nodediag/probes/plugin"
)

// The sources that read logs.
const journalSource, podLogSource, logFileSource = "journal", "podlog", "logfile"

// coverage is what the agent sees at one moment.
type coverage struct {
	sources []model.SourceStatus
	// openFiles are the plain log files that are being read.
	openFiles []string
}

func (c coverage) is(name string, state model.SourceState) bool {
	return slices.ContainsFunc(c.sources, func(s model.SourceStatus) bool { return s.Name == name && s.State == state })
}

// unseen names the sources and files that should show one of the user's problems, and do not work.
func (c coverage) unseen(settings *rules.Settings, problem model.ProblemName) (names []string) {
	var needed []string
	for _, check := range settings.Checks {
		if check.Problem == problem && check.IsPlugin() {
			needed = append(needed, plugin.SourceName(check))
		} else if check.Problem == problem {
			needed = append(needed, custom.Name)
		}
	}
	for i := range settings.Packs {
		for j := range settings.Packs[i].Signatures {
			switch s := &settings.Packs[i].Signatures[j]; {
			case s.Problem != problem:
			case !s.ReadsFile():
				needed = append(needed, c.logsOf(s)...)
			case slices.Contains(c.openFiles, path.Clean(s.Log)):
				needed = append(needed, logFileSource)
			default:
				names = append(names, s.Log)
			}
		}
	}
	return append(names, slices.DeleteFunc(needed, func(name string) bool { return c.is(name, model.SourceOK) })...)
}

// logsOf names the sources that may carry a signature's lines.
func (c coverage) logsOf(s *signature.Signature) []string {
	onlyReads := func(writers ...model.Component) bool {
		return len(s.Writers) > 0 && !slices.ContainsFunc(s.Writers, func(w model.Component) bool { return !slices.Contains(writers, w) })
	}
	// A program that usually runs in a pod may be a service instead.
	logs := []string{journalSource}
	if s.Log != "" || onlyReads(model.Kernel, model.Systemd) {
		return logs
	}
	if !onlyReads(model.Kernel, model.Systemd, model.Network, model.Runtime, model.Kubelet, model.AllInOne) {
		logs = append(logs, podLogSource)
	}
	// Most nodes have no plain log, and lack nothing.
	if c.is(logFileSource, model.SourceFailing) {
		logs = append(logs, logFileSource)
	}
	return logs
}
