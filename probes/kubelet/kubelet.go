// Package kubelet checks the kubelet's health endpoint.
package kubelet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "kubelet", Area: "Kubelet", Watches: model.Kubelet,
	Interval: 5 * time.Second, Retry: 2 * time.Second,
	NeedsLoopback: true, TimesRequests: true,
	New: func(env *probes.Env) probes.Check { return &check{env: env} },
}

const (
	kubeletLimit         = 3 * time.Second
	kubeletConnectionAge = time.Minute
)

type check struct {
	env    *probes.Env
	conn   dial.Conn
	failed bool
	// answered is the health endpoint that last answered.
	answered string
}

func (p *check) Close() { p.conn.Close() }

func (p *check) Check(ctx context.Context) probes.Outcome {
	kubelet := p.env.Host.Kubelet(p.failed)
	if !kubelet.Installed {
		p.Close()
		return probes.Outcome{Absent: true, Detail: "no kubelet is set up on this machine", Blind: kubelet.Unseen}
	}
	if kubelet.Healthz == "" {
		return p.checkProcess(kubelet)
	}
	p.conn.SetEndpoint(host.Endpoint{Address: kubelet.Healthz, OrIPv6: true}, kubeletConnectionAge, nil)
	t := p.env.Trace("kubelet", kubelet.Healthz)
	health, err := p.conn.Get(ctx, t, "healthz", "/healthz", kubeletLimit)
	if p.env.Host.NoteKubeletAnswers(err == nil); err == nil {
		p.answered = kubelet.Healthz
	}
	address, daemon := p.conn.Address(), host.Process{}
	if p.failed = err != nil || health.Code >= http.StatusInternalServerError; p.failed {
		daemon = p.env.Host.KubeletProcess(kubelet)
	}
	var trouble string
	switch {
	case err != nil && dial.KindOf(err) == dial.AgentLimit:
		return probes.Blind(t, err)
	case dial.KindOf(err) == dial.Refused && kubelet.HealthzGuessed && p.answered != kubelet.Healthz && daemon.Exists() && !daemon.Stopped():
		return probes.Blind(t, fmt.Errorf("the kubelet runs, but has never answered here, and its configuration may name another port: %w", kubelet.Unread))
	case err != nil:
		if filtered := dial.Firewalled(ctx, p.env.Pace, p.env.Host.Procfs, address, err); filtered != nil {
			return probes.Outcome{Blind: filtered, Results: []model.ProbeResult{t.Result(err)}}
		}
		trouble = dial.Describe(err) + " at " + address
	case health.Code >= http.StatusInternalServerError:
		t.FailLastStage()
		trouble = "fails its own health check"
		err = fmt.Errorf("healthz: HTTP %d %s", health.Code, strings.Join(dial.FailingChecks(health.Body), ", "))
	case health.Code != http.StatusOK:
		t.FailLastStage()
		return probes.Blind(t, fmt.Errorf("healthz: HTTP %d, which is not a kubelet's answer", health.Code))
	}
	if !p.failed {
		return probes.Saw(kubeletWorking(), address, t.Result(nil))
	}
	snapshot := downSnapshot(trouble, address+": "+err.Error())
	probes.AddProcess(&snapshot.Symptoms[0], daemon)
	return probes.Saw(snapshot, address, t.Result(err))
}

// checkProcess is all that is left when the health endpoint is turned off.
func (p *check) checkProcess(kubelet *host.Kubelet) probes.Outcome {
	const detail = "the health endpoint is turned off, so only the process is watched"
	found := p.env.Host.KubeletProcess(kubelet)
	p.failed = !found.Exists()
	switch {
	case found.Stopped():
		snapshot := downSnapshot("is frozen")
		probes.AddProcess(&snapshot.Symptoms[0], found)
		return probes.Saw(snapshot, detail)
	case found.Exists():
		return probes.Saw(kubeletWorking(), detail)
	case !kubelet.WasSeenRunning():
		return probes.Outcome{Blind: errors.New("the kubelet's health endpoint is turned off, and no kubelet process has been seen")}
	}
	return probes.Saw(downSnapshot("is not running", "no process is named kubelet"), detail)
}

func kubeletWorking() model.Snapshot {
	return model.Snapshot{Working: []model.Component{model.Kubelet}, Disproves: []model.Key{{Problem: kubeletDown}}}
}

func downSnapshot(trouble string, seen ...string) model.Snapshot {
	return model.Snapshot{Symptoms: []model.Symptom{{
		Problem: kubeletDown, Summary: "The kubelet " + trouble, Evidence: probes.Evidence(seen...),
	}}}
}
