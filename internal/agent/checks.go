package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/nodediag/nodediag/collector/journal"
	"github.com/nodediag/nodediag/internal/agent/pipeline"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/apiserver"
	"github.com/nodediag/nodediag/probes/certificates"
	"github.com/nodediag/nodediag/probes/clock"
	"github.com/nodediag/nodediag/probes/custom"
	"github.com/nodediag/nodediag/probes/etcd"
	"github.com/nodediag/nodediag/probes/filesystems"
	"github.com/nodediag/nodediag/probes/kubelet"
	"github.com/nodediag/nodediag/probes/limits"
	"github.com/nodediag/nodediag/probes/loopback"
	"github.com/nodediag/nodediag/probes/network"
	"github.com/nodediag/nodediag/probes/pressure"
	"github.com/nodediag/nodediag/probes/reboot"
	"github.com/nodediag/nodediag/probes/runtime"
	"github.com/nodediag/nodediag/probes/setup"
)

// checks lists every check, in the order in which reports show them.
var checks = []probes.Spec{
	loopback.Spec,
	apiserver.Spec,
	etcd.Spec,
	runtime.Spec,
	kubelet.Spec,
	certificates.Spec,
	setup.Spec,
	pressure.Spec,
	filesystems.Spec,
	limits.Spec,
	network.Spec,
	clock.Spec,
	reboot.Spec(journal.EndOfLastBoot),
}

// checkSource gives a check the shared view of the host, and somewhere to record its timing.
func (n *node) checkSource(check probes.Spec) source {
	construct := perRun(func(run context.Context) model.Source {
		env := probes.Env{Host: n.host, NodeAddress: n.address, StateDir: n.stateDir, Record: n.views.recordProbe}
		if check.Name == etcd.Spec.Name {
			env.PublishEtcd, env.PublishPeers, env.Nodes = n.views.etcd.publisher(run), n.views.etcdPeers.publisher(run), n.directory.Nodes
		}
		return check.Source(env)
	})
	s := source{Spec: pipeline.Spec{Name: check.Name, Watches: check.Watches, New: construct}}
	if check.Area != "" {
		s.areas = []string{check.Area}
	}
	return s
}

// declaredSources runs the checks of the user's packs. Each plugin is a source of its
// own, so that one that fails does not put the others in doubt.
func (n *node) declaredSources(settings *rules.Settings) []source {
	simple := slices.DeleteFunc(slices.Clone(settings.Checks), func(c model.Check) bool { return c.IsPlugin() })
	all := []source{n.checkSource(custom.Spec(simple))}
	all[0].Options = fmt.Sprint(simple)
	for _, check := range settings.Checks {
		if check.IsPlugin() {
			s := n.checkSource(n.plugins.Spec(check))
			s.Options = fmt.Sprint(check)
			all = append(all, s)
		}
	}
	return all
}
