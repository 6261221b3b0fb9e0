package probes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	kubeletLimit         = 3 * time.Second
	kubeletConnectionAge = time.Minute
)

type kubeletProbe struct {
	config *Config
	survey kubeletSurvey
	link   link
	failed bool
	// answered is the health endpoint that last answered.
	answered string
}

func (p *kubeletProbe) close() { p.link.close() }

func (p *kubeletProbe) check(ctx context.Context) outcome {
	kubelet := p.survey.current(p.failed)
	if !kubelet.installed {
		p.close()
		return outcome{absent: true, detail: "no kubelet is set up on this machine", blind: kubelet.unseen}
	}
	if kubelet.healthz == "" {
		return p.checkProcess()
	}
	p.link.aim(target{address: kubelet.healthz, orIPv6: true}, kubeletConnectionAge, nil)
	t := &trace{config: p.config, probe: "kubelet", target: kubelet.healthz}
	health, err := p.link.get(ctx, t, "healthz", "/healthz", kubeletLimit)
	if err == nil {
		p.answered = kubelet.healthz
	}
	address, daemon := p.link.reached(), process{}
	if p.failed = err != nil || health.code >= http.StatusInternalServerError; p.failed {
		daemon = p.survey.process()
	}
	var trouble string
	switch {
	case err != nil && kindOf(err) == ownFault:
		return t.blind(err)
	case kindOf(err) == refused && kubelet.healthzGuessed && p.answered != kubelet.healthz && daemon.exists() && !daemon.stopped():
		return t.blind(fmt.Errorf("the kubelet runs, but has never answered here, and its configuration may name another port: %w", kubelet.unread))
	case err != nil:
		if filtered := firewalled(ctx, p.config, address, err); filtered != nil {
			return outcome{blind: filtered, results: []model.ProbeResult{t.result(err)}}
		}
		trouble = symptomOf(err) + " at " + address
	case health.code >= http.StatusInternalServerError:
		t.reject()
		trouble = "fails its own health check"
		err = fmt.Errorf("healthz: HTTP %d %s", health.code, strings.Join(failingChecks(health.body), ", "))
	case health.code != http.StatusOK:
		t.reject()
		return t.blind(fmt.Errorf("healthz: HTTP %d, which is not a kubelet's answer", health.code))
	}
	if !p.failed {
		return saw(kubeletWorking(), address, t.result(nil))
	}
	snapshot := downSnapshot(trouble, address+": "+err.Error())
	daemon.addTo(&snapshot.Symptoms[0])
	return saw(snapshot, address, t.result(err))
}

// checkProcess is all that is left when the health endpoint is turned off.
func (p *kubeletProbe) checkProcess() outcome {
	const detail = "the health endpoint is turned off, so only the process is watched"
	found := p.survey.process()
	p.failed = !found.exists()
	switch {
	case found.stopped():
		snapshot := downSnapshot("is frozen")
		found.addTo(&snapshot.Symptoms[0])
		return saw(snapshot, detail)
	case found.exists():
		return saw(kubeletWorking(), detail)
	case p.survey.flags == nil:
		return outcome{blind: errors.New("the kubelet's health endpoint is turned off, and no kubelet process has been seen")}
	}
	return saw(downSnapshot("is not running", "no process is named kubelet"), detail)
}

func kubeletWorking() model.Snapshot {
	return model.Snapshot{Working: []model.Component{model.Kubelet}, Disproves: []model.Key{{Problem: kubeletDown}}}
}

func downSnapshot(trouble string, seen ...string) model.Snapshot {
	return model.Snapshot{Symptoms: []model.Symptom{{
		Problem: kubeletDown, Summary: "The kubelet " + trouble, Evidence: evidence(seen...),
	}}}
}
