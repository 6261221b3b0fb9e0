// Package changes keeps the last good state of what the node's components read and run
// on, so that a finding can say what has changed since its component last worked.
package changes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

// Name is the source's.
const Name = "changes"

const (
	interval = 5 * time.Second
	// listInterval is how often the list of files is made anew.
	listInterval = 30 * time.Second
	// A version is good once its component has run with it for goodRun after a start, or
	// for longRun if it takes effect without one.
	goodRun, longRun = 2 * time.Minute, 15 * time.Minute
)

// Config sets up the source.
type Config struct {
	Host *host.View
	// StateDir may be empty, and then nothing is saved.
	StateDir string
	// WorksSince gives a component's last known start, and whether it works now.
	WorksSince func(model.Component) (started time.Time, works bool)
	// Publish receives all that differs from the last good state, after each scan.
	Publish func([]model.Change)
}

type source struct {
	Config
	state                 *state
	inputs                []host.Input
	sawKubelet            bool
	listedAt, firstScanAt time.Time
	// stamps spare reading the files that have not been written.
	stamps map[string]string
}

// New returns the source. It does no I/O.
func New(config Config) model.Source { return &source{Config: config, stamps: map[string]string{}} }

func (s *source) Run(ctx context.Context, sink model.Sink) error {
	var err error
	if s.state, err = load(s.StateDir, s.Host.Now()); err != nil {
		return err
	}
	for ; ctx.Err() == nil; sleep.For(ctx, sleep.Aligned(interval)) {
		s.scan(sink)
	}
	return nil
}

func (s *source) scan(sink model.Sink) {
	now := s.Host.Now()
	kubelet := s.Host.Kubelet(false)
	if !kubelet.Installed && len(s.state.Items) == 0 {
		sink.Status(model.SourceAbsent, "no kubelet is set up on this machine")
		return
	}
	// The kubelet's files are known only once it has been seen.
	if now.Sub(s.listedAt) >= listInterval || kubelet.WasSeenRunning() != s.sawKubelet {
		s.inputs, s.listedAt, s.sawKubelet = s.Host.Inputs(), now, kubelet.WasSeenRunning()
		s.scanFacts(sink, now)
		s.state.forgetUnused(s.inputs, now)
	}
	for _, input := range s.inputs {
		s.state.track(input)
	}
	for _, it := range s.state.Items {
		if it.isFile() {
			s.scanFile(sink, it, now)
		}
		s.settle(it, now)
	}
	s.state.scannedAt, s.firstScanAt = now, model.Earlier(s.firstScanAt, now)
	s.Publish(s.state.changes())
	if problem := s.state.save(s.StateDir, now); problem != "" {
		sink.Status(model.SourceFailing, problem)
		return
	}
	sink.Status(model.SourceOK, fmt.Sprintf("%d files and facts followed", len(s.state.Items)))
}

func (s *source) scanFile(sink model.Sink, it *item, now time.Time) {
	stamp, key := s.Host.Stamp(it.Name), string(it.Component)+it.Name
	if last, known := s.stamps[key]; known && last == stamp {
		return
	}
	if next, isKnown := readVersion(s.Host, it.Name, it.Kind, now); isKnown {
		s.stamps[key] = stamp
		s.update(sink, it, next)
	}
}

// scanFacts follows what is in no file. Each is taken for the kubelet's.
func (s *source) scanFacts(sink model.Sink, now time.Time) {
	var addresses []string
	for _, prefix := range host.Addresses() {
		// Single addresses are virtual ones and Services', and IPv6 has temporary ones.
		if prefix.Addr().Is4() && prefix.Addr().IsGlobalUnicast() && !prefix.IsSingleIP() {
			addresses = append(addresses, prefix.String())
		}
	}
	slices.Sort(addresses)
	for _, fact := range [...]struct{ name, value string }{
		{"the host name", s.Host.HostName()}, {"the kernel", s.Host.KernelRelease()}, {"the node's addresses", strings.Join(addresses, "\n")},
	} {
		if it := s.state.track(host.Input{Path: fact.name, Component: model.Kubelet}); it != nil && fact.value != "" {
			// Network plugins add addresses of their own, so only the loss of one is a change.
			if it.Good == it.Current && !slices.ContainsFunc(strings.Fields(it.Good.Text), func(old string) bool {
				return !slices.Contains(strings.Fields(fact.value), old)
			}) && it.Good.Text != fact.value+"\n" {
				it.Current = version{}
			}
			s.update(sink, it, textVersion([]byte(fact.value+"\n"), now))
		}
	}
}

func (s *source) update(sink model.Sink, it *item, next version) {
	if it.Current.At.IsZero() {
		// A file that is older than the first scan, or than two lists, was there before it was followed.
		isNew := it.isFile() && next.Digest != "" && !s.firstScanAt.IsZero() && next.At.After(s.firstScanAt) && s.Host.Now().Sub(next.At) < 2*listInterval
		if it.Current, it.Good, s.state.dirty = next, next, true; !isNew {
			return
		}
		it.Current, it.Good = version{}, version{}
	}
	if next.Digest == it.Current.Digest {
		return
	}
	// A copy that kept its date is older than what it replaced.
	if next.At.Before(model.Later(it.Current.At, s.state.scannedAt)) {
		next.At = s.Host.Now()
	}
	change := it.change(it.Current, next)
	it.Current, s.state.dirty = next, true
	sink.Emit(model.Event{
		Stamp: model.Stamp{Time: next.At}, Kind: model.ConfigChanged, Component: it.Component, Subject: it.Name, Evidence: change.Evidence,
	})
}

// settle marks the current version good once its component has worked with it.
func (s *source) settle(it *item, now time.Time) {
	if it.Good.Digest == it.Current.Digest {
		return
	}
	started, works := s.WorksSince(it.Component)
	hasRunWithIt := started.After(it.Current.At) && now.Sub(started) >= goodRun || !it.AtStart && now.Sub(it.Current.At) >= longRun
	if works && hasRunWithIt {
		it.Good, s.state.dirty = it.Current, true
	}
}
