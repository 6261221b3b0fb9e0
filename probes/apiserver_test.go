package probes

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

func controlPlaneNode(t testing.TB) *node {
	n := newNode(t)
	n.setPods(pod(model.APIServer))
	return n
}

func TestHealthyAPIServerIsTimedInStagesAndLogsNothing(t *testing.T) {
	t.Parallel()
	n := controlPlaneNode(t)
	// Neither a foreign name nor a past date may abort the handshake.
	api := serve(t, n.config.APIServerAddress, issue(nil, -2*day, -day, "kubernetes.default.svc"), healthy)
	w := n.start(NewAPIServer)
	snapshot := w.awaitWorking(model.APIServer)
	w.stop()
	api.Close()

	for _, problem := range []model.ProblemName{"APIServerTimeout", "APIServerRefused", "APIServerNotReady"} {
		if !slices.Contains(snapshot.Disproves, model.Key{Problem: problem, Subject: n.config.APIServerAddress}) {
			t.Errorf("%s is not disproved: %v", problem, snapshot.Disproves)
		}
	}
	first := n.results[slices.IndexFunc(n.results, func(r model.ProbeResult) bool { return r.OK })]
	var stages []string
	for _, stage := range first.Stages {
		stages = append(stages, stage.Name)
	}
	if want := []string{"tcp", "tls", "livez", "readyz"}; !slices.Equal(stages, want) {
		t.Errorf("stages are %v, want %v", stages, want)
	}
	if logged := api.errors.String(); logged != "" {
		t.Errorf("the server logged: %s", logged)
	}
}

func drip(w http.ResponseWriter, r *http.Request) {
	for r.Context().Err() == nil {
		fmt.Fprint(w, "o")
		_ = http.NewResponseController(w).Flush()
		time.Sleep(20 * time.Millisecond)
	}
}

func endless(w http.ResponseWriter, _ *http.Request) {
	for chunk := []byte(strings.Repeat("# ok\n", 1000)); ; {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

// switchable serves faulty until heal is called.
func switchable(faulty http.HandlerFunc) (handler http.HandlerFunc, heal func()) {
	var healed atomic.Bool
	return func(w http.ResponseWriter, r *http.Request) {
		if healed.Load() {
			healthy(w, r)
		} else {
			faulty(w, r)
		}
	}, func() { healed.Store(true) }
}

func only(path string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == path {
			handler(w, r)
		} else {
			healthy(w, r)
		}
	}
}

func answering(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, code) }
}

func TestAPIServerFaultsAreToldApartAndEnd(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name    string
		handler http.HandlerFunc
		problem model.ProblemName
		words   string
	}{
		{"request hangs", silent, "APIServerTimeout", "the request hangs"},
		{"answer drips", drip, "APIServerTimeout", "the request hangs"},
		{"connection is cut", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "APIServerRefused", "breaks off"},
		{"readiness hangs", only("/readyz", silent), "APIServerNotReady", "does not finish"},
		{
			"checks fail", answering(500, "[+]ping ok\n[-]etcd failed: reason withheld\n[-]shut\x1bdown failed\nreadyz check failed"),
			"APIServerNotReady", `failing checks: etcd, shut\x1bdown`,
		},
		{"old release fails", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/healthz" {
				http.Error(w, "[-]etcd failed", http.StatusInternalServerError)
			} else {
				w.WriteHeader(http.StatusForbidden)
			}
		}, "APIServerNotReady", "failing checks: etcd"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			n := controlPlaneNode(t)
			handler, heal := switchable(c.handler)
			serve(t, n.config.APIServerAddress, valid(nil), handler)
			w := n.start(NewAPIServer)
			symptom := w.awaitSymptom(c.problem, c.words)
			if symptom.Subject != n.config.APIServerAddress || !symptom.Since.Before(symptom.Time) {
				t.Errorf("wrong subject or times: %+v", symptom)
			}
			heal()
			w.awaitWorking(model.APIServer)
		})
	}
}

// hungAPIServer listens and accepts nothing. The function adds a kube-apiserver
// process whose network namespace has the listener with the given inode.
func hungAPIServer(t *testing.T) (n *node, addProcess func(pid int, state, port string, inode int)) {
	n = controlPlaneNode(t)
	listen(t, n.config.APIServerAddress)
	table := func(inode int) string {
		port := must(strconv.Atoi(portOf(n.config.APIServerAddress)))
		return fmt.Sprintf("heading\n0: 00:%04X 00:0000 0A 00000000:0000000D 00:00000000 00000000 0 0 %d\n", port, inode)
	}
	n.write("/proc/net/tcp6", table(listenerInode))
	return n, func(pid int, state, port string, inode int) {
		n.process(pid, "kube-apiserver", state, "--secure-port="+port)
		n.write(fmt.Sprintf("/proc/%d/net/tcp6", pid), table(inode))
	}
}

const listenerInode = 5000

func TestHandshakeThatHangsIsNamed(t *testing.T) {
	t.Parallel()
	n, addProcess := hungAPIServer(t)
	addProcess(42, "T", portOf(n.config.APIServerAddress), listenerInode)
	symptom := n.start(NewAPIServer).awaitSymptom("APIServerTimeout", "TLS handshake hangs; its process is stopped")
	if !strings.Contains(textOf(symptom), "13 connections wait") || symptom.OnlyBecause == nil {
		t.Errorf("got %+v", symptom)
	}
}

func TestAnotherAPIServersProcessIsNotNamed(t *testing.T) {
	t.Parallel()
	n, addProcess := hungAPIServer(t)
	port := portOf(n.config.APIServerAddress)
	addProcess(40, "T", "1", listenerInode)
	addProcess(41, "T", port, listenerInode+1)
	w := n.start(NewAPIServer)
	if text := textOf(w.awaitSymptom("APIServerTimeout", "TLS handshake hangs")); strings.Contains(text, "PID") {
		t.Errorf("a process with another port or network namespace is named: %s", text)
	}
	addProcess(42, "S", port, listenerInode)
	w.awaitSymptom("APIServerTimeout", "kube-apiserver (PID 42) is running")
}

func TestAnswerWithoutEndFailsOnlyTheSource(t *testing.T) {
	t.Parallel()
	n := controlPlaneNode(t)
	handler, heal := switchable(endless)
	serve(t, n.config.APIServerAddress, valid(nil), handler)
	w := n.start(NewAPIServer)
	w.awaitStatus(model.SourceFailing, "longer than the agent reads")
	heal()
	w.awaitWorking(model.APIServer)
	w.awaitStatus(model.SourceOK, "")
}

func TestAPIServerIsFollowedUntilTheNodeIsReset(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.config.speedup = 30
	address := closedAddress(t)
	n.write("/pki/serving.crt", "")
	n.setPods(pod(model.APIServer, "secure-port="+portOf(address), "bind-address="+target{address: address}.host(), "tls-cert-file=/pki/serving.crt"))
	w := n.start(NewAPIServer)
	first := w.awaitSymptom("APIServerRefused", address+" refuses")

	n.setPods()
	removed := time.Now()
	later := w.await("an attempt without the manifest", func(s model.Snapshot) bool { return s.Time.Sub(removed) > 100*time.Millisecond })
	if len(later.Symptoms) != 1 || later.Symptoms[0].Subject != address || !later.Symptoms[0].Since.Equal(first.Since) {
		t.Errorf("without its manifest: %+v, want the same fault as %+v", later.Symptoms, first)
	}

	ok(t, os.Remove(n.path("/pki/serving.crt")))
	w.awaitStatus(model.SourceAbsent, "")
	if all := w.snapshots(); len(all[len(all)-1].Symptoms) > 0 {
		t.Error("the finding outlives the node's role")
	}
}

func TestBareMachineIsAbsentAndQuiet(t *testing.T) {
	t.Parallel()
	for _, probe := range []func(Config) model.Source{NewAPIServer, NewEtcd, NewRuntime, NewKubelet, NewCertificates} {
		n := newNode(t)
		n.setPods(pod(model.Platform))
		w := n.start(probe)
		w.awaitStatus(model.SourceAbsent, "no ")
		w.stop()
		if len(w.snapshots())+len(n.results) > 0 {
			t.Errorf("probed a bare machine: %v %v", w.snapshots(), n.results)
		}
	}
}

func TestK3sWithoutAnAPIServerIsAbsent(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.write(k3sData+"/server/tls/serving-kube-apiserver.crt", "")
	handler, enable := switchable(answering(http.StatusServiceUnavailable, `{"kind":"Status","message":"apiserver disabled"}`))
	serve(t, n.config.APIServerAddress, valid(nil), handler)
	w := n.start(NewAPIServer)
	w.awaitStatus(model.SourceAbsent, "disabled")
	enable()
	w.awaitWorking(model.APIServer)
}

func TestIPv6LoopbackIsTriedWhenIPv4Refuses(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	api, kubelet := serve(t, "[::1]:0", valid(nil), healthy).Listener.Addr().String(), serve(t, "[::1]:0", nil, healthy).Listener.Addr().String()
	n.config.APIServerAddress = "127.0.0.1:" + portOf(api)
	n.write(k3sData+"/server/tls/serving-kube-apiserver.crt", "")
	n.write("/var/lib/kubelet/config.yaml", "healthzPort: "+portOf(kubelet))
	n.start(NewAPIServer).awaitStatus(model.SourceOK, api)
	n.start(NewKubelet).awaitStatus(model.SourceOK, kubelet)

	// An address that was given is the one that clients use.
	n.config.APIServerExplicit = true
	n.start(NewAPIServer).awaitSymptom("APIServerRefused", n.config.APIServerAddress)
}
