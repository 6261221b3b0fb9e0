package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/host/kubeletconf"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	apiServerPort = "6443"
	// livezPath leaves out the one check that waits for another server, so that
	// a late answer is the API server's own doing.
	livezPath = "/livez?exclude=etcd"
	// keptLimit is short because running out of it only starts a staged probe.
	keptLimit  = 2 * time.Second
	livezLimit = 4 * time.Second
	// readyzLimit outlasts two etcd checks of two seconds each.
	readyzLimit      = 6 * time.Second
	apiConnectionAge = 7 * time.Second
)

type apiServerProbe struct {
	config    *Config
	survey    survey
	link      link
	readiness readiness
	search    processSearch
	// unready is set while the last that was seen of its readiness was a failure.
	unready bool
	// disabled is set while the last answer was that of a k3s without an API server.
	disabled bool
}

func (p *apiServerProbe) close() {
	p.link.close()
	p.readiness.link.close()
}

func (p *apiServerProbe) check(ctx context.Context) outcome {
	node := p.survey.current()
	if node.apiServer == nil {
		p.close()
		return outcome{absent: true, detail: "no API server belongs on this node", blind: node.unseen}
	}
	address := node.apiServer.address
	p.link.aim(node.apiServer.target(), apiConnectionAge, nil)
	t := &trace{config: p.config, probe: "apiserver", target: address}
	key := func(problem model.ProblemName) model.Key {
		return model.Key{Problem: problem, Subject: apiServerSubject(address)}
	}

	err := p.askLive(ctx, t)
	if p.disabled {
		return outcome{absent: true, detail: "the API server is disabled on this node"}
	}
	address = p.link.reached()
	if err != nil {
		p.readiness.link.close()
		if kindOf(err) == ownFault {
			return t.blind(err)
		}
		if kindOf(err) == refused && node.apiServer.guessed && p.link.dialed == "" {
			return t.blind(errors.New("kube-apiserver.service is enabled, but has never answered here; start it, or set --apiserver.address"))
		}
		p.unready = false
		return saw(model.Snapshot{Symptoms: []model.Symptom{p.explain(ctx, node.apiServer, err)}}, address, t.result(err))
	}
	snapshot := model.Snapshot{Disproves: []model.Key{key(apiServerTimeout), key(apiServerRefused)}}

	ready, err := p.readiness.ask(ctx, t, &p.link, node.apiServer)
	switch {
	case isWithheldError(err):
		seen := outcome{blind: fmt.Errorf("%s: %w", address, err), results: []model.ProbeResult{t.result(nil)}}
		// A snapshot would end the finding that it is not ready.
		if !p.unready {
			seen.snapshots = []model.Snapshot{snapshot}
		}
		return seen
	case err != nil && kindOf(err) == ownFault:
		return t.blind(err)
	case err != nil:
		snapshot.Symptoms = []model.Symptom{notReady(address, "its readiness check does not finish", err.Error())}
	case ready.code == http.StatusOK:
		snapshot.Disproves = append(snapshot.Disproves, key(apiServerNotReady))
		snapshot.Working = []model.Component{model.APIServer}
	default:
		t.reject()
		reason := fmt.Sprintf("it answers HTTP %d", ready.code)
		checks := failingChecks(ready.body)
		if len(checks) > 0 {
			reason = "failing checks: " + strings.Join(checks, ", ")
		}
		err = fmt.Errorf("readyz: %s", reason)
		snapshot.Symptoms = []model.Symptom{notReady(address, reason, fmt.Sprintf("GET /readyz: HTTP %d; %s", ready.code, reason))}
		if len(checks) > 0 && !strings.Contains(ready.body, "[-]etcd") {
			// A full etcd passes the check, yet stops the hooks that write.
			snapshot.Symptoms[0].OnlyBecause = []model.ProblemName{
				staticPodCrashLoop, staticPodBadCommand, staticPodMissing, staticPodInvalid,
				staticPodDuplicate, loopbackBroken, certificateExpired, etcdNoSpace,
			}
		}
	}
	p.unready = len(snapshot.Symptoms) > 0
	return saw(snapshot, address, t.result(err))
}

// askLive succeeds on any HTTP answer. Silence on a kept connection does not
// say why, so it is followed by a new one, stage by stage.
func (p *apiServerProbe) askLive(ctx context.Context, t *trace) error {
	if p.link.isOpen(p.config) {
		err := p.getLive(ctx, t, keptLimit)
		if err == nil || stageOf(err) != "livez" || kindOf(err) != timedOut {
			return err
		}
	}
	return p.getLive(ctx, t, livezLimit)
}

func (p *apiServerProbe) getLive(ctx context.Context, t *trace, limit time.Duration) error {
	live, err := p.link.get(ctx, t, "livez", livezPath, limit)
	if err == nil {
		p.disabled = live.code == http.StatusServiceUnavailable && strings.Contains(live.body, "apiserver disabled")
	}
	return err
}

// failingChecks picks the names from lines such as "[-]etcd failed: reason withheld".
func failingChecks(body string) []string {
	const most, longest = 8, 80
	var names []string
	for line := range strings.Lines(body) {
		rest, failed := strings.CutPrefix(line, "[-]")
		if words := strings.Fields(rest); failed && len(words) > 0 {
			if len(names) == most {
				return append(names, "and more")
			}
			names = append(names, brief(words[0][:min(len(words[0]), longest)]))
		}
	}
	return names
}

// apiServerSubject gives every name of loopback the subject that logs get.
func apiServerSubject(address string) string {
	if host, port, err := net.SplitHostPort(address); err == nil && (host == "localhost" || host == "::1") {
		return net.JoinHostPort(loopbackAddress, port)
	}
	return address
}

func notReady(address, reason, seen string) model.Symptom {
	return model.Symptom{
		Problem: apiServerNotReady, Subject: apiServerSubject(address),
		Summary:  fmt.Sprintf("The API server at %s answers but is not ready: %s", address, reason),
		Evidence: evidence(seen),
	}
}

// explain says why the API server gave no answer.
func (p *apiServerProbe) explain(ctx context.Context, server *apiServerLayout, err error) model.Symptom {
	address := p.link.reached()
	symptom := model.Symptom{
		Problem: apiServerTimeout, Subject: apiServerSubject(address), Evidence: evidence(address + ": " + err.Error()),
	}
	say := func(what string, seen ...string) {
		symptom.Summary = "The API server at " + address + " " + what
		symptom.Evidence = append(symptom.Evidence, evidence(seen...)...)
	}
	if kind := kindOf(err); kind == refused || kind == brokenOff {
		symptom.Problem = apiServerRefused
		say(symptomOf(err))
		return symptom
	}
	queue := readAcceptQueue(p.config.Procfs, address)
	switch stageOf(err) {
	case stageTCP:
		if queue.waiting > 0 && overflows(ctx, p.config, address) {
			say("does not accept connections: its accept queue is full", queue.String())
			symptom.Advice = []string{"The process holds its port but has stopped accepting."}
			break
		}
		say("cannot be reached: packets to it are dropped", queue.String(), p.tryNodeAddress(ctx, server))
		symptom.Advice = []string{"Loopback works on other ports, so look for a rule that drops this one, or for a list of allowed ports that lacks it. " + saveRules}
		symptom.OnlyBecause = []model.ProblemName{loopbackBroken, conntrackFull}
		return symptom
	case stageTLS:
		say(symptomOf(err), queue.String())
		symptom.Advice = []string{"The kernel accepts connections, but the process does not serve them. A starting API server does that until it reaches etcd."}
	default:
		say("finishes the TLS handshake, but the request hangs")
	}
	var daemon process
	if queue.listening() {
		serves := func(candidate procfs.Proc) bool { return p.mayServe(candidate, address, queue) }
		daemon = p.search.find(p.config, "kube-apiserver", serves)
	}
	if len(symptom.Advice) > 0 {
		symptom.Advice[0] += " " + inspection(daemon, address)
	}
	daemon.addTo(&symptom)
	return symptom
}

// inspection goes by the PID, since other clusters' servers have the same name.
func inspection(daemon process, address string) string {
	const ps = "whether it waits for a disk or is starved, with `ps -o pid,stat,wchan:20,pcpu,rss -p "
	if daemon.exists() {
		return "See " + ps + strconv.Itoa(daemon.pid) + "`."
	}
	return "Find the process with `sudo ss -ltnp sport = :" + target{address: address}.port() + "`, and see " + ps + "NUMBER`."
}

// mayServe tells the API server at address from others on the node, such as a
// hosted cluster's. Which process holds a socket is hidden from an agent with no
// capabilities, so this goes by the address in its flags and by its network
// namespace, which must have the same listener.
func (p *apiServerProbe) mayServe(candidate procfs.Proc, address string, queue acceptQueue) bool {
	arguments, _ := candidate.CmdLine()
	flags, wanted := kubeletconf.ParseFlags(arguments), target{address: address}
	host := target{address: apiServerSubject(address)}.host()
	bound := target{address: apiServerSubject(net.JoinHostPort(boundHost(flags["bind-address"], host), wanted.port()))}.host()
	// A pod has one PID namespace below the node's, and a nested cluster's has more.
	if cmp.Or(flags["secure-port"], apiServerPort) != wanted.port() || bound != host || nesting(candidate) > 1 {
		return false
	}
	its := readAcceptQueue(filepath.Join(p.config.Procfs, strconv.Itoa(candidate.PID)), address)
	return slices.ContainsFunc(its.sockets, func(socket string) bool { return slices.Contains(queue.sockets, socket) })
}

// tryNodeAddress is a control: the same server, by the node's own address.
func (p *apiServerProbe) tryNodeAddress(ctx context.Context, server *apiServerLayout) string {
	host, port, _ := net.SplitHostPort(server.address)
	if !isLoopback(host) {
		return ""
	}
	own := server.advertised
	if net.ParseIP(own) == nil {
		own = nodeAddress()
	}
	if own == "" || own == host {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, controlLimit)
	defer cancel()
	control := link{target: target{address: net.JoinHostPort(own, port), secure: true}}
	defer control.close()
	if _, err := control.get(ctx, &trace{config: p.config}, "livez", livezPath, livezLimit); err != nil {
		return "control: at the node's own address, " + control.target.address + ", it " + symptomOf(err)
	}
	return "control: it answers at the node's own address, " + control.target.address
}
