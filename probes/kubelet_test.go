package probes

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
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
	w.awaitWorking(model.Kubelet)
	kubelet.Close()
	w.awaitSymptom("KubeletDown", "refuses connections at "+address)
	serve(t, address, nil, healthy)
	w.awaitWorking(model.Kubelet)
}

func TestFrozenKubeletIsFoundByItsOwnFlags(t *testing.T) {
	t.Parallel()
	n, configured := kubeletNode(t)
	listener := listen(t, target{address: configured}.host()+":0")
	n.process(77, "kubelet", "T", "--v", "2", "--healthz-port", portOf(listener.Addr().String()))
	symptom := n.start(NewKubelet).awaitSymptom("KubeletDown", "does not answer at "+listener.Addr().String()+"; its process is stopped")
	if symptom.OnlyBecause == nil || !strings.Contains(textOf(symptom), "kill -CONT 77") {
		t.Errorf("a stopped process is not the whole explanation: %+v", symptom)
	}
}

func TestKubeletWithoutHealthEndpointIsWatchedAsAProcess(t *testing.T) {
	t.Parallel()
	n, _ := kubeletNode(t)
	n.write("/var/lib/kubelet/config.yaml", "healthzPort: 0\n")
	w := n.start(NewKubelet)
	w.awaitStatus(model.SourceFailing, "no kubelet process has been seen")
	n.process(77, "kubelet", "S")
	w.awaitWorking(model.Kubelet)
	ok(t, os.RemoveAll(n.path("/proc/77")))
	w.awaitSymptom("KubeletDown", "is not running")
}

func TestWhatShowsThatAKubeletBelongsHere(t *testing.T) {
	for _, c := range []struct {
		name, file    string
		running, want bool
		pids          string
	}{
		{name: "EKS configuration", file: "/etc/kubernetes/kubelet/config.json", want: true},
		{name: "a process on a machine", file: "/etc/passwd", running: true, pids: "77", want: true},
		{name: "a process and its own file", file: "/etc/own.yaml", running: true, pids: "77", want: true},
		{name: "a process in a container", file: "/etc/passwd", running: true, pids: "77\t5"},
		{name: "a process beside a scratch root", file: "/unrelated", running: true, pids: "77"},
		{name: "a machine alone", file: "/etc/passwd"},
	} {
		n := newNode(t)
		n.write(c.file, "")
		if c.running {
			n.process(77, "kubelet", "T", "--config=/etc/own.yaml")
			n.write("/proc/77/status", "NSpid:\t"+c.pids+"\n")
		}
		s := kubeletSurvey{config: n.config.withDefaults()}
		now := s.current(false).installed
		ok(t, os.RemoveAll(n.path("/proc/77")))
		if later := s.look().installed; now != c.want || later != c.want {
			t.Errorf("%s: installed is %t, and %t after the process has gone", c.name, now, later)
		}
	}
}

func TestAnotherKubeletIsNeitherNamedNorFollowed(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(*node){
		"in a container":     func(n *node) { n.write("/proc/77/status", "NSpid:\t77\t5\n") },
		"of a user":          func(n *node) { n.write("/proc/77/status", "Uid:\t54321\t54321\t54321\t54321\n") },
		"in another network": func(n *node) { n.write("/proc/77/net/dev", ""); n.write("/proc/net/dev", "") },
		"that has exited":    func(n *node) { n.process(77, "kubelet", "Z") },
	} {
		n, address := kubeletNode(t)
		n.process(77, "kubelet", "T", "--healthz-port=1")
		arrange(n)
		if text := textOf(n.start(NewKubelet).awaitSymptom("KubeletDown", "refuses connections at "+address)); strings.Contains(text, "PID") {
			t.Errorf("a kubelet %s is named: %s", name, text)
		}
	}
}

func TestAnotherServerOnTheHealthPortIsNoKubelet(t *testing.T) {
	t.Parallel()
	n, address := kubeletNode(t)
	serve(t, address, nil, http.NotFound)
	w := n.start(NewKubelet)
	w.awaitStatus(model.SourceFailing, "HTTP 404")
	if len(w.snapshots()) > 0 {
		t.Errorf("got %+v", w.snapshots())
	}
}

func TestGuessedHealthPortIsBlamedOnlyWithMoreEvidence(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.config.speedup = 10
	host := target{address: closedAddress(t)}.host()
	n.write("/etc/passwd", "")
	setState := func(state string) {
		n.process(77, "kubelet", state, "--config=/unmounted", "--healthz-bind-address="+host)
	}
	setState("T")
	w := n.start(NewKubelet)
	w.awaitSymptom("KubeletDown", "its process is stopped")
	w.stop()

	setState("S")
	w = n.start(NewKubelet)
	w.awaitStatus(model.SourceFailing, "may name another port")
	w.neverBlamed(0)
	kubelet := serve(t, host+":10248", nil, healthy)
	w.awaitWorking(model.Kubelet)
	kubelet.Close()
	w.awaitSymptom("KubeletDown", "refuses connections")
}
