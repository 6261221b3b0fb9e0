package kubelet

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/nodetest"
)

func kubeletNode(t *testing.T) (n *nodetest.Node, address string) {
	n, address = nodetest.NewNode(t), nodetest.ClosedAddress(t)
	n.Speedup = 10
	n.Write("/var/lib/kubelet/config.yaml", fmt.Sprintf("healthzBindAddress: %s\nhealthzPort: %s\n", host.Endpoint{Address: address}.Host(), nodetest.PortOf(address)))
	return n, address
}

func TestKubeletStopsAndReturns(t *testing.T) {
	t.Parallel()
	n, address := kubeletNode(t)
	kubelet := nodetest.Serve(t, address, nil, nodetest.Healthy)
	w := n.Start(Spec)
	w.AwaitWorking(model.Kubelet)
	kubelet.Close()
	w.AwaitSymptom("KubeletDown", "refuses connections at "+address)
	nodetest.Serve(t, address, nil, nodetest.Healthy)
	w.AwaitWorking(model.Kubelet)
}

func TestFrozenKubeletIsFoundByItsOwnFlags(t *testing.T) {
	t.Parallel()
	n, configured := kubeletNode(t)
	listener := nodetest.Listen(t, host.Endpoint{Address: configured}.Host()+":0")
	n.AddProcess(77, "kubelet", "T", "--v", "2", "--healthz-port", nodetest.PortOf(listener.Addr().String()))
	symptom := n.Start(Spec).AwaitSymptom("KubeletDown", "does not answer at "+listener.Addr().String()+"; its process is stopped")
	if symptom.OnlyBecause == nil || !strings.Contains(nodetest.TextOf(symptom), "kill -CONT 77") {
		t.Errorf("a stopped process is not the whole explanation: %+v", symptom)
	}
}

func TestKubeletWithoutHealthEndpointIsWatchedAsAProcess(t *testing.T) {
	t.Parallel()
	n, _ := kubeletNode(t)
	n.Write("/var/lib/kubelet/config.yaml", "healthzPort: 0\n")
	w := n.Start(Spec)
	w.AwaitStatus(model.SourceFailing, "no kubelet process has been seen")
	n.AddProcess(77, "kubelet", "S")
	w.AwaitWorking(model.Kubelet)
	nodetest.OK(t, os.RemoveAll(n.Path("/proc/77")))
	w.AwaitSymptom("KubeletDown", "is not running")
}

func TestAnotherKubeletIsNeitherNamedNorFollowed(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(*nodetest.Node){
		"in a container":     func(n *nodetest.Node) { n.Write("/proc/77/status", "NSpid:\t77\t5\n") },
		"of a user":          func(n *nodetest.Node) { n.Write("/proc/77/status", "Uid:\t54321\t54321\t54321\t54321\n") },
		"in another network": func(n *nodetest.Node) { n.Write("/proc/77/net/dev", ""); n.Write("/proc/net/dev", "") },
		"that has exited":    func(n *nodetest.Node) { n.AddProcess(77, "kubelet", "Z") },
	} {
		n, address := kubeletNode(t)
		n.AddProcess(77, "kubelet", "T", "--healthz-port=1")
		arrange(n)
		if text := nodetest.TextOf(n.Start(Spec).AwaitSymptom("KubeletDown", "refuses connections at "+address)); strings.Contains(text, "PID") {
			t.Errorf("a kubelet %s is named: %s", name, text)
		}
	}
}

func TestAnotherServerOnTheHealthPortIsNoKubelet(t *testing.T) {
	t.Parallel()
	n, address := kubeletNode(t)
	nodetest.Serve(t, address, nil, http.NotFound)
	w := n.Start(Spec)
	w.AwaitStatus(model.SourceFailing, "HTTP 404")
	if len(w.Snapshots()) > 0 {
		t.Errorf("got %+v", w.Snapshots())
	}
}

func TestGuessedHealthPortIsBlamedOnlyWithMoreEvidence(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	n.Speedup = 10
	hostName := host.Endpoint{Address: nodetest.ClosedAddress(t)}.Host()
	n.Write("/etc/passwd", "")
	setState := func(state string) {
		n.AddProcess(77, "kubelet", state, "--config=/unmounted", "--healthz-bind-address="+hostName)
	}
	setState("T")
	w := n.Start(Spec)
	w.AwaitSymptom("KubeletDown", "its process is stopped")
	w.Stop()

	setState("S")
	w = n.Start(Spec)
	w.AwaitStatus(model.SourceFailing, "may name another port")
	w.NeverBlamed(0)
	kubelet := nodetest.Serve(t, hostName+":10248", nil, nodetest.Healthy)
	w.AwaitWorking(model.Kubelet)
	kubelet.Close()
	w.AwaitSymptom("KubeletDown", "refuses connections")
}
