package probes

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
	child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$", "-test.v")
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
	if interfaces := must(net.Interfaces()); interfaces[0].Flags&net.FlagUp != 0 {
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

func namespaceNode(t *testing.T) *node {
	n := controlPlaneNode(t)
	n.config.APIServerAddress, n.config.Procfs = "127.0.0.1:6443", "/proc"
	return n
}

func TestDroppedPacketsAreNamed(t *testing.T) {
	if !inNetworkNamespace(t) {
		return
	}
	n := namespaceNode(t)
	serve(t, ":6443", valid(nil), healthy)
	w := n.start(NewAPIServer)
	// The second rule spares the connection that the probe keeps.
	for _, match := range []string{"", "tcp flags syn"} {
		w.awaitWorking(model.APIServer)
		remove := filter(t, "ip daddr 127.0.0.1 tcp dport 6443 "+match+" drop")
		symptom := w.awaitSymptom("APIServerTimeout", "it answers at the node's own address, "+ownAddress+":6443")
		if text := textOf(symptom); !strings.Contains(text, "packets to it are dropped") || !strings.Contains(text, "the port is listening") {
			t.Errorf("got: %s", text)
		}
		remove()
	}
	w.awaitWorking(model.APIServer)
}

func TestFullAcceptQueueIsNamed(t *testing.T) {
	if !inNetworkNamespace(t) {
		return
	}
	n := namespaceNode(t)
	raw := must(listen(t, n.config.APIServerAddress).(*net.TCPListener).SyscallConn())
	ok(t, raw.Control(func(fd uintptr) { ok(t, syscall.Listen(int(fd), 1)) }))
	w := n.start(NewAPIServer)
	if text := textOf(w.awaitSymptom("APIServerTimeout", "accept queue is full")); !strings.Contains(text, "2 connections wait") {
		t.Errorf("got: %s", text)
	}
}

func TestBrokenLoopbackIsBlamedOnNothingElse(t *testing.T) {
	if !inNetworkNamespace(t) {
		return
	}
	n := namespaceNode(t)
	n.write("/var/lib/kubelet/config.yaml", "")
	n.config.Procfs = n.path("/proc")
	serve(t, ":6443", valid(nil), healthy)
	serve(t, ":10248", nil, healthy)
	startEtcd(t, n, 1)
	loopback := n.start(NewLoopback)
	others := map[model.Component]*watched{
		model.APIServer: n.start(NewAPIServer), model.Kubelet: n.start(NewKubelet), model.Etcd: n.start(NewEtcd),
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
			w.awaitStatus(model.SourceOK, "")
			w.awaitWorking(component)
			from[component] = len(w.snapshots())
		}
		heal := fault()
		if symptom := loopback.awaitSymptom("LoopbackBroken", words); symptom.Subject != "lo" {
			t.Errorf("the subject is %q", symptom.Subject)
		}
		for component, w := range others {
			w.awaitStatus(model.SourceFailing, "cannot see: loopback is broken")
			w.neverBlamed(from[component])
		}
		heal()
		loopback.await("loopback working", func(s model.Snapshot) bool { return len(s.Symptoms) == 0 })
	}
}

func TestAListOfAllowedPortsIsNoBrokenLoopback(t *testing.T) {
	if !inNetworkNamespace(t) {
		return
	}
	n := namespaceNode(t)
	n.write("/var/lib/kubelet/config.yaml", "")
	serve(t, ":10248", nil, healthy)
	for _, verdict := range []string{"drop", "meta l4proto tcp reject with tcp reset"} {
		api := serve(t, ":6443", valid(nil), healthy)
		remove := filter(t, "tcp dport 6443 accept; tcp sport 6443 accept; tcp flags & rst == rst accept; "+verdict)
		loopback, apiProbe, kubelet := n.start(NewLoopback), n.start(NewAPIServer), n.start(NewKubelet)
		loopback.awaitStatus(model.SourceOK, "allows only some ports on lo, such as 6443")
		apiProbe.awaitWorking(model.APIServer)
		kubelet.awaitStatus(model.SourceFailing, "the firewall does not allow that port")
		if logged := api.errors.String(); logged != "" {
			t.Errorf("the server logged: %s", logged)
		}
		if verdict == "drop" {
			api.Close()
			apiProbe.awaitSymptom("APIServerRefused", "refuses")
		}
		for _, w := range []*watched{loopback, apiProbe, kubelet} {
			w.stop()
		}
		loopback.neverBlamed(0)
		kubelet.neverBlamed(0)
		remove()
	}
}

func TestLoopbackThatRejectsEverythingIsBroken(t *testing.T) {
	if !inNetworkNamespace(t) {
		return
	}
	n := namespaceNode(t)
	serve(t, ":6443", valid(nil), healthy)
	filter(t, "tcp flags syn reject with tcp reset")
	n.start(NewLoopback).awaitSymptom("LoopbackBroken", "lo is up, but")
}

// signalSelf runs a shell script that gets this process's ID as $1.
func signalSelf(t *testing.T, script string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "sh", "-c", script, "sh", strconv.Itoa(os.Getpid()))
}

func TestFrozenAgentDoesNotBlameTheAPIServer(t *testing.T) {
	if !isolated(t, 0) {
		return
	}
	n := controlPlaneNode(t)
	n.config.speedup = 2
	var once sync.Once
	serve(t, n.config.APIServerAddress, valid(nil), func(w http.ResponseWriter, r *http.Request) {
		// The agent sleeps through the whole time limit of its first request.
		once.Do(func() {
			if err := signalSelf(t, `kill -STOP $1; sleep 3; kill -CONT $1`).Run(); err != nil {
				t.Error(err)
			}
			silent(w, r)
		})
		healthy(w, r)
	})
	w := n.start(NewAPIServer)
	w.awaitWorking(model.APIServer)
	w.neverBlamed(0)
}

func TestStarvedAgentSaysSoAndRecovers(t *testing.T) {
	if !isolated(t, 0) {
		return
	}
	n := controlPlaneNode(t)
	serve(t, n.config.APIServerAddress, valid(nil), silent)
	n.write("/starve", "")
	throttle := signalSelf(t, fmt.Sprintf(`while [ -e %s ]; do kill -STOP $1; sleep 0.5; kill -CONT $1; sleep 0.05; done`, n.path("/starve")))
	ok(t, throttle.Start())
	w := n.start(NewAPIServer)
	w.awaitStatus(model.SourceFailing, "the agent itself is being held up")
	w.neverBlamed(0)
	ok(t, os.Remove(n.path("/starve")))
	ok(t, throttle.Wait())
	w.awaitSymptom("APIServerTimeout", "the request hangs")
}
