package agent

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/collector/execproc"
	"github.com/nodediag/nodediag/collector/journal"
	"github.com/nodediag/nodediag/collector/podlog"
	"github.com/nodediag/nodediag/collector/staticpod"
	"github.com/nodediag/nodediag/internal/agent/pipeline"
	"github.com/nodediag/nodediag/internal/host/kubeletconf"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/probes"
)

// LoadSettings reads and checks the settings file, which may name the agent's sources.
func LoadSettings(file string) (*rules.Settings, error) { return rules.Load(file, sourceNames()) }

// sourceNames lists the sources, as reports, metrics and the configuration name them.
func sourceNames() []string {
	var names []string
	for _, spec := range new(node).sources(&rules.Settings{}) {
		names = append(names, spec.Name)
	}
	return append(names, pipeline.HistorySource)
}

func (n *node) journal(settings *rules.Settings) journal.Config {
	return journal.Config{
		Root: n.root(), Procfs: n.Procfs, Reader: journal.Reader(n.JournalReader), ExtraUnits: settings.Units,
		Syslog: podlog.NewSyslog(n.root(), settings.Units), IsNode: n.isNode,
	}
}

// isNode reports whether the root is a Kubernetes node's, and not just some directory.
func (n *node) isNode() bool {
	pods, _ := n.root().ReadDir(kubeletconf.DefaultPodLogsDir) // its own source says why not
	return len(pods) > 0 || slices.ContainsFunc(kubeletconf.Signs(), func(sign string) bool {
		_, err := n.root().Stat(sign)
		return err == nil
	}) || len(n.views.staticPods()) > 0
}

func (n *node) sources(settings *rules.Settings) []pipeline.Spec {
	probe := func(name string, watches model.Component, construct func(probes.Config) model.Source) pipeline.Spec {
		return pipeline.Spec{Name: name, Watches: watches, New: func() model.Source {
			return construct(probes.Config{
				Root: n.root(), Procfs: n.Procfs, RuntimeEndpoint: n.RuntimeEndpoint,
				APIServerAddress: n.APIServerAddress, APIServerExplicit: n.APIServerExplicit,
				StaticPods: n.views.staticPods, Record: n.views.recordProbe, PublishEtcd: n.views.etcd.Store,
			})
		}}
	}
	return []pipeline.Spec{
		{Name: "journal", Options: fmt.Sprint(settings.Units), New: func() model.Source { return journal.New(n.journal(settings)) }},
		{Name: "podlog", Options: fmt.Sprint(settings.PodLogs), New: func() model.Source {
			return podlog.New(podlog.Config{
				Root: n.root(), Procfs: n.Procfs, Pods: slices.Concat(podlog.DefaultPods(), settings.PodLogs),
				StaticPods: n.views.staticPods, Answers: n.views.answers,
			})
		}},
		{Name: "logfile", Options: fmt.Sprint(settings.LogFiles), New: func() model.Source {
			files := make([]podlog.File, len(settings.LogFiles))
			for i, file := range settings.LogFiles {
				files[i] = podlog.File{Path: file, Writer: model.WriterOf(strings.TrimSuffix(path.Base(file), ".log"))}
				if files[i].Writer == model.Application {
					files[i].Writer = model.Platform // the user has said that it matters
				}
			}
			return podlog.NewFiles(podlog.FilesConfig{Root: n.root(), Files: files})
		}},
		{Name: staticpod.Name, New: func() model.Source {
			return forgetting(n.views.inventory.forget, n.views.tapManifests(withPodLogsDir(n.root(), func(podLogs string) model.Source {
				return staticpod.New(staticpod.Config{
					Root: n.root(), Directory: n.ManifestsDir, PodLogs: podLogs, StateDir: n.stateDir,
					RunsWell: n.pipeline.RunsWell, Publish: n.views.inventory.set,
				})
			})))
		}},
		{Name: "exec", New: func() model.Source {
			return forgetting(n.views.processes.forget, execproc.New(execproc.Config{
				Procfs: n.Procfs, Root: n.root(), Pods: n.pods, Publish: n.views.processes.set,
			}))
		}},
		{Name: "pods", Watches: model.APIServer, New: func() model.Source { return n.pods }},
		probe("loopback", "", probes.NewLoopback),
		probe("apiserver", model.APIServer, probes.NewAPIServer),
		probe("etcd", model.Etcd, func(c probes.Config) model.Source {
			return forgetting(func() { c.PublishEtcd(nil) }, probes.NewEtcd(c))
		}),
		probe("runtime", model.Runtime, probes.NewRuntime),
		probe("kubelet", model.Kubelet, probes.NewKubelet),
		probe("certificates", model.APIServer, probes.NewCertificates),
	}
}
