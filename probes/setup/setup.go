// Package setup checks that the node's settings and files agree with each other, so
// that a trap is reported before a restart springs it. What cannot be known for
// certain is never a finding.
package setup

import (
	"context"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "setup", Area: "Kubelet", Interval: 5 * time.Second,
	New: func(env *probes.Env) probes.Check {
		return &check{env: env, hadAddress: map[netip.Addr]bool{}, runtime: host.ProcessSearch{Routine: true}}
	},
}

// fullInterval is how often everything is looked at, even if no file has changed.
const fullInterval = 30 * time.Second

type check struct {
	env *probes.Env
	// last is the latest inspection, which stands while it found nothing and its files are unchanged.
	last *inspection
	// hadAddress holds the advertised addresses that were once on an interface.
	hadAddress map[netip.Addr]bool
	runtime    host.ProcessSearch
}

// inspection is one look at everything.
type inspection struct {
	*check
	host *host.View
	at   time.Time
	machine
	pods     []model.StaticPod
	stamps   map[string]string
	symptoms []model.Symptom
	// unseen lists the files that are not among the agent's mounts.
	unseen []string
}

// machine is what an inspection depends on apart from files.
type machine struct{ hostName, swap string }

func machineOf(view *host.View) machine {
	m := machine{hostName: view.HostName()}
	if fs, err := procfs.NewFS(view.Procfs); err == nil {
		if swaps, _ := fs.Swaps(); len(swaps) > 0 { // A kernel without swap has no such file.
			m.swap = swaps[0].Filename
		}
	}
	return m
}

func (c *check) Check(ctx context.Context) probes.Outcome {
	view := c.env.Host
	kubelet := view.KubeletFiles()
	if kubelet.Config == "" && kubelet.Flags == nil {
		return probes.Outcome{Absent: true, Detail: "no kubelet is known to run as a program of its own"}
	}
	if !c.last.stands() {
		i := &inspection{check: c, host: view, at: time.Now(), machine: machineOf(view), pods: view.StaticPods(), stamps: map[string]string{}}
		i.runtimeSetup(ctx, kubelet.Config, i.kubeletSetup(kubelet))
		for index := range i.pods {
			i.podSetup(ctx, &i.pods[index])
		}
		c.last = i
	}
	detail := model.Count(len(c.last.stamps), "file") + " checked"
	if len(c.last.unseen) > 0 {
		detail += "; cannot see " + oneline.FromNode(strings.Join(c.last.unseen, ", "))
	}
	return probes.Saw(model.Snapshot{Symptoms: slices.Clone(c.last.symptoms)}, detail)
}

func (i *inspection) stands() bool {
	if i == nil || len(i.symptoms) > 0 || i.env.IsDue(i.at, fullInterval) || i.machine != machineOf(i.host) ||
		!reflect.DeepEqual(i.pods, i.host.StaticPods()) {
		return false
	}
	for file, stamp := range i.stamps {
		if i.host.Stamp(file) != stamp {
			return false
		}
	}
	return true
}

// look notes that the result depends on the file, and says whether it is there.
func (i *inspection) look(file string) host.Presence {
	const named = 4
	i.stamps[file] = i.host.Stamp(file)
	presence := i.host.PresenceOf(file)
	if presence == host.Unseen && len(i.unseen) < named && !slices.Contains(i.unseen, file) {
		i.unseen = append(i.unseen, file)
	}
	return presence
}

func (i *inspection) read(file string) (content []byte, ok bool) {
	const largest = 1 << 20
	if i.look(file) != host.Present {
		return nil, false
	}
	content, err := i.host.Root.ReadFile(file, largest)
	return content, err == nil
}

// wasAccepted reports whether a running process has started with the file as it is.
// Its own parser then knows better than ours.
func (i *inspection) wasAccepted(file string, by host.Process) bool {
	const failedStart = 30 * time.Second
	info, err := i.host.Root.Stat(file)
	started := i.host.StartOf(by)
	return err == nil && started.After(info.ModTime()) && time.Since(started) > failedStart
}

// report dates the fault by the latest write to the files that make it, so that it can
// explain what was logged before the agent looked.
func (i *inspection) report(s model.Symptom, files ...string) {
	for _, file := range files {
		if info, err := i.host.Root.Stat(file); err == nil && file != "" {
			s.Since = model.Later(s.Since, model.Earlier(info.ModTime(), i.at))
		}
	}
	if !slices.ContainsFunc(i.symptoms, func(old model.Symptom) bool { return old.Problem == s.Problem && old.Subject == s.Subject }) {
		i.symptoms = append(i.symptoms, s)
	}
}

func shown(name string) string { return oneline.FromNode(name) }
