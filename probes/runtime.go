package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/host/kubeletconf"
	"github.com/nodediag/nodediag/internal/model"
)

const listInterval = 10 * time.Second

// knownRuntime is a runtime's usual socket, systemd service and process name.
type knownRuntime struct{ socket, service, process string }

// knownRuntimes ends with containerd's socket, since that also runs beside the
// others, for Docker.
var knownRuntimes = []knownRuntime{
	{"/run/k3s/containerd/containerd.sock", "", "containerd"},
	{"/run/crio/crio.sock", "crio", "crio"},
	{"/run/cri-dockerd.sock", "cri-docker", "cri-dockerd"},
	{"/run/dockershim.sock", "", "dockerd"},
	{"/run/containerd/containerd.sock", "containerd", "containerd"},
}

type runtimeProbe struct {
	config  *Config
	kubelet kubeletSurvey
	client  criClient

	// answered is the socket that last answered, and name what it said it was.
	answered, name string
	listedAt       time.Time
	failed         bool
	search         processSearch
}

func (p *runtimeProbe) close() { p.client.link.close() }

func (p *runtimeProbe) check(ctx context.Context) outcome {
	kubelet := p.kubelet.current(p.failed)
	var first *outcome
	var tried []string
	for _, socket := range p.sockets(kubelet) {
		seen, err := p.checkSocket(ctx, socket, kubelet)
		// A socket that nothing listens on may be left from an earlier runtime.
		if p.failed = err != nil; !isNoRuntime(err) {
			return seen
		}
		first, tried = cmp.Or(first, &seen), append(tried, socket)
	}
	guessed := kubelet.unread != nil && cmp.Or(p.config.RuntimeEndpoint, kubelet.runtimeEndpoint, p.answered) == ""
	if first != nil && guessed && p.kubelet.process().exists() {
		return outcome{results: first.results, blind: fmt.Errorf(
			"the kubelet runs, but CRI has never answered at %s, so set --runtime.endpoint (%w)", strings.Join(tried, " or "), kubelet.unread)}
	}
	if first != nil {
		return *first
	}
	if kubelet.installed {
		return outcome{blind: errors.New("a kubelet is set up here, but no CRI socket was found; set --runtime.endpoint")}
	}
	return outcome{absent: true, detail: "no container runtime is set up on this machine", blind: kubelet.unseen}
}

// isNoRuntime reports whether a failure shows that no CRI is at a socket, where
// silence would show one that hangs.
func isNoRuntime(err error) bool {
	return kindOf(err) == refused || isUnimplemented(err) || errors.Is(err, fs.ErrNotExist)
}

// sockets lists the host paths at which the runtime is, or ought to be.
func (p *runtimeProbe) sockets(kubelet kubeletLayout) []string {
	endpoint := cmp.Or(p.config.RuntimeEndpoint, kubelet.runtimeEndpoint)
	if kubelet.installed {
		endpoint = cmp.Or(endpoint, p.answered)
	}
	if endpoint != "" {
		socket := strings.TrimPrefix(endpoint, "unix://")
		// /var/run is a link to /run, which may be all that is mounted.
		if rest, ok := strings.CutPrefix(socket, "/var/run/"); ok {
			if there, _ := exists(p.config.Root, "/var/run"); !there {
				socket = "/run/" + rest
			}
		}
		return []string{socket}
	}
	var present, expected []string
	for _, known := range knownRuntimes {
		if there, err := exists(p.config.Root, known.socket); there || err != nil {
			present = append(present, known.socket)
		} else if known.service != "" && isEnabled(p.config, known.service) {
			expected = append(expected, known.socket)
		}
	}
	if len(present) == 0 {
		return expected
	}
	return present
}

func (p *runtimeProbe) checkSocket(ctx context.Context, socket string, kubelet kubeletLayout) (outcome, error) {
	if !p.client.link.isOpen(p.config) || socket != p.answered {
		path, err := p.config.Root.Resolve(socket)
		if err != nil {
			return outcome{blind: err}, err
		}
		p.client.link.aim(target{address: path, socket: true, grpc: true}, criConnectionAge, nil)
	}
	t := &trace{config: p.config, probe: "runtime", target: socket}
	snapshot, err := p.ask(ctx, t)
	results := []model.ProbeResult{t.result(err)}
	if err == nil {
		p.answered = socket
		return saw(snapshot, p.name+" at "+socket, results...), nil
	}
	if isUnimplemented(err) && !kubelet.installed && p.config.RuntimeEndpoint == "" {
		return outcome{absent: true, detail: socket + " does not serve CRI, and no kubelet is set up", blind: kubelet.unseen}, err
	}
	if kindOf(err) == ownFault {
		return t.blind(err), err
	}
	daemon := p.process(socket)
	trouble := symptomOf(err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// A missing socket is also how a missing mount looks.
		if mounted, _ := exists(p.config.Root, "/run"); p.answered == "" && (daemon.exists() || !mounted) {
			return outcome{blind: fmt.Errorf("%s is not among the host's files that the agent is given", socket), results: results}, err
		}
		trouble = "is not running: its socket is gone"
	case isUnimplemented(err):
		trouble = "does not serve CRI"
	case isCallError(err):
		trouble = "answers with an error"
	case stageOf(err) == criList.stage:
		trouble = "reports its status, but does not list its containers"
	}
	snapshot = model.Snapshot{Symptoms: []model.Symptom{{
		Problem:  runtimeUnresponsive,
		Summary:  "The container runtime at " + brief(socket) + " " + trouble,
		Evidence: evidence(socket + ": " + err.Error()),
	}}}
	// A process that does not hold the socket is some other runtime, such as Docker's.
	if kindOf(err) != refused && !errors.Is(err, fs.ErrNotExist) {
		daemon.addTo(&snapshot.Symptoms[0])
	}
	return saw(snapshot, socket, results...), err
}

func (p *runtimeProbe) ask(ctx context.Context, t *trace) (snapshot model.Snapshot, err error) {
	if !p.client.link.isOpen(p.config) {
		if p.name, err = p.client.version(ctx, t); err != nil {
			return snapshot, err
		}
	}
	unmet, err := p.client.unmetConditions(ctx, t)
	if err != nil {
		return snapshot, err
	}
	listing := p.failed || p.config.isDue(p.listedAt, listInterval)
	if listing {
		if err := p.client.listNothing(ctx, t); err != nil {
			return snapshot, err
		}
		p.listedAt = time.Now()
	}
	if reason, ok := unmet["RuntimeReady"]; ok {
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{
			Problem: runtimeUnresponsive, Summary: "The container runtime says that it is not ready",
			Evidence: evidence("RuntimeReady=false " + reason),
		})
	} else if listing {
		snapshot.Working = []model.Component{model.Runtime}
		snapshot.Disproves = []model.Key{{Problem: runtimeUnresponsive}}
	}
	// NetworkReady only says that there is a CNI configuration, so being true
	// disproves nothing.
	if reason, ok := unmet["NetworkReady"]; ok {
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{
			Problem: podNetworkFailing, Summary: "The container runtime says that the pod network is not ready",
			Evidence: evidence("NetworkReady=false " + reason),
		})
	}
	return snapshot, nil
}

// process is the one behind a socket, if the socket is a known one.
func (p *runtimeProbe) process(socket string) process {
	for _, known := range knownRuntimes {
		if strings.HasSuffix(socket, known.socket) {
			if holder := p.config.ownProcess(known.process, p.client.link.peerPID); holder.exists() {
				return holder
			}
			return p.search.find(p.config, known.process, func(candidate procfs.Proc) bool {
				return p.config.isNodeDaemon(candidate) && !servesAnother(candidate, socket)
			})
		}
	}
	return process{}
}

// servesAnother reports whether a runtime's command line shows that socket is not its own.
func servesAnother(candidate procfs.Proc, socket string) bool {
	arguments, _ := candidate.CmdLine()
	flags := kubeletconf.ParseFlags(arguments)
	if i := slices.Index(arguments, "-a"); i >= 0 && i+1 < len(arguments) {
		flags["address"] = arguments[i+1]
	}
	if address := cmp.Or(flags["address"], flags["listen"]); address != "" {
		return strings.TrimPrefix(address, "/var") != strings.TrimPrefix(socket, "/var")
	}
	// dockerd writes this configuration for a containerd of its own.
	return strings.Contains(flags["config"], "/docker/containerd/")
}
