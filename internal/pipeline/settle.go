package pipeline

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/observe"
)

// At the start each source replays its own backlog. The engine needs them in
// one order, or a pod's errors would be judged before the boot that excuses
// them. So observations are held until all have caught up, within these limits.
const (
	settleLimit = 1500 * time.Millisecond
	maxBacklog  = 4000
)

type sourced struct {
	source      string
	observation observe.Observation
}

func (p *Pipeline) observe(now time.Time, source string, o observe.Observation) {
	o = notAfter(now, o)
	if !p.settling {
		p.engine.ObserveFrom(source, o)
		return
	}
	if p.backlog = append(p.backlog, sourced{source, o}); len(p.backlog) >= maxBacklog {
		p.settle(now)
	}
}

func (p *Pipeline) settleIfReady(now time.Time) {
	if p.settling && p.allReported() {
		p.settle(now)
	}
}

func (p *Pipeline) settle(time.Time) {
	if !p.settling {
		return
	}
	backlog := p.backlog
	p.backlog, p.settling = nil, false
	close(p.settled)
	p.poke()
	slices.SortStableFunc(backlog, func(a, b sourced) int { return replayTime(a.observation).Compare(replayTime(b.observation)) })
	for _, held := range backlog {
		p.engine.ObserveFrom(held.source, held.observation)
	}
}

// replayTime puts names and manifests first: older lines need them too.
func replayTime(o observe.Observation) time.Time {
	switch o.(type) {
	case observe.Identity, observe.Manifests:
		return time.Time{}
	}
	return o.Origin().Time
}
