package agent

import (
	"context"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// Check looks at the node once, and writes nothing. A healthy node takes a
// moment; a failed probe is repeated until it is confirmed, as the agent would.
func Check(ctx context.Context, options NodeOptions) (r model.Report, err error) {
	err = look(ctx, options, func(n *node) error {
		r = n.pipeline.Report()
		return nil
	})
	return r, err
}

func look(ctx context.Context, options NodeOptions, use func(*node) error) error {
	const limit, poll = 25 * time.Second, 50 * time.Millisecond
	n, err := newNode(options)
	if err != nil {
		return err
	}
	settings, err := LoadSettings(options.Rules)
	if err != nil {
		return err
	}
	n.connect(settings, "", nil)
	running, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		n.pipeline.Run(running)
	}()
	defer func() {
		stop()
		<-stopped
	}()
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	for start := time.Now(); !n.pipeline.Decided() && time.Since(start) < 2*limit; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		// A probe that began to fail just before the limit gets the time to be
		// confirmed or to recover, or the node would pass for healthy.
		if time.Since(start) >= limit {
			n.pipeline.Decide(limit / 2)
		}
	}
	return use(n)
}
