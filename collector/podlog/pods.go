// Package podlog follows the logs that do not go to the journal: those of the
// control plane's pods below /var/log/pods, and plain files such as RKE2's
// kubelet.log. It also notes every container's starts and ID, from file names alone.
package podlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/beat"
	"github.com/nodediag/nodediag/internal/hostfs"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/report"
)

const (
	// readInterval is how often a log is checked for lines. One that has been
	// silent for quietAfter is checked every quietInterval.
	readInterval  = 500 * time.Millisecond
	quietInterval = 2 * time.Second
	quietAfter    = time.Minute
	// All pods are swept every sweepInterval, and after soonInterval when
	// something has changed or there is no inotify to say so.
	sweepInterval = 10 * time.Second
	soonInterval  = 2 * time.Second
	// shortestPause keeps a storm of events from becoming a storm of looks.
	shortestPause = 5 * time.Millisecond
	// batchSize is the most lines between two commits.
	batchSize = 2000
)

// Config says which pods to follow. Its zero value suits an agent on the host.
type Config struct {
	Root hostfs.Root
	// Directory is the kubelet's podLogsDir, /var/log/pods by default.
	Directory string
	// Pods are NAMESPACE/POD patterns, as for path.Match, of the pods whose logs
	// are read besides the static ones. Nil means DefaultPods.
	Pods []string
}

// DefaultPods returns the platform pods whose logs can explain a node's trouble.
func DefaultPods() []string {
	patterns := []string{"openshift-machine-config-operator/machine-config-daemon-*"}
	for _, operand := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		patterns = append(patterns, "openshift-"+operand+"/installer-*", "openshift-"+operand+"-operator/*-operator-*")
	}
	return patterns
}

// New returns the source for pod logs. It does no I/O.
func New(config Config) observe.Source { return newPods(config) }

type pods struct {
	config   Config
	sink     observe.Sink
	notifier *notifier

	root, links folder
	pods        map[string]*pod
	containers  int
	linkNames   map[string]bool
	streams     []*stream
	starts      []start

	// saved is the position that this run began with, less what has been resumed.
	saved position
	// started is the part of the position that covers Started events.
	started map[string]int
	// committed is the last position, and moved says that it is out of date.
	committed string
	moved     bool
	encoder   positionEncoder
	// hasLooked is set by the first complete sweep. What appears later is all new.
	hasLooked, caughtUp bool

	sweepWanted                  bool
	sweptAt, quietAt, reportedAt time.Time
	// These say what the last sweep, or a look since, could not do.
	failure, unwatched error
	linked             string
}

func newPods(config Config) *pods {
	if config.Pods == nil {
		config.Pods = DefaultPods()
	}
	return &pods{
		config: config, pods: map[string]*pod{}, started: map[string]int{},
		root:  folder{hostPath: path.Clean(cmp.Or(config.Directory, "/var/log/pods"))},
		links: folder{hostPath: "/var/log/containers"},
	}
}

// Run implements observe.Source.
func (p *pods) Run(ctx context.Context, sink observe.Sink) error {
	for _, pattern := range p.config.Pods {
		if _, err := path.Match(pattern, ""); err != nil || strings.Count(pattern, "/") != 1 {
			return fmt.Errorf("the pod pattern %q is not a valid NAMESPACE/POD", pattern)
		}
	}
	p.start(sink, time.Now())
	defer p.stop()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		notified := false
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		case <-p.notifier.changed:
			notified = true
		}
		if p.step(time.Now(), notified) {
			timer.Reset(0)
			continue
		}
		timer.Reset(beat.Next(readInterval))
		if notified {
			time.Sleep(shortestPause)
		}
	}
}

func (p *pods) start(sink observe.Sink, now time.Time) {
	p.sink, p.notifier, p.committed = sink, newNotifier(), sink.Position()
	var lost bool
	if p.saved, lost = decodePosition(p.committed, now); lost {
		sink.Dropped(observe.DropGap, 1)
	}
}

func (p *pods) stop() {
	p.notifier.close()
	for _, s := range p.streams {
		s.close()
	}
}

// step looks once and reads one batch. It reports whether more is waiting.
func (p *pods) step(now time.Time, notified bool) (hasMore bool) {
	p.sweepWanted = p.sweepWanted || notified || p.unwatched != nil || p.failure != nil || p.root.listed == nil
	sinceSweep := now.Sub(p.sweptAt)
	sweep := beat.IsDue(sinceSweep, sweepInterval) || p.sweepWanted && beat.IsDue(sinceSweep, soonInterval)
	if sweep || notified || p.unwatched != nil {
		p.discover(now, sweep)
		if sweep && p.failure == nil && !p.hasLooked {
			p.hasLooked, p.saved = true, position{} // what it still names is gone
		}
	}
	hasMore = p.read(now)
	p.caughtUp = p.caughtUp || !hasMore
	isDue := sweep || now.Sub(p.reportedAt) >= observe.StatusInterval/2
	if p.moved {
		p.committed = p.encoder.encode(p.position(now))
	}
	if p.moved || isDue {
		p.sink.Commit(p.committed)
		p.moved = false
	}
	if p.caughtUp && (isDue || p.reportedAt.IsZero()) {
		p.sink.Status(p.status())
		p.reportedAt = now
	}
	return hasMore
}

func (p *pods) position(now time.Time) position {
	at := position{Time: now, Logs: make(map[string]place, len(p.streams)), Started: p.started}
	if !p.hasLooked || len(p.starts) > 0 {
		// What could not be seen yet, or waits for its turn, is still to come.
		at.Time = p.earliestUnsaid(now)
		at.Started = merged(p.saved.Started, p.started)
		at.Logs = merged(p.saved.Logs, at.Logs)
	}
	for _, s := range p.streams {
		at.Logs[s.key] = s.place()
	}
	return at
}

func (p *pods) earliestUnsaid(now time.Time) time.Time {
	times := []time.Time{now}
	if !p.hasLooked {
		times = append(times, p.saved.Time.Add(positionSlack))
	}
	if len(p.starts) > 0 {
		times = append(times, p.starts[0].event.Time)
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func merged[V int | place](older, newer map[string]V) map[string]V {
	all := make(map[string]V, len(older)+len(newer))
	maps.Copy(all, older)
	maps.Copy(all, newer)
	return all
}

func (p *pods) status() (report.SourceState, string) {
	failure := p.failure
	for _, s := range p.streams {
		if s.err != nil {
			failure = fmt.Errorf("read %s: %w", s.line.Source, errors.Unwrap(s.err))
		}
	}
	switch {
	case failure != nil:
		return report.Failing, failure.Error()
	case p.root.listed == nil:
		if link, target := danglingLink(p.config.Root, p.root.hostPath); link != "" {
			return report.Failing, link + " is a link to " + target + ", which is not among the host's files that the agent is given"
		}
		return report.Absent, "there is no " + p.root.hostPath
	case p.linked != "" && len(p.streams) == 0:
		return report.Absent, "the logs in " + p.linked + " are links to a runtime's own files, such as Docker's, which are not read"
	}
	detail := "reading " + render.Count(len(p.streams), "log") + ", and noting the starts of " + render.Count(p.containers, "container")
	if p.unwatched != nil {
		detail += "; polling: " + p.unwatched.Error()
	}
	return report.OK, detail
}
