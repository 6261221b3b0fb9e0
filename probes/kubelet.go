package probes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/observe"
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
}

func (p *kubeletProbe) close() { p.link.close() }

func (p *kubeletProbe) check(ctx context.Context) outcome {
	kubelet := p.survey.current(p.failed)
	if !kubelet.installed {
		p.close()
		return outcome{absent: true, detail: "no kubelet is set up on this machine", blind: kubelet.unseen}
	}
	if kubelet.healthz == "" {
		return p.checkProcess(kubelet)
	}
	p.link.aim(target{address: kubelet.healthz}, kubeletConnectionAge, nil)
	t := &trace{config: p.config, probe: "kubelet", target: kubelet.healthz}
	health, err := p.link.get(ctx, t, "healthz", "/healthz", kubeletLimit)
	var trouble string
	switch {
	case err != nil && kindOf(err) == ownFault:
		return t.blind(err)
	case err != nil:
		trouble = symptomOf(err) + " at " + kubelet.healthz
	case health.code >= http.StatusInternalServerError:
		t.reject()
		trouble = "fails its own health check"
		err = fmt.Errorf("healthz: HTTP %d %s", health.code, strings.Join(failingChecks(health.body), ", "))
	}
	if p.failed = err != nil; !p.failed {
		return saw(kubeletWorking(), kubelet.healthz, t.result(nil))
	}
	snapshot := kubeletDown(trouble, kubelet.healthz+": "+err.Error())
	readProcess(p.config.Procfs, "kubelet", kubelet.pid).addTo(&snapshot.Symptoms[0])
	return saw(snapshot, kubelet.healthz, t.result(err))
}

// checkProcess is all that is left when the health endpoint is turned off.
func (p *kubeletProbe) checkProcess(kubelet kubeletLayout) outcome {
	const detail = "the health endpoint is turned off, so only the process is watched"
	found := readProcess(p.config.Procfs, "kubelet", kubelet.pid)
	p.failed = !found.exists()
	switch {
	case found.stopped():
		snapshot := kubeletDown("is frozen")
		found.addTo(&snapshot.Symptoms[0])
		return saw(snapshot, detail)
	case found.exists():
		return saw(kubeletWorking(), detail)
	case p.survey.flags == nil:
		return outcome{blind: errors.New("the kubelet's health endpoint is turned off, and no kubelet process has been seen")}
	}
	return saw(kubeletDown("is not running", "no process is named kubelet"), detail)
}

func kubeletWorking() observe.Snapshot {
	return observe.Snapshot{Working: []catalog.Component{catalog.Kubelet}, Disproves: []observe.Key{{Problem: catalog.KubeletDown}}}
}

func kubeletDown(trouble string, seen ...string) observe.Snapshot {
	return observe.Snapshot{Symptoms: []observe.Symptom{{
		Problem: catalog.KubeletDown, Summary: "The kubelet " + trouble, Evidence: evidence(seen...),
	}}}
}
