// Package pipeline runs sources and feeds the diagnosis engine. It gives the
// engine what it lacks by design: a clock, a lock and a disk. It knows no
// particular source or exporter.
package pipeline

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/internal/agent/history"
	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/sleep"
)

const (
	tick = time.Second
	// publishGap gathers a burst of changes into one report.
	publishGap = 100 * time.Millisecond
	// stopLimit is how long a stop waits for sources, and then for the disk.
	stopLimit    = 2 * time.Second
	forgetPeriod = 60 // ticks
	// heldUp is a pause between two ticks that is worth a mark on the timeline.
	heldUp = 10 * time.Second
)

// Spec describes one source.
type Spec struct {
	Name string
	// Watches is the component whose trouble can blind the source, if any.
	Watches model.Component
	// Harmless keeps its failure at info, where that costs the agent no sight.
	Harmless bool
	// Options stands for the settings that New captured. When it changes, the
	// source is started anew.
	Options string
	New     func() model.Source
}

// Config sets up a Pipeline.
type Config struct {
	Node     string
	Settings *rules.Settings
	// Sources lists the sources that the settings call for.
	Sources func(*rules.Settings) []Spec
	// Store may be nil, and then nothing is saved.
	Store  *history.Store
	Logger logrus.FieldLogger
	// Publish, if set, is given the active findings in their public form, every
	// second and on every change. It must not block.
	Publish func(*model.Report)
	// Annotate, if set, adds to each report what only a look at the host can tell.
	Annotate func(*model.Report)

	// wallClock replaces time.Now in tests that step the clock.
	wallClock func() time.Time
}

// Pipeline is the live half of diagnosis. It is safe for concurrent use.
type Pipeline struct {
	config   Config
	settings atomic.Pointer[rules.Settings]
	wake     chan struct{}
	// settled is closed once the sources' backlogs have been merged.
	settled chan struct{}
	beats   atomic.Uint64
	news    announcer

	mu          sync.Mutex
	engine      *engine.Engine
	clock       clock
	tickedAt    time.Time
	backlog     []sourced
	positions   map[string]string
	drops       map[string]history.Drops
	supervisors []*supervisor
	loadError   error
}

// New returns a pipeline that has restored its history and has yet to run.
func New(c Config) *Pipeline {
	p := &Pipeline{
		config: c, wake: make(chan struct{}, 1), settled: make(chan struct{}),
		engine:    engine.New(engine.Config{Catalog: c.Settings.Catalog, Node: c.Node, Ignore: c.Settings.Ignore, Maintenance: c.Settings.Maintenance}),
		clock:     newClock(c.wallClock),
		positions: map[string]string{},
		drops:     map[string]history.Drops{},
		news:      announcer{logger: c.Logger},
	}
	p.settings.Store(c.Settings)
	p.restore()
	return p
}

// Settings returns the settings in force.
func (p *Pipeline) Settings() *rules.Settings { return p.settings.Load() }

// Apply puts new settings into force. What has been seen is kept.
func (p *Pipeline) Apply(settings *rules.Settings) {
	p.locked(func(time.Time) {
		p.engine.Reconfigure(settings.Catalog, settings.Ignore, settings.Maintenance...)
		p.settings.Store(settings)
	})
	p.poke()
}

// Run runs the sources until ctx ends, and then saves the history.
func (p *Pipeline) Run(ctx context.Context) {
	var running sync.WaitGroup
	ticker, settle := time.NewTimer(tick), time.NewTimer(settleLimit)
	defer ticker.Stop()
	defer settle.Stop()
	var applied *rules.Settings
	for ctx.Err() == nil {
		if settings := p.Settings(); settings != applied {
			p.reconcile(ctx, settings, &running)
			applied = settings
		}
		select {
		case <-ctx.Done():
		case <-settle.C:
			p.locked(func(time.Time) { p.settle() })
		case <-ticker.C:
			ticker.Reset(sleep.Aligned(tick))
			p.locked(p.housekeep)
		case <-p.wake:
			sleep.For(ctx, publishGap)
		}
		p.publish()
	}
	// A source that is stuck in a read is left behind.
	_ = blocking.Do(new(blocking.Gate), stopLimit, func() error { running.Wait(); return nil })
	p.locked(func(time.Time) { p.settle() })
	p.saveAtExit()
}

func (p *Pipeline) housekeep(now time.Time) {
	if pause := time.Since(p.tickedAt); pause > heldUp && !p.tickedAt.IsZero() {
		p.engine.Unwatched(now.Add(-pause), now, "it was stopped or held up")
	}
	p.tickedAt = time.Now()
	for _, s := range p.supervisors {
		s.tick(now)
	}
	if p.beats.Add(1)%forgetPeriod == 0 && !p.isSettling() {
		p.engine.Forget(now)
	}
}

func (p *Pipeline) publish() {
	if p.isSettling() {
		return
	}
	// The log and the exporters are read by more people than root.
	r := p.Report().Public()
	p.news.announce(&r)
	if p.config.Publish != nil {
		p.config.Publish(&r)
	}
}

// locked runs do with the engine to itself and the time checked for steps.
func (p *Pipeline) locked(do func(now time.Time)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.engine.Revision()
	now, step := p.clock.read()
	if step != 0 {
		p.engine.Shift(step)
		p.config.Logger.WithField("step", step.Round(time.Second)).Warn("The node's clock was set; times of findings move with it")
	}
	do(now)
	if p.engine.Revision() != before {
		p.poke()
	}
}

func (p *Pipeline) poke() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Report returns the active findings. Just after the start it waits a moment
// for the sources, since an empty report would read as a healthy node.
func (p *Pipeline) Report() model.Report {
	return p.view(p.engine.Report)
}

// History is Report with the events and ended findings of the last period.
func (p *Pipeline) History(period time.Duration) model.Report {
	return p.view(func(now time.Time) model.Report { return p.engine.History(now, now.Add(-period)) })
}

func (p *Pipeline) view(build func(now time.Time) model.Report) (r model.Report) {
	<-p.settled
	p.locked(func(now time.Time) {
		r = build(now)
		for _, s := range p.supervisors {
			r.Sources = append(r.Sources, s.shownStatus())
		}
	})
	if p.config.Annotate != nil {
		p.config.Annotate(&r)
	}
	return r
}

// Decided reports whether every source has looked, and nothing that one saw
// still awaits confirmation.
func (p *Pipeline) Decided() (decided bool) {
	p.locked(func(time.Time) { decided = !p.isSettling() && p.allReported() && !p.engine.Undecided() })
	return decided
}

// Decide confirms the faults that have been seen throughout the last held. One
// of them is a source that has yet to finish its first look.
func (p *Pipeline) Decide(held time.Duration) {
	p.locked(func(now time.Time) {
		for _, s := range p.supervisors {
			if s.status.State == "" {
				const detail = "its first look has not ended, probably because of a read that does not return"
				s.setStatus(now.Add(-held), model.SourceFailing, detail)
				s.setStatus(now, model.SourceFailing, detail)
			}
		}
		p.engine.Decide(held)
	})
}

func (p *Pipeline) allReported() bool {
	return !slices.ContainsFunc(p.supervisors, func(s *supervisor) bool { return s.status.State == "" })
}

// RunsWell reports whether a static pod has settled, with nothing against it.
func (p *Pipeline) RunsWell(pod model.StaticPod) (well bool) {
	p.locked(func(now time.Time) { well = !p.isSettling() && p.engine.RunsWell(pod, now) })
	return well
}

// Counters returns each source's totals.
func (p *Pipeline) Counters() (counters []model.Counters) {
	p.locked(func(time.Time) {
		for _, s := range p.supervisors {
			c := s.counters
			drops := p.drops[c.Source]
			for _, reason := range slices.Sorted(maps.Keys(drops)) {
				c.Drops = append(c.Drops, model.Drop{Reason: string(reason), Count: drops[reason]})
			}
			counters = append(counters, c)
		}
	})
	return counters
}

// Opened counts the findings that have opened since the start.
func (p *Pipeline) Opened() uint64 { return p.news.opened.Load() }

// WorksSince is the engine's, for a source.
func (p *Pipeline) WorksSince(component model.Component) (started time.Time, works bool) {
	p.locked(func(now time.Time) {
		started, works = p.engine.WorksSince(component, now)
		works = works && !p.isSettling()
	})
	return started, works
}
