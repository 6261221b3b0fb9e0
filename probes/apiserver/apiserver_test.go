package apiserver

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

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/nodetest"
)

func TestHealthyAPIServerIsTimedInStagesAndLogsNothing(t *testing.T) {
	t.Parallel()
	n := nodetest.ControlPlaneNode(t)
	// Neither a foreign name nor a past date may abort the handshake.
	api := nodetest.Serve(t, n.Config.APIServerAddress, nodetest.Issue(nil, -2*nodetest.Day, -nodetest.Day, "kubernetes.default.svc"), nodetest.Healthy)
	w := n.Start(Spec)
	snapshot := w.AwaitWorking(model.APIServer)
	w.Stop()
	api.Close()

	for _, problem := range []model.ProblemName{"APIServerTimeout", "APIServerRefused", "APIServerNotReady"} {
		if !slices.Contains(snapshot.Disproves, model.Key{Problem: problem, Subject: n.Config.APIServerAddress}) {
			t.Errorf("%s is not disproved: %v", problem, snapshot.Disproves)
		}
	}
	first := n.Results[slices.IndexFunc(n.Results, func(r model.ProbeResult) bool { return r.OK })]
	var stages []string
	for _, stage := range first.Stages {
		stages = append(stages, stage.Name)
	}
	if want := []string{"tcp", "tls", "livez", "readyz"}; !slices.Equal(stages, want) {
		t.Errorf("stages are %v, want %v", stages, want)
	}
	if logged := api.Errors.String(); logged != "" {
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
			nodetest.Healthy(w, r)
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
			nodetest.Healthy(w, r)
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
		{"request hangs", nodetest.Silent, "APIServerTimeout", "the request hangs"},
		{"answer drips", drip, "APIServerTimeout", "the request hangs"},
		{"connection is cut", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "APIServerRefused", "breaks off"},
		{"readiness hangs", only("/readyz", nodetest.Silent), "APIServerNotReady", "does not finish"},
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
			n := nodetest.ControlPlaneNode(t)
			handler, heal := switchable(c.handler)
			nodetest.Serve(t, n.Config.APIServerAddress, nodetest.Valid(nil), handler)
			w := n.Start(Spec)
			symptom := w.AwaitSymptom(c.problem, c.words)
			if symptom.Subject != n.Config.APIServerAddress || !symptom.Since.Before(symptom.Time) {
				t.Errorf("wrong subject or times: %+v", symptom)
			}
			heal()
			w.AwaitWorking(model.APIServer)
		})
	}
}

// hungAPIServer listens and accepts nothing. The function adds a kube-apiserver
// process whose network namespace has the listener with the given inode.
func hungAPIServer(t *testing.T) (n *nodetest.Node, addProcess func(pid int, state, port string, inode int)) {
	n = nodetest.ControlPlaneNode(t)
	nodetest.Listen(t, n.Config.APIServerAddress)
	table := func(inode int) string {
		port := nodetest.Must(strconv.Atoi(nodetest.PortOf(n.Config.APIServerAddress)))
		return fmt.Sprintf("heading\n0: 00:%04X 00:0000 0A 00000000:0000000D 00:00000000 00000000 0 0 %d\n", port, inode)
	}
	n.Write("/proc/net/tcp6", table(listenerInode))
	return n, func(pid int, state, port string, inode int) {
		n.AddProcess(pid, "kube-apiserver", state, "--secure-port="+port)
		n.Write(fmt.Sprintf("/proc/%d/net/tcp6", pid), table(inode))
	}
}

const listenerInode = 5000

func TestHandshakeThatHangsIsNamed(t *testing.T) {
	t.Parallel()
	n, addProcess := hungAPIServer(t)
	addProcess(42, "T", nodetest.PortOf(n.Config.APIServerAddress), listenerInode)
	symptom := n.Start(Spec).AwaitSymptom("APIServerTimeout", "TLS handshake hangs; its process is stopped")
	if !strings.Contains(nodetest.TextOf(symptom), "13 connections wait") || symptom.OnlyBecause == nil {
		t.Errorf("got %+v", symptom)
	}
}

func TestAnotherAPIServersProcessIsNotNamed(t *testing.T) {
	t.Parallel()
	n, addProcess := hungAPIServer(t)
	port := nodetest.PortOf(n.Config.APIServerAddress)
	addProcess(40, "T", "1", listenerInode)
	addProcess(41, "T", port, listenerInode+1)
	w := n.Start(Spec)
	if text := nodetest.TextOf(w.AwaitSymptom("APIServerTimeout", "TLS handshake hangs")); strings.Contains(text, "PID") {
		t.Errorf("a process with another port or network namespace is named: %s", text)
	}
	addProcess(42, "S", port, listenerInode)
	w.AwaitSymptom("APIServerTimeout", "kube-apiserver (PID 42) is running")
}

func TestAnswerWithoutEndFailsOnlyTheSource(t *testing.T) {
	t.Parallel()
	n := nodetest.ControlPlaneNode(t)
	handler, heal := switchable(endless)
	nodetest.Serve(t, n.Config.APIServerAddress, nodetest.Valid(nil), handler)
	w := n.Start(Spec)
	w.AwaitStatus(model.SourceFailing, "longer than the agent reads")
	heal()
	w.AwaitWorking(model.APIServer)
	w.AwaitStatus(model.SourceOK, "")
}

func TestAPIServerIsFollowedUntilTheNodeIsReset(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	n.Speedup = 30
	address := nodetest.ClosedAddress(t)
	n.Write("/pki/serving.crt", "")
	n.SetPods(nodetest.Pod(model.APIServer, "secure-port="+nodetest.PortOf(address), "bind-address="+host.Endpoint{Address: address}.Host(), "tls-cert-file=/pki/serving.crt"))
	w := n.Start(Spec)
	first := w.AwaitSymptom("APIServerRefused", address+" refuses")

	n.SetPods()
	removed := time.Now()
	later := w.Await("an attempt without the manifest", func(s model.Snapshot) bool { return s.Time.Sub(removed) > 100*time.Millisecond })
	if len(later.Symptoms) != 1 || later.Symptoms[0].Subject != address || !later.Symptoms[0].Since.Equal(first.Since) {
		t.Errorf("without its manifest: %+v, want the same fault as %+v", later.Symptoms, first)
	}

	nodetest.OK(t, os.Remove(n.Path("/pki/serving.crt")))
	w.AwaitStatus(model.SourceAbsent, "")
	if all := w.Snapshots(); len(all[len(all)-1].Symptoms) > 0 {
		t.Error("the finding outlives the node's role")
	}
}

func TestK3sWithoutAnAPIServerIsAbsent(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	n.Write(host.K3sData+"/server/tls/serving-kube-apiserver.crt", "")
	handler, enable := switchable(answering(http.StatusServiceUnavailable, `{"kind":"Status","message":"apiserver disabled"}`))
	nodetest.Serve(t, n.Config.APIServerAddress, nodetest.Valid(nil), handler)
	w := n.Start(Spec)
	w.AwaitStatus(model.SourceAbsent, "disabled")
	enable()
	w.AwaitWorking(model.APIServer)
}

func TestAnAPIServerThatSystemdRunsIsNotAbsent(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	n.Enable("kube-apiserver")
	w := n.Start(Spec)
	w.AwaitStatus(model.SourceFailing, "--apiserver.address")
	api := nodetest.Serve(t, n.Config.APIServerAddress, nodetest.Valid(nil), nodetest.Healthy)
	w.AwaitWorking(model.APIServer)
	api.Close()
	w.AwaitSymptom("APIServerRefused", "refuses")
}
