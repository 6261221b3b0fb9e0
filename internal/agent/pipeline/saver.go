package pipeline

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/agent/history"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

// HistorySource is the name under which the history's health is reported.
const HistorySource = "history"

const (
	// A change of findings is saved within savePeriod. Progress through the logs can
	// wait, since a crash only makes the agent read those lines again. It is saved even
	// if there was none, so that the next start knows until when the agent watched.
	savePeriod     = 2 * time.Second
	progressPeriod = 30 * time.Second
)

func (p *Pipeline) restore() {
	if p.config.Store == nil {
		return
	}
	var watchedUntil time.Time
	p.loadError = p.config.Store.Load(func(state history.State) error {
		if err := p.engine.Restore(state.Diagnosis); err != nil {
			return err
		}
		maps.Copy(p.positions, state.Positions)
		maps.Copy(p.drops, state.Drops)
		p.news.assume(new(p.engine.Report(state.SavedAt)))
		now, _ := p.clock.read()
		if watchedUntil = model.Earlier(state.SavedAt, now); state.SavedAt.After(now) {
			p.engine.Shift(now.Sub(state.SavedAt))
		}
		return nil
	})
	now, _ := p.clock.read()
	why := "it was not running"
	if watchedUntil.IsZero() {
		why = "it started with no history"
	}
	p.engine.Unwatched(watchedUntil, now, why)
	if p.loadError != nil {
		p.config.Logger.WithError(p.loadError).Warn("Starting with an empty history")
	}
}

func (p *Pipeline) revision() (revision uint64) {
	p.locked(func(time.Time) { revision = p.engine.Revision() })
	return revision
}

// save encodes under the lock and writes outside it, so that a slow disk holds
// up nothing else.
func (p *Pipeline) save() (err error) {
	var state history.State
	p.locked(func(now time.Time) {
		state = history.State{SavedAt: now.UTC(), Positions: maps.Clone(p.positions), Drops: map[string]history.Drops{}}
		for source, drops := range p.drops {
			state.Drops[source] = maps.Clone(drops)
		}
		state.Diagnosis, err = p.engine.Save()
	})
	if err != nil {
		return err
	}
	return p.config.Store.Save(state)
}

func (p *Pipeline) saveAtExit() {
	if p.config.Store == nil || slices.Contains(p.Settings().Disabled, HistorySource) {
		return
	}
	if err := blocking.Do(new(blocking.Gate), stopLimit, p.save); err != nil {
		p.config.Logger.WithError(err).Warn("The history was not saved")
	}
}

// saver writes the history. It runs as a source so that a full or hung disk is
// reported like any other failure.
type saver struct{ *Pipeline }

func (s saver) Run(ctx context.Context, sink model.Sink) error {
	// What an unread history held may still be wrong, so its loss is not OK.
	loss := s.loadError
	if loss == nil {
		loss = s.config.Store.Loss()
	}
	s.reportHealth(sink, nil, loss)
	select {
	case <-s.settled: // until then the positions are ahead of the engine
	case <-ctx.Done():
		return nil
	}
	var (
		saved   uint64
		savedAt time.Time
		err     error
	)
	for {
		if revision := s.revision(); err != nil || revision != saved || time.Since(savedAt) >= progressPeriod {
			saved, savedAt, err = revision, time.Now(), s.save()
		}
		if loss != nil && err == nil {
			loss = s.config.Store.Loss()
		}
		s.reportHealth(sink, err, loss)
		if !sleep.For(ctx, sleep.Aligned(savePeriod)) {
			return nil
		}
	}
}

func (s saver) reportHealth(sink model.Sink, saveErr, loss error) {
	switch {
	case saveErr != nil:
		sink.Status(model.SourceFailing, "findings will not survive a restart: "+saveErr.Error())
	case loss != nil:
		sink.Status(model.SourceFailing, loss.Error())
	default:
		sink.Status(model.SourceOK, "kept in "+s.config.Store.Path())
	}
}
