// Package podlog follows the logs that do not go to the journal: those of the
// control plane's pods, and plain files such as RKE2's kubelet.log or syslog's.
// It also notes every container's starts and ID, from file names alone.
package podlog

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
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
)

// Config says which pods to follow.
type Config struct {
	Host *host.View
	// Answers reports whether a component was just seen to run. It may be nil.
	Answers func(model.Component) bool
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
func New(config Config) model.Source { return newPods(config) }

type pods struct {
	config   Config
	sink     model.Sink
	notifier *notifier

	// roots begins with the one that the kubelet uses now.
	roots                []*logRoot
	links                folder
	podCount, containers int
	linkNames            map[string]bool
	streams              []*stream
	starts               []start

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

	sweepWanted                             bool
	sweptAt, locatedAt, quietAt, reportedAt time.Time
	// These say what the last sweep, or a look since, could not do.
	failure, unwatched error
	running            runningPods
	manifestDisk       blocking.Gate
}

func newPods(config Config) *pods {
	if config.Pods == nil {
		config.Pods = DefaultPods()
	}
	return &pods{
		config: config, started: map[string]int{},
		links: folder{hostPath: host.ContainerLinksDir},
	}
}

// Run implements model.Source.
func (p *pods) Run(ctx context.Context, sink model.Sink) error {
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
		timer.Reset(sleep.Aligned(readInterval))
		if notified {
			time.Sleep(shortestPause)
		}
	}
}

func (p *pods) start(sink model.Sink, now time.Time) {
	p.sink, p.notifier, p.committed = sink, newNotifier(), sink.Position()
	var lost bool
	if p.saved, lost = decodePosition(p.committed, now); lost {
		sink.Dropped(model.DropGap, 1)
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
	p.sweepWanted = p.sweepWanted || notified || p.unwatched != nil || p.failure != nil || len(p.roots) == 0 || p.roots[0].listed == nil
	sinceSweep := now.Sub(p.sweptAt)
	sweep := sinceSweep >= sweepInterval || p.sweepWanted && sinceSweep >= soonInterval
	if sweep || notified || p.unwatched != nil {
		p.discover(now, sweep)
		if sweep && p.failure == nil && !p.hasLooked {
			p.hasLooked, p.saved = true, position{} // what it still names is gone
		}
	}
	hasMore = p.read(now)
	p.caughtUp = p.caughtUp || !hasMore
	isDue := sweep || now.Sub(p.reportedAt) >= model.StatusInterval/2
	if p.moved {
		p.committed = p.encoder.encode(p.position(now))
	}
	if p.moved || isDue {
		p.sink.Commit(p.committed)
		p.moved = false
	}
	if p.caughtUp && (isDue || p.reportedAt.IsZero()) {
		p.sink.Status(p.status(now))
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
		times = append(times, p.starts[0].at)
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func merged[V int | place](older, newer map[string]V) map[string]V {
	all := make(map[string]V, len(older)+len(newer))
	maps.Copy(all, older)
	maps.Copy(all, newer)
	return all
}
