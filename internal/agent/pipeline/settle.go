package pipeline

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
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
	observation model.Observation
}

func (p *Pipeline) isSettling() bool {
	select {
	case <-p.settled:
		return false
	default:
		return true
	}
}

func (p *Pipeline) observe(now time.Time, source string, o model.Observation) {
	o = notAfter(now, o)
	if !p.isSettling() {
		p.engine.ObserveFrom(source, o)
		return
	}
	if p.backlog = append(p.backlog, sourced{source, o}); len(p.backlog) >= maxBacklog {
		p.settle()
	}
}

func (p *Pipeline) settleIfReady() {
	if p.isSettling() && p.allReported() {
		p.settle()
	}
}

func (p *Pipeline) settle() {
	if !p.isSettling() {
		return
	}
	backlog := p.backlog
	p.backlog = nil
	close(p.settled)
	p.poke()
	slices.SortStableFunc(backlog, func(a, b sourced) int { return replayTime(a.observation).Compare(replayTime(b.observation)) })
	for _, held := range backlog {
		p.engine.ObserveFrom(held.source, held.observation)
	}
}

// replayTime puts names and manifests first: older lines need them too.
func replayTime(o model.Observation) time.Time {
	switch o.(type) {
	case model.Identity, model.Manifests:
		return time.Time{}
	}
	return o.Origin().Time
}
