package probes_test

import (
	"testing"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/apiserver"
	"github.com/nodediag/nodediag/probes/certificates"
	"github.com/nodediag/nodediag/probes/etcd"
	"github.com/nodediag/nodediag/probes/kubelet"
	"github.com/nodediag/nodediag/probes/runtime"
	"github.com/nodediag/nodediag/test/harness/nodetest"
)

func TestBareMachineIsAbsentAndQuiet(t *testing.T) {
	t.Parallel()
	for _, probe := range []probes.Spec{apiserver.Spec, etcd.Spec, runtime.Spec, kubelet.Spec, certificates.Spec} {
		n := nodetest.NewNode(t)
		n.SetPods(nodetest.Pod(model.Platform))
		w := n.Start(probe)
		w.AwaitStatus(model.SourceAbsent, "no ")
		w.Stop()
		if len(w.Snapshots())+len(n.Results) > 0 {
			t.Errorf("probed a bare machine: %v %v", w.Snapshots(), n.Results)
		}
	}
}

func TestIPv6LoopbackIsTriedWhenIPv4Refuses(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	api, health := nodetest.Serve(t, "[::1]:0", nodetest.Valid(nil), nodetest.Healthy).Listener.Addr().String(), nodetest.Serve(t, "[::1]:0", nil, nodetest.Healthy).Listener.Addr().String()
	n.Config.APIServerAddress = "127.0.0.1:" + nodetest.PortOf(api)
	n.Write(host.K3sData+"/server/tls/serving-kube-apiserver.crt", "")
	n.Write("/var/lib/kubelet/config.yaml", "healthzPort: "+nodetest.PortOf(health))
	n.Start(apiserver.Spec).AwaitStatus(model.SourceOK, api)
	n.Start(kubelet.Spec).AwaitStatus(model.SourceOK, health)

	// An address that was given is the one that clients use.
	n.Config.APIServerExplicit = true
	n.Start(apiserver.Spec).AwaitSymptom("APIServerRefused", n.Config.APIServerAddress)
}

func TestADistributionWhoseDataIsNotMountedIsNotAbsent(t *testing.T) {
	t.Parallel()
	for _, probe := range []probes.Spec{apiserver.Spec, etcd.Spec, runtime.Spec, kubelet.Spec, certificates.Spec} {
		n := nodetest.NewNode(t)
		n.Enable("k3s")
		n.Start(probe).AwaitStatus(model.SourceFailing, host.K3sData+" is not among the host's files")
	}
}
