// Package execproc finds exec probes that hang, and the processes that they
// leave behind, in /proc. The worst hang logs nothing for two minutes.
//
// It needs the host's PID namespace and no capability. conmon's arguments say
// which execs are probes; under containerd and conmon-rs only the pod's spec
// does, which is what Pods is for.
package execproc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

const (
	scope = "exec"
	// scanInterval is the mean. It varies so as not to fall in step with a probe.
	scanInterval    = 2500 * time.Millisecond
	minScanInterval = 400 * time.Millisecond
)

// Config says where to look.
type Config struct {
	// Procfs is where the host's /proc is mounted. The default is /proc.
	Procfs string
	Root   hostfs.Root
	// Pods describes the probes. It may be nil.
	Pods *Pods
	// Publish, if set, receives the exec processes after each scan.
	Publish func([]model.ExecProcess)
}

// New returns the source that scans processes.
func New(config Config) model.Source {
	config.Procfs = cmp.Or(config.Procfs, "/proc")
	s := newSource(config, nil)
	s.inPod = os.Getenv("KUBERNETES_SERVICE_HOST") != ""
	return s
}

type source struct {
	Config
	inPod     bool
	table     *table
	links     logLinks
	histories map[model.Container]*history
	// overflow is the most processes that were ever reported as dropped.
	overflow int
}

func newSource(config Config, files processReader) *source {
	return &source{Config: config, table: newTable(files), links: logLinks{root: config.Root}, histories: map[model.Container]*history{}}
}

// Run implements model.Source.
func (s *source) Run(ctx context.Context, sink model.Sink) (err error) {
	if s.table.procfs == nil {
		if s.table.procfs, err = openProcfs(s.Procfs); err != nil {
			return err
		}
	}
	// A first scan just ahead of the pod specs would end a hang that the last
	// process found, and is all that a single check sees.
	const step = 50 * time.Millisecond
	for waited := time.Duration(0); waited < scanInterval && s.Pods.isStarting(); waited += step {
		sleep.For(ctx, step)
	}
	for ctx.Err() == nil {
		err := s.scan(sink)
		if err == nil {
			err = s.awaitNextScan(ctx)
		}
		if err != nil {
			sink.Status(model.SourceFailing, err.Error())
			sleep.For(ctx, model.StatusInterval/2)
		}
	}
	return nil
}

// awaitNextScan looks at each probe that reaches its timeout in the meantime.
func (s *source) awaitNextScan(ctx context.Context) error {
	t, began := s.table, time.Now()
	scanned := t.now
	next := scanned + scanInterval*3/4 + rand.N(scanInterval/2)
	for _, h := range s.histories {
		if at, ok := h.nextRun(scanned); ok {
			next = min(next, max(at, scanned+minScanInterval))
		}
	}
	for ctx.Err() == nil {
		r, at := t.nextDeadline()
		if r == nil || at > next {
			break
		}
		if err := t.readClock(); err != nil {
			return err
		}
		sleep.For(ctx, min(at-t.now, next-scanned))
		if err := t.checkDeadline(r); err != nil {
			return err
		}
	}
	sleep.For(ctx, next-scanned-time.Since(began))
	return nil
}

func (s *source) scan(sink model.Sink) error {
	t, wall := s.table, time.Now()
	err := t.scan()
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("processes are hidden, by hidepid or a security policy: %w", err)
	}
	if err = cmp.Or(err, s.checkSight()); err != nil {
		return err
	}
	now := clock{wall: wall, uptime: t.now}
	s.name(sink, now)

	v := &view{table: t, now: now}
	symptoms, over := s.containerSymptoms(v)
	symptoms = append(symptoms, s.runtimeSymptoms(v)...)
	slices.SortStableFunc(symptoms, func(a, b model.Symptom) int {
		// A hang comes before the leak that it causes.
		return cmp.Or(cmp.Compare(a.Problem, b.Problem), cmp.Compare(a.Container.String(), b.Container.String()), cmp.Compare(a.Subject, b.Subject))
	})
	sink.Emit(model.Snapshot{Stamp: model.Stamp{Time: wall}, Scope: scope, Symptoms: symptoms, Disproves: over})
	if s.Publish != nil {
		s.Publish(v.sorted())
	}
	if t.overflow > s.overflow {
		sink.Dropped(model.DropOverflow, t.overflow-s.overflow)
		s.overflow = t.overflow
	}
	sink.Status(model.SourceOK, s.detail())
	return nil
}

// checkSight tells a quiet node from one whose processes cannot be seen.
func (s *source) checkSight() error {
	first := s.table.processes[1]
	if first == nil {
		return fmt.Errorf("%s hides other processes: it is mounted with hidepid", s.Procfs)
	}
	for _, p := range s.table.processes {
		if p.role == roleMonitor {
			return nil
		}
	}
	// The agent's own pod has a monitor, if nothing else does.
	if s.inPod || s.table.procfs.ownPID() == 1 || first.comm == "pause" {
		return fmt.Errorf("%s is not the host's: it shows no container runtime; set hostPID, or --path.procfs", s.Procfs)
	}
	return nil
}

func (s *source) detail() string {
	t := s.table
	detail := fmt.Sprintf("%d processes, %s", len(t.processes), model.Count(len(t.containers), "container"))
	if t.overflow > 0 {
		detail += fmt.Sprintf("; %d more processes are not followed", t.overflow)
	}
	if reason := s.Pods.whyUnknown(); reason != "" {
		detail += "; without pod specs (" + reason + ") a probe under containerd looks like a session, so its hang is reported only once the kubelet logs it, up to 2 minutes later"
	}
	return detail
}

// name brings the containers' names and probes up to date, and announces new names.
func (s *source) name(sink model.Sink, now clock) {
	s.links.name(s.table)
	for _, c := range s.table.containers {
		if spec := s.Pods.lookup(c.names); spec != nil && spec != c.spec {
			c.spec, c.matchers = spec, nil
			c.learn(spec.names)
		}
		if c.names.Pod != "" && c.names != c.announced {
			c.announced = c.names
			sink.Emit(model.Identity{Stamp: model.Stamp{Time: now.wall}, Container: c.names})
		}
	}
}
