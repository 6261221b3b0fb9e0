// Package runtime checks the container runtime with read-only CRI calls.
package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "runtime", Area: "Exec and runtime", Watches: model.Runtime,
	Interval: 2 * time.Second, Retry: time.Second,
	TimesRequests: true,
	New:           func(env *probes.Env) probes.Check { return &check{env: env} },
}

const listInterval = 10 * time.Second

type check struct {
	env    *probes.Env
	client criClient

	// answered is the socket that last answered, and name what it said it was.
	answered, name string
	listedAt       time.Time
	failed         bool
	search         host.ProcessSearch
	// stopped is what the last listing showed of the static pods.
	stopped []model.Symptom
}

func (p *check) Close() { p.client.conn.Close() }

func (p *check) Check(ctx context.Context) probes.Outcome {
	kubelet := p.env.Host.Kubelet(p.failed)
	var first *probes.Outcome
	var tried []string
	for _, socket := range p.env.Host.RuntimeSockets(kubelet, p.answered) {
		seen, err := p.checkSocket(ctx, socket, kubelet)
		// A socket that nothing listens on may be left from an earlier runtime.
		if p.failed = err != nil; !isNoRuntime(err) {
			return seen
		}
		first, tried = cmp.Or(first, &seen), append(tried, socket)
	}
	guessed := kubelet.Unread != nil && cmp.Or(p.env.Host.ConfiguredRuntime(kubelet), p.answered) == ""
	if first != nil && guessed && p.env.Host.KubeletProcess(kubelet).Exists() {
		return probes.Outcome{Results: first.Results, Blind: fmt.Errorf(
			"the kubelet runs, but CRI has never answered at %s, so set --runtime.endpoint (%w)", strings.Join(tried, " or "), kubelet.Unread)}
	}
	if first != nil {
		return *first
	}
	if kubelet.Installed {
		return probes.Outcome{Blind: errors.New("a kubelet is set up here, but no CRI socket was found; set --runtime.endpoint")}
	}
	return probes.Outcome{Absent: true, Detail: "no container runtime is set up on this machine", Blind: kubelet.Unseen}
}

// isNoRuntime reports whether a failure shows that no CRI is at a socket, where
// silence would show one that hangs.
func isNoRuntime(err error) bool {
	return dial.KindOf(err) == dial.Refused || isUnimplemented(err) || errors.Is(err, fs.ErrNotExist)
}

func (p *check) checkSocket(ctx context.Context, socket string, kubelet *host.Kubelet) (probes.Outcome, error) {
	if !p.client.conn.IsOpen(p.env.Pace) || socket != p.answered {
		path, err := p.env.Host.Root.Resolve(socket)
		if err != nil {
			return probes.Outcome{Blind: err}, err
		}
		p.client.conn.SetEndpoint(host.Endpoint{Address: path, Socket: true, GRPC: true}, criConnectionAge, nil)
	}
	t := p.env.Trace("runtime", socket)
	snapshot, err := p.ask(ctx, t)
	results := []model.ProbeResult{t.Result(err)}
	if err == nil {
		p.answered = socket
		return probes.Saw(snapshot, p.name+" at "+socket, results...), nil
	}
	if isUnimplemented(err) && !kubelet.Installed && p.env.Host.RuntimeEndpoint == "" {
		return probes.Outcome{Absent: true, Detail: socket + " does not serve CRI, and no kubelet is set up", Blind: kubelet.Unseen}, err
	}
	if dial.KindOf(err) == dial.AgentLimit {
		return probes.Blind(t, err), err
	}
	daemon := p.env.Host.RuntimeProcess(socket, p.client.conn.PeerPID, &p.search)
	trouble := dial.Describe(err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// A missing socket is also how a missing mount looks.
		if mounted, _ := p.env.Host.Exists("/run"); p.answered == "" && (daemon.Exists() || !mounted) {
			return probes.Outcome{Blind: fmt.Errorf("%s is not among the host's files that the agent is given", socket), Results: results}, err
		}
		trouble = "is not running: its socket is gone"
	case isUnimplemented(err):
		trouble = "does not serve CRI"
	case dial.IsCallError(err):
		trouble = "answers with an error"
	case dial.StageOf(err) == criList.stage:
		trouble = "reports its status, but does not list its containers"
	}
	snapshot = model.Snapshot{Symptoms: []model.Symptom{{
		Problem:  runtimeUnresponsive,
		Summary:  "The container runtime at " + oneline.FromNode(socket) + " " + trouble,
		Evidence: probes.Evidence(socket + ": " + err.Error()),
	}}}
	// A process that does not hold the socket is some other runtime, such as Docker's.
	if dial.KindOf(err) != dial.Refused && !errors.Is(err, fs.ErrNotExist) {
		probes.AddProcess(&snapshot.Symptoms[0], daemon)
	}
	return probes.Saw(snapshot, socket, results...), err
}

func (p *check) ask(ctx context.Context, t *dial.Trace) (snapshot model.Snapshot, err error) {
	if !p.client.conn.IsOpen(p.env.Pace) {
		if p.name, err = p.client.version(ctx, t); err != nil {
			return snapshot, err
		}
	}
	unmet, err := p.client.unmetConditions(ctx, t)
	if err != nil {
		return snapshot, err
	}
	listing := p.failed || len(p.stopped) > 0 || p.env.IsDue(p.listedAt, listInterval)
	if listing {
		if err := p.client.listNothing(ctx, t); err != nil {
			return snapshot, err
		}
		p.listedAt = time.Now()
		if stopped, err := p.stoppedPods(ctx); err == nil {
			p.stopped = stopped
		}
	}
	snapshot.Symptoms = slices.Clone(p.stopped)
	if reason, ok := unmet[cri.RuntimeReady]; ok {
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{
			Problem: runtimeUnresponsive, Summary: "The container runtime says that it is not ready",
			Evidence: probes.Evidence("RuntimeReady=false " + reason),
		})
	} else if listing {
		snapshot.Working = []model.Component{model.Runtime}
		snapshot.Disproves = []model.Key{{Problem: runtimeUnresponsive}}
	}
	// NetworkReady only says that there is a CNI configuration, so being true
	// disproves nothing.
	if reason, ok := unmet[cri.NetworkReady]; ok {
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{
			Problem: podNetworkFailing, Summary: "The container runtime says that the pod network is not ready",
			Evidence: probes.Evidence("NetworkReady=false " + reason),
		})
	}
	return snapshot, nil
}

// Version asks the runtime at a socket for its name and version. It is empty if that fails.
func Version(ctx context.Context, env *probes.Env, socket string) string {
	var client criClient
	defer client.conn.Close()
	path, err := env.Host.Root.Resolve(socket)
	if err != nil {
		return ""
	}
	client.conn.SetEndpoint(host.Endpoint{Address: path, Socket: true, GRPC: true}, 0, nil)
	version, _ := client.version(ctx, env.Trace("runtime", socket)) // The runtime's own check reports a failure.
	return version
}
