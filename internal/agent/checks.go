package agent

import (
	"context"

	"github.com/nodediag/nodediag/collector/journal"
	"github.com/nodediag/nodediag/internal/agent/pipeline"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/apiserver"
	"github.com/nodediag/nodediag/probes/certificates"
	"github.com/nodediag/nodediag/probes/clock"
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
	return source{pipeline.Spec{Name: check.Name, Watches: check.Watches, New: construct}, []string{check.Area}}
}
