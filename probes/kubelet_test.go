package probes

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/report"
)

func kubeletNode(t *testing.T) (n *node, address string) {
	n, address = newNode(t), closedAddress(t)
	n.config.speedup = 10
	n.write("/var/lib/kubelet/config.yaml", fmt.Sprintf("healthzBindAddress: %s\nhealthzPort: %s\n", target{address: address}.host(), portOf(address)))
	return n, address
}

func TestKubeletStopsAndReturns(t *testing.T) {
	t.Parallel()
	n, address := kubeletNode(t)
	kubelet := serve(t, address, nil, healthy)
	w := n.start(NewKubelet)
	w.awaitWorking(catalog.Kubelet)
	kubelet.Close()
	w.awaitSymptom(catalog.KubeletDown, "refuses connections at "+address)
	serve(t, address, nil, healthy)
	w.awaitWorking(catalog.Kubelet)
}

func TestFrozenKubeletIsFoundByItsOwnFlags(t *testing.T) {
	t.Parallel()
	n, configured := kubeletNode(t)
	listener := listen(t, target{address: configured}.host()+":0")
	n.process(77, "kubelet", "T", "--v", "2", "--healthz-port", portOf(listener.Addr().String()))
	symptom := n.start(NewKubelet).awaitSymptom(catalog.KubeletDown, "does not answer at "+listener.Addr().String()+"; its process is stopped")
	if symptom.OnlyBecause == nil || !strings.Contains(textOf(symptom), "kill -CONT 77") {
		t.Errorf("a stopped process is not the whole explanation: %+v", symptom)
	}
}

func TestKubeletWithoutHealthEndpointIsWatchedAsAProcess(t *testing.T) {
	t.Parallel()
	n, _ := kubeletNode(t)
	n.write("/var/lib/kubelet/config.yaml", "healthzPort: 0\n")
	w := n.start(NewKubelet)
	w.awaitStatus(report.Failing, "no kubelet process has been seen")
	n.process(77, "kubelet", "S")
	w.awaitWorking(catalog.Kubelet)
	ok(t, os.RemoveAll(n.path("/proc/77")))
	w.awaitSymptom(catalog.KubeletDown, "is not running")
}
