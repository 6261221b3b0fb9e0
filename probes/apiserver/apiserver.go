// Package apiserver checks the local API server in stages: TCP, TLS, /livez and /readyz.
package apiserver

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

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/firewall"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "apiserver", Area: "API server", Watches: model.APIServer,
	Interval: 2 * time.Second, Retry: time.Second,
	NeedsLoopback: true, TimesRequests: true, ChartsConnecting: true,
	New: func(env *probes.Env) probes.Check { return &check{env: env, readiness: readiness{env: env}} },
}

const (
	// keptLimit is short because running out of it only starts a staged attempt.
	keptLimit        = 2 * time.Second
	apiConnectionAge = 7 * time.Second
)

type check struct {
	env       *probes.Env
	conn      dial.Conn
	readiness readiness
	search    host.ProcessSearch
	// unready is set while the last that was seen of its readiness was a failure.
	unready bool
	// disabled is set while the last answer was that of a k3s without an API server.
	disabled bool
}

func (p *check) Close() {
	p.conn.Close()
	p.readiness.conn.Close()
}

func (p *check) Check(ctx context.Context) probes.Outcome {
	node := p.env.Host.ControlPlane()
	if node.APIServer == nil {
		p.Close()
		return probes.Outcome{Absent: true, Detail: "no API server belongs on this node", Blind: node.Unseen}
	}
	address := node.APIServer.Address
	p.conn.SetEndpoint(node.APIServer.Endpoint(), apiConnectionAge, nil)
	t := p.env.Trace("apiserver", address)
	key := func(problem model.ProblemName) model.Key {
		return model.Key{Problem: problem, Subject: apiServerSubject(address)}
	}

	err := p.askLive(ctx, t)
	if p.disabled {
		return probes.Outcome{Absent: true, Detail: "the API server is disabled on this node"}
	}
	address = p.conn.Address()
	if err != nil {
		p.readiness.conn.Close()
		if dial.KindOf(err) == dial.AgentLimit {
			return probes.Blind(t, err)
		}
		if dial.KindOf(err) == dial.Refused && node.APIServer.KnownOnlyByUnit && p.conn.Dialed == "" {
			return probes.Blind(t, errors.New("kube-apiserver.service is enabled, but has never answered here; start it, or set --apiserver.address"))
		}
		p.unready = false
		return probes.Saw(model.Snapshot{Symptoms: []model.Symptom{p.explain(ctx, node.APIServer, err)}}, address, t.Result(err))
	}
	snapshot := model.Snapshot{Disproves: []model.Key{key(apiServerTimeout), key(apiServerRefused)}}

	ready, err := p.readiness.ask(ctx, t, &p.conn, node.APIServer)
	switch {
	case isHiddenError(err):
		seen := probes.Outcome{Blind: fmt.Errorf("%s: %w", address, err), Results: []model.ProbeResult{t.Result(nil)}}
		// A snapshot would end the finding that it is not ready.
		if !p.unready {
			seen.Snapshots = []model.Snapshot{snapshot}
		}
		return seen
	case err != nil && dial.KindOf(err) == dial.AgentLimit:
		return probes.Blind(t, err)
	case err != nil:
		snapshot.Symptoms = []model.Symptom{notReady(address, "its readiness check does not finish", err.Error())}
	case ready.Code == http.StatusOK:
		snapshot.Disproves = append(snapshot.Disproves, key(apiServerNotReady))
		snapshot.Working = []model.Component{model.APIServer}
	default:
		t.FailLastStage()
		reason := fmt.Sprintf("it answers HTTP %d", ready.Code)
		checks := dial.FailingChecks(ready.Body)
		if len(checks) > 0 {
			reason = "failing checks: " + strings.Join(checks, ", ")
		}
		err = fmt.Errorf("readyz: %s", reason)
		snapshot.Symptoms = []model.Symptom{notReady(address, reason, fmt.Sprintf("GET /readyz: HTTP %d; %s", ready.Code, reason))}
		if len(checks) > 0 && !strings.Contains(ready.Body, "[-]etcd") {
			// A full etcd passes the check, yet stops the hooks that write.
			snapshot.Symptoms[0].OnlyBecause = []model.Explanation{"kube-apiserver", "loopback", "EtcdNoSpace"}
		}
	}
	p.unready = len(snapshot.Symptoms) > 0
	return probes.Saw(snapshot, address, t.Result(err))
}

// askLive succeeds on any HTTP answer. Silence on a kept connection does not
// say why, so it is followed by a new one, stage by stage.
func (p *check) askLive(ctx context.Context, t *dial.Trace) error {
	if p.conn.IsOpen(p.env.Pace) {
		err := p.getLive(ctx, t, keptLimit)
		if err == nil || dial.StageOf(err) != "livez" || dial.KindOf(err) != dial.TimedOut {
			return err
		}
	}
	return p.getLive(ctx, t, dial.LivezLimit)
}

func (p *check) getLive(ctx context.Context, t *dial.Trace, limit time.Duration) error {
	live, err := p.conn.Get(ctx, t, "livez", host.LivezPath, limit)
	if err == nil {
		p.disabled = live.Code == http.StatusServiceUnavailable && strings.Contains(live.Body, "apiserver disabled")
	}
	return err
}

// apiServerSubject gives every name of loopback the subject that logs get.
func apiServerSubject(address string) string {
	if hostName, port, err := net.SplitHostPort(address); err == nil && (hostName == "localhost" || hostName == "::1") {
		return net.JoinHostPort(host.LoopbackAddress, port)
	}
	return address
}

func notReady(address, reason, seen string) model.Symptom {
	return model.Symptom{
		Problem: apiServerNotReady, Subject: apiServerSubject(address),
		Summary:  fmt.Sprintf("The API server at %s answers but is not ready: %s", address, reason),
		Evidence: probes.Evidence(seen),
	}
}

// explain says why the API server gave no answer.
func (p *check) explain(ctx context.Context, server *host.APIServer, err error) model.Symptom {
	address := p.conn.Address()
	symptom := model.Symptom{
		Problem: apiServerTimeout, Subject: apiServerSubject(address), Evidence: probes.Evidence(address + ": " + err.Error()),
	}
	say := func(what string, seen ...string) {
		symptom.Summary = "The API server at " + address + " " + what
		symptom.Evidence = append(symptom.Evidence, probes.Evidence(seen...)...)
	}
	if kind := dial.KindOf(err); kind == dial.Refused || kind == dial.Broken {
		symptom.Problem = apiServerRefused
		say(dial.Describe(err))
		return symptom
	}
	queue := dial.ReadAcceptQueue(p.env.Host.Procfs, address)
	switch dial.StageOf(err) {
	case dial.StageTCP:
		if queue.Waiting > 0 && dial.Overflows(ctx, p.env.Host.Procfs, address) {
			say("does not accept connections: its accept queue is full", queue.String())
			symptom.Advice = []string{"The process holds its port but has stopped accepting."}
			break
		}
		say("cannot be reached: packets to it are dropped", queue.String(), p.tryNodeAddress(ctx, server))
		symptom.Evidence = append(symptom.Evidence, probes.Evidence(firewall.Against(address)...)...)
		symptom.Advice = []string{"Loopback works on other ports, so look for a rule that drops this one, or for a list of allowed ports that lacks it. " + dial.SaveFirewallRules}
		symptom.OnlyBecause, symptom.Unexpected = []model.Explanation{"loopback", "connections"}, true
		return symptom
	case dial.StageTLS:
		say(dial.Describe(err), queue.String())
		symptom.Advice = []string{"The kernel accepts connections, but the process does not serve them. A starting API server does that until it reaches etcd."}
	default:
		say("finishes the TLS handshake, but the request hangs")
	}
	var daemon host.Process
	if queue.Listening() {
		serves := func(candidate procfs.Proc) bool { return p.mayServe(candidate, address, queue) }
		daemon = p.search.Find(p.env.Host, "kube-apiserver", serves)
	}
	if len(symptom.Advice) > 0 {
		symptom.Advice[0] += " " + inspection(daemon, address)
	}
	probes.AddProcess(&symptom, daemon)
	return symptom
}

// inspection goes by the PID, since other clusters' servers have the same name.
func inspection(daemon host.Process, address string) string {
	const ps = "whether it waits for a disk or is starved, with `ps -o pid,stat,wchan:20,pcpu,rss -p "
	if daemon.Exists() {
		return "See " + ps + strconv.Itoa(daemon.PID) + "`."
	}
	return "Find the process with `sudo ss -ltnp sport = :" + host.Endpoint{Address: address}.Port() + "`, and see " + ps + "NUMBER`."
}

// mayServe tells the API server at address from others on the node, such as a
// hosted cluster's. Which process holds a socket is hidden from an agent with no
// capabilities, so this goes by the address in its flags and by its network
// namespace, which must have the same listener.
func (p *check) mayServe(candidate procfs.Proc, address string, queue dial.AcceptQueue) bool {
	arguments, _ := candidate.CmdLine()
	flags, wanted := host.ParseFlags(arguments), host.Endpoint{Address: address}
	hostName := host.Endpoint{Address: apiServerSubject(address)}.Host()
	bound := host.Endpoint{Address: apiServerSubject(net.JoinHostPort(host.BoundHost(flags["bind-address"], hostName), wanted.Port()))}.Host()
	// A pod has one PID namespace below the node's, and a nested cluster's has more.
	if cmp.Or(flags["secure-port"], host.APIServerPort) != wanted.Port() || bound != hostName || host.PIDNamespaceDepth(candidate) > 1 {
		return false
	}
	its := dial.ReadAcceptQueue(filepath.Join(p.env.Host.Procfs, strconv.Itoa(candidate.PID)), address)
	return slices.ContainsFunc(its.Sockets, func(socket string) bool { return slices.Contains(queue.Sockets, socket) })
}

// tryNodeAddress is a control: the same server, by the node's own address.
func (p *check) tryNodeAddress(ctx context.Context, server *host.APIServer) string {
	hostName, port, _ := net.SplitHostPort(server.Address)
	if !host.IsLoopback(hostName) {
		return ""
	}
	own := server.Advertised
	if net.ParseIP(own) == nil {
		own = host.NodeAddress()
	}
	if own == "" || own == hostName {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, dial.ControlLimit)
	defer cancel()
	control := dial.Conn{Endpoint: host.Endpoint{Address: net.JoinHostPort(own, port), Secure: true}}
	defer control.Close()
	if _, err := control.Get(ctx, &dial.Trace{Pace: p.env.Pace}, "livez", host.LivezPath, dial.LivezLimit); err != nil {
		return "control: at the node's own address, " + control.Endpoint.Address + ", it " + dial.Describe(err)
	}
	return "control: it answers at the node's own address, " + control.Endpoint.Address
}
