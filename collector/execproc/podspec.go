package execproc

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

type probeKind string

const (
	livenessProbe  probeKind = "liveness"
	readinessProbe probeKind = "readiness"
	startupProbe   probeKind = "startup"
)

// containerSpec is all that is kept of a pod's container. It never changes.
type containerSpec struct {
	names  model.Container
	probes []probeSpec
}

// probeSpec is an exec probe.
type probeSpec struct {
	kind            probeKind
	command         []string
	timeout, period time.Duration
}

// apiPod is the part of a Pod that is decoded. Environments, which may hold
// secrets, are not.
type apiPod struct {
	Metadata struct {
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
		UID         string `json:"uid"`
		Annotations struct {
			StaticUID string `json:"kubernetes.io/config.mirror"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Containers     []apiContainer `json:"containers"`
		InitContainers []apiContainer `json:"initContainers"`
	} `json:"spec"`
	Status struct {
		Phase          string      `json:"phase"`
		Containers     []apiStatus `json:"containerStatuses"`
		InitContainers []apiStatus `json:"initContainerStatuses"`
	} `json:"status"`
}

type apiContainer struct {
	Name      string   `json:"name"`
	Liveness  apiProbe `json:"livenessProbe"`
	Readiness apiProbe `json:"readinessProbe"`
	Startup   apiProbe `json:"startupProbe"`
}

type apiProbe struct {
	Exec struct {
		Command []string `json:"command"`
	} `json:"exec"`
	TimeoutSeconds int32 `json:"timeoutSeconds"`
	PeriodSeconds  int32 `json:"periodSeconds"`
}

type apiStatus struct {
	Name        string `json:"name"`
	ContainerID string `json:"containerID"`
	Started     bool   `json:"started"`
}

type podKey struct{ namespace, name string }

// pod is all that is kept of a Pod.
type pod struct {
	key                podKey
	containers         []*containerSpec
	finished, isMirror bool
}

func (p *apiPod) reduce() pod {
	return pod{
		key: podKey{p.Metadata.Namespace, p.Metadata.Name}, containers: p.containers(),
		finished: p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed", isMirror: p.Metadata.Annotations.StaticUID != "",
	}
}

// running returns no containers for a pod that has finished.
func (p pod) running() []*containerSpec {
	if p.finished {
		return nil
	}
	return p.containers
}

func (p *apiPod) containers() []*containerSpec {
	statuses := slices.Concat(p.Status.Containers, p.Status.InitContainers)
	var specs []*containerSpec
	for _, c := range slices.Concat(p.Spec.Containers, p.Spec.InitContainers) {
		var status apiStatus
		if i := slices.IndexFunc(statuses, func(s apiStatus) bool { return s.Name == c.Name }); i >= 0 {
			status = statuses[i]
		}
		_, id, _ := strings.Cut(status.ContainerID, "://")
		spec := &containerSpec{names: model.Container{
			Namespace: p.Metadata.Namespace, Pod: p.Metadata.Name, Name: c.Name,
			UID: cmp.Or(p.Metadata.Annotations.StaticUID, p.Metadata.UID), ID: id,
		}}
		spec.addProbe(livenessProbe, c.Liveness)
		spec.addProbe(readinessProbe, c.Readiness)
		if !status.Started {
			spec.addProbe(startupProbe, c.Startup)
		}
		specs = append(specs, spec)
	}
	return specs
}

func (s *containerSpec) addProbe(kind probeKind, probe apiProbe) {
	// No more of a command is kept than is read of a process.
	var command []string
	room := 2 * maxCommandBytes
	for _, word := range probe.Exec.Command {
		if room <= 0 {
			break
		}
		command = append(command, safetext.Truncate(word, room))
		room -= len(word) + 1
	}
	if len(command) == 0 {
		return
	}
	spec := probeSpec{kind: kind, command: command, timeout: time.Second, period: defaultPeriod}
	if probe.TimeoutSeconds > 0 {
		spec.timeout = time.Duration(probe.TimeoutSeconds) * time.Second
	}
	if probe.PeriodSeconds > 0 {
		spec.period = time.Duration(probe.PeriodSeconds) * time.Second
	}
	s.probes = append(s.probes, spec)
}
