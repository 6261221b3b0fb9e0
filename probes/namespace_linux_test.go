package probes_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes/apiserver"
	"github.com/nodediag/nodediag/probes/etcd"
	"github.com/nodediag/nodediag/probes/kubelet"
	"github.com/nodediag/nodediag/probes/loopback"
	"github.com/nodediag/nodediag/test/harness/nodetest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// isolated runs the test again in a process of its own, made with cloneFlags,
// and reports whether the caller is that process.
func isolated(t *testing.T, cloneFlags uintptr) bool {
	t.Helper()
	const variable = "NODEDIAG_ISOLATED_TEST"
	if os.Getenv(variable) == t.Name() {
		return true
	}
	t.Parallel()
	child := exec.CommandContext(t.Context(), nodetest.Must(os.Executable()), "-test.run=^"+t.Name()+"$", "-test.v")
	child.Env = append(os.Environ(), variable+"="+t.Name())
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: cloneFlags}
	output, err := child.CombinedOutput()
	if child.Process == nil {
		testenv.Missing(t, "cannot make a namespace: "+err.Error())
	}
	if err == nil && strings.Contains(string(output), "--- SKIP: "+t.Name()+" ") {
		testenv.Missing(t, string(output))
	}
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

const ownAddress = "192.0.2.1"

// inNetworkNamespace is isolated with a network of its own, to break at will.
func inNetworkNamespace(t *testing.T) bool {
	t.Helper()
	testenv.Root(t)
	testenv.Tool(t, "ip")
	testenv.Tool(t, "nft")
	if !isolated(t, syscall.CLONE_NEWNET) {
		return false
	}
	if interfaces := nodetest.Must(net.Interfaces()); interfaces[0].Flags&net.FlagUp != 0 {
		t.Fatal("this is not a new network namespace")
	}
	run(t, "ip", "link", "set", "lo", "up")
	run(t, "ip", "link", "add", "inner", "type", "veth", "peer", "name", "outer")
	run(t, "ip", "link", "set", "inner", "up")
	run(t, "ip", "link", "set", "outer", "up")
	run(t, "ip", "address", "add", ownAddress+"/24", "dev", "inner")
	run(t, "ip", "route", "add", "default", "via", "192.0.2.2")
	return true
}

func run(t *testing.T, program string, arguments ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), program, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", program, arguments, err, output)
	}
}

func filter(t *testing.T, rule string) (remove func()) {
	t.Helper()
	run(t, "nft", "table inet fault { chain input { type filter hook input priority 0; "+rule+"; }; }")
	return func() { run(t, "nft", "delete table inet fault") }
}

func namespaceNode(t *testing.T) *nodetest.Node {
	n := nodetest.ControlPlaneNode(t)
	n.Config.APIServerAddress, n.Config.Procfs = "127.0.0.1:6443", "/proc"
	return n
}

func TestDroppedPacketsAreNamed(t *testing.T) {
	if !inNetworkNamespace(t) {
		return
	}
	n := namespaceNode(t)
	nodetest.Serve(t, ":6443", nodetest.Valid(nil), nodetest.Healthy)
	w := n.Start(apiserver.Spec)
	// The second rule spares the connection that the probe keeps.
	for _, match := range []string{"", "tcp flags syn"} {
		w.AwaitWorking(model.APIServer)
		remove := filter(t, "ip daddr 127.0.0.1 tcp dport 6443 "+match+" drop")
		symptom := w.AwaitSymptom("APIServerTimeout", "it answers at the node's own address, "+ownAddress+":6443")
		if text := nodetest.TextOf(symptom); !strings.Contains(text, "packets to it are dropped") || !strings.Contains(text, "the port is listening") ||
			!strings.Contains(text, "daddr 127.0.0.1 l4proto tcp dport 6443") {
			t.Errorf("got: %s", text)
		}
		remove()
	}
	w.AwaitWorking(model.APIServer)
}

func TestFullAcceptQueueIsNamed(t *testing.T) {
	if !inNetworkNamespace(t) {
		return
	}
	n := namespaceNode(t)
	raw := nodetest.Must(nodetest.Listen(t, n.Config.APIServerAddress).(*net.TCPListener).SyscallConn())
	nodetest.OK(t, raw.Control(func(fd uintptr) { nodetest.OK(t, syscall.Listen(int(fd), 1)) }))
	w := n.Start(apiserver.Spec)
	if text := nodetest.TextOf(w.AwaitSymptom("APIServerTimeout", "accept queue is full")); !strings.Contains(text, "2 connections wait") {
		t.Errorf("got: %s", text)
	}
}

func TestBrokenLoopbackIsBlamedOnNothingElse(t *testing.T) {
	if !inNetworkNamespace(t) {
		return
	}
	n := namespaceNode(t)
	n.Write("/var/lib/kubelet/config.yaml", "")
	n.Config.Procfs = n.Path("/proc")
	nodetest.Serve(t, ":6443", nodetest.Valid(nil), nodetest.Healthy)
	nodetest.Serve(t, ":10248", nil, nodetest.Healthy)
	nodetest.StartEtcd(t, n, 1)
	lo := n.Start(loopback.Spec)
	others := map[model.Component]*nodetest.Running{
		model.APIServer: n.Start(apiserver.Spec), model.Kubelet: n.Start(kubelet.Spec), model.Etcd: n.Start(etcd.Spec),
	}
	for words, fault := range map[string]func() (heal func()){
		"lo is up, but": func() func() { return filter(t, "iif lo drop") },
		"lo is down": func() func() {
			run(t, "ip", "link", "set", "lo", "down")
			return func() { run(t, "ip", "link", "set", "lo", "up") }
		},
		"has lost the address": func() func() {
			run(t, "ip", "address", "delete", "127.0.0.1/8", "dev", "lo")
			return func() { run(t, "ip", "address", "add", "127.0.0.1/8", "dev", "lo") }
		},
	} {
		from := map[model.Component]int{}
		for component, w := range others {
			w.AwaitStatus(model.SourceOK, "")
			w.AwaitWorking(component)
			from[component] = len(w.Snapshots())
		}
		heal := fault()
		if symptom := lo.AwaitSymptom("LoopbackBroken", words); symptom.Subject != "lo" {
			t.Errorf("the subject is %q", symptom.Subject)
		}
		for component, w := range others {
			w.AwaitStatus(model.SourceFailing, "cannot see: loopback is broken")
			w.NeverBlamed(from[component])
		}
		heal()
		lo.Await("loopback working", func(s model.Snapshot) bool { return len(s.Symptoms) == 0 })
	}
}

func TestAListOfAllowedPortsIsNoBrokenLoopback(t *testing.T) {
	if !inNetworkNamespace(t) {
		return
	}
	n := namespaceNode(t)
	n.Write("/var/lib/kubelet/config.yaml", "")
	nodetest.Serve(t, ":10248", nil, nodetest.Healthy)
	for _, verdict := range []string{"drop", "meta l4proto tcp reject with tcp reset"} {
		api := nodetest.Serve(t, ":6443", nodetest.Valid(nil), nodetest.Healthy)
		remove := filter(t, "tcp dport 6443 accept; tcp sport 6443 accept; tcp flags & rst == rst accept; "+verdict)
		lo, apiCheck, kubeletCheck := n.Start(loopback.Spec), n.Start(apiserver.Spec), n.Start(kubelet.Spec)
		lo.AwaitStatus(model.SourceOK, "allows only some ports on lo, such as 6443")
		apiCheck.AwaitWorking(model.APIServer)
		kubeletCheck.AwaitStatus(model.SourceFailing, "the firewall does not allow that port")
		if logged := api.Errors.String(); logged != "" {
			t.Errorf("the server logged: %s", logged)
		}
		if verdict == "drop" {
			api.Close()
			apiCheck.AwaitSymptom("APIServerRefused", "refuses")
		}
		for _, w := range []*nodetest.Running{lo, apiCheck, kubeletCheck} {
			w.Stop()
		}
		lo.NeverBlamed(0)
		kubeletCheck.NeverBlamed(0)
		remove()
	}
}

func TestLoopbackThatRejectsEverythingIsBroken(t *testing.T) {
	if !inNetworkNamespace(t) {
		return
	}
	n := namespaceNode(t)
	nodetest.Serve(t, ":6443", nodetest.Valid(nil), nodetest.Healthy)
	filter(t, "tcp flags syn reject with tcp reset")
	n.Start(loopback.Spec).AwaitSymptom("LoopbackBroken", "lo is up, but")
}

// signalSelf runs a shell script that gets this process's ID as $1.
func signalSelf(t *testing.T, script string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "sh", "-c", script, "sh", strconv.Itoa(os.Getpid()))
}

func TestFrozenAgentDoesNotBlameTheAPIServer(t *testing.T) {
	if !isolated(t, 0) {
		return
	}
	n := nodetest.ControlPlaneNode(t)
	n.Speedup = 2
	var once sync.Once
	nodetest.Serve(t, n.Config.APIServerAddress, nodetest.Valid(nil), func(w http.ResponseWriter, r *http.Request) {
		// The agent sleeps through the whole time limit of its first request.
		once.Do(func() {
			if err := signalSelf(t, `kill -STOP $1; sleep 3; kill -CONT $1`).Run(); err != nil {
				t.Error(err)
			}
			nodetest.Silent(w, r)
		})
		nodetest.Healthy(w, r)
	})
	w := n.Start(apiserver.Spec)
	w.AwaitWorking(model.APIServer)
	w.NeverBlamed(0)
}

func TestStarvedAgentSaysSoAndRecovers(t *testing.T) {
	if !isolated(t, 0) {
		return
	}
	n := nodetest.ControlPlaneNode(t)
	nodetest.Serve(t, n.Config.APIServerAddress, nodetest.Valid(nil), nodetest.Silent)
	n.Write("/starve", "")
	throttle := signalSelf(t, fmt.Sprintf(`while [ -e %s ]; do kill -STOP $1; sleep 0.5; kill -CONT $1; sleep 0.05; done`, n.Path("/starve")))
	nodetest.OK(t, throttle.Start())
	w := n.Start(apiserver.Spec)
	w.AwaitStatus(model.SourceFailing, "the agent itself is being held up")
	w.NeverBlamed(0)
	nodetest.OK(t, os.Remove(n.Path("/starve")))
	nodetest.OK(t, throttle.Wait())
	w.AwaitSymptom("APIServerTimeout", "the request hangs")
}
