package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/nodediag/nodediag/internal/sleep"
)

// ErrStuck is what Watchdog returns when the pipeline has stopped turning.
var ErrStuck = errors.New("the agent's diagnosis has stopped turning")

// Watchdog tells turning every few seconds whether the pipeline is turning, and
// returns ErrStuck once it has not for a minute. It counts its own rounds, not
// time, so a process that was frozen as a whole is not stuck.
func (p *Pipeline) Watchdog(ctx context.Context, turning func(bool)) error {
	const round, patience = 5 * time.Second, 12
	last, missed := p.beats.Load(), 0
	for sleep.For(ctx, sleep.Aligned(round)) {
		if beats := p.beats.Load(); beats != last {
			last, missed = beats, 0
		} else if missed++; missed == patience {
			return ErrStuck
		}
		turning(missed < 2)
	}
	return nil
}
