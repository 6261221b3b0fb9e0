package agent

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/collector/changes"
	"github.com/nodediag/nodediag/collector/execproc"
	"github.com/nodediag/nodediag/collector/journal"
	"github.com/nodediag/nodediag/collector/nodeobject"
	"github.com/nodediag/nodediag/collector/podlog"
	"github.com/nodediag/nodediag/collector/staticpod"
	"github.com/nodediag/nodediag/internal/agent/cluster"
	"github.com/nodediag/nodediag/internal/agent/evidence"
	"github.com/nodediag/nodediag/internal/agent/pipeline"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
)

// LoadSettings reads and checks the settings file, which may name the agent's sources.
func LoadSettings(paths rules.Paths) (*rules.Settings, error) {
	return rules.Load(paths, SourceNames())
}

// SourceNames lists the sources, as reports, metrics and the configuration name them.
func SourceNames() []string {
	var names []string
	for _, spec := range new(node).sources(&rules.Settings{}) {
		names = append(names, spec.Name)
	}
	return append(names, evidence.Name, pipeline.HistorySource)
}

func (n *node) journal(settings *rules.Settings) journal.Config {
	return journal.Config{
		Root: n.root(), Procfs: n.Procfs, Reader: journal.Reader(n.JournalReader), ExtraUnits: settings.Units,
		Syslog: podlog.NewSyslog(n.root(), settings.Units), IsNode: n.host.IsNode,
	}
}

// source is one entry of the agent's list.
type source struct {
	pipeline.Spec
	// areas are the areas of problems that cannot be called healthy while it cannot see.
	areas []string
}

// sourceAreas maps each source's name to its areas.
func sourceAreas() map[string][]string {
	areas := map[string][]string{}
	for _, s := range new(node).sources(&rules.Settings{}) {
		areas[s.Name] = s.areas
	}
	return areas
}

// sources lists the collectors, then the checks.
func (n *node) sources(settings *rules.Settings) []source {
	var all []source
	add := func(spec pipeline.Spec, areas ...string) { all = append(all, source{spec, areas}) }
	add(pipeline.Spec{Name: journalSource, Options: fmt.Sprint(settings.Units), New: func() model.Source {
		return journal.New(n.journal(settings))
	}}, "Exec and runtime", "Kubelet", "Kernel and resources")
	add(pipeline.Spec{Name: podLogSource, Options: fmt.Sprint(settings.PodLogs), New: func() model.Source {
		return podlog.New(podlog.Config{
			Host: n.host, Pods: slices.Concat(podlog.DefaultPods(), settings.PodLogs), Answers: n.views.answers,
		})
	}}, "Static pods", "OpenShift")
	add(pipeline.Spec{Name: logFileSource, Options: fmt.Sprint(settings.LogFiles, settings.SignatureFiles), New: perRun(func(run context.Context) model.Source {
		files := make([]podlog.File, len(settings.LogFiles))
		for i, file := range settings.LogFiles {
			files[i] = podlog.File{Path: file, Writer: model.WriterOf(strings.TrimSuffix(path.Base(file), ".log"))}
			if files[i].Writer == model.Application {
				files[i].Writer = model.Platform // the user has said that it matters
			}
		}
		for _, file := range settings.SignatureFiles {
			files = append(files, podlog.File{Path: file, Writer: model.Application})
		}
		return podlog.NewFiles(podlog.FilesConfig{Root: n.root(), Files: files, Publish: n.views.logFiles.publisher(run)})
	})}, "Kubelet")
	add(pipeline.Spec{Name: staticpod.Name, New: perRun(func(run context.Context) model.Source {
		return n.views.tapManifests(staticpod.New(staticpod.Config{
			Host: n.host, StateDir: n.stateDir, StateDisk: &n.manifestHistoryDisk,
			RunsWell: n.pipeline.RunsWell, Publish: n.views.inventory.publisher(run),
		}))
	})}, "Static pods")
	add(pipeline.Spec{Name: changes.Name, New: perRun(func(run context.Context) model.Source {
		return changes.New(changes.Config{
			Host: n.host, StateDir: n.stateDir, WorksSince: n.pipeline.WorksSince, Publish: n.views.changes.publisher(run),
		})
	})})
	add(pipeline.Spec{Name: "exec", New: perRun(func(run context.Context) model.Source {
		return execproc.New(execproc.Config{Procfs: n.Procfs, Root: n.root(), Pods: n.pods, Publish: n.views.processes.publisher(run)})
	})}, "Exec and runtime")
	add(pipeline.Spec{Name: "pods", Watches: model.APIServer, New: func() model.Source { return n.pods }})
	needsObject := settings.NeedsNodeObject()
	add(pipeline.Spec{Name: "node", Watches: model.APIServer, Options: fmt.Sprint(needsObject), New: func() model.Source {
		return &nodeobject.Source{Client: n.client, Unavailable: n.noClient, Node: n.Name, Needed: needsObject}
	}})
	add(pipeline.Spec{Name: cluster.SourceName, Harmless: true, New: func() model.Source { return n.directory.Source(n.stateDir) }})
	for _, check := range checks {
		all = append(all, n.checkSource(check))
	}
	return append(all, n.declaredSources(settings)...)
}
