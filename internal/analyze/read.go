package analyze

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	// maxReaders is how many sources are unpacked at once. Each spreads its
	// search over all the cores.
	maxReaders = 4
	// A reader may be this far ahead of the gathering.
	sourcesAhead, deliveriesAhead, hitsPerDelivery = 16, 8, 128

	progressInterval = 200 * time.Millisecond
)

// A delivery adds something that a reader found. Deliveries run in one
// goroutine, in the order of the sources, which makes every run the same.
type delivery func(*gathering)

// outbox carries one source's deliveries.
type outbox struct {
	path       string
	deliveries chan delivery
	// turn is closed when all earlier sources have been gathered.
	turn chan struct{}
	done <-chan struct{}
	hits []timeline.Hit
}

func (o *outbox) addHit(hit timeline.Hit) {
	if o.hits == nil {
		o.hits = make([]timeline.Hit, 0, hitsPerDelivery)
	}
	if o.hits = append(o.hits, hit); len(o.hits) == hitsPerDelivery {
		o.send(nil)
	}
}

// send delivers the hits so far, and then next unless it is nil.
func (o *outbox) send(next delivery) {
	hits := o.hits
	o.hits = nil
	both := func(g *gathering) {
		for _, hit := range hits {
			g.timeline.Add(hit)
			if _, isComplaint := hit.Observation.(model.ErrorLine); g.options.OnMatch != nil && !isComplaint {
				g.options.OnMatch(Match{hit.Observation, hit.Track.Path, hit.Line})
			}
		}
		if next != nil {
			next(g)
		}
	}
	select {
	case o.deliveries <- both:
	case <-o.done:
	}
}

// readAll reads several sources at once, and gathers their results in order. If
// it is cancelled it does not wait for a reader, which a pipe may block for ever.
func readAll(ctx context.Context, sources []walk.Source, options *Options, into *gathering) error {
	var progress Progress
	for _, source := range sources {
		progress.TotalBytes += source.Size
	}
	var bytesRead atomic.Int64
	scanner := scan.New(options.Matcher, options.ExtraUnits)
	outboxes := make(chan *outbox, sourcesAhead)
	var readers sync.WaitGroup
	readers.Go(func() {
		defer close(outboxes)
		slots := make(chan struct{}, min(runtime.GOMAXPROCS(0), maxReaders))
		for _, source := range sources {
			out := &outbox{path: source.Path, deliveries: make(chan delivery, deliveriesAhead), turn: make(chan struct{}), done: ctx.Done()}
			if !put(ctx, slots, struct{}{}) || !put(ctx, outboxes, out) {
				return
			}
			readers.Go(func() {
				source.Walk(ctx.Done(), &bytesRead, &fileReader{scanner: scanner, options: options, out: out})
				close(out.deliveries)
				<-slots
			})
		}
	})

	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for out := range outboxes {
		close(out.turn)
		for open := true; open; {
			var next delivery
			select {
			case next, open = <-out.deliveries:
				if open {
					next(into)
				}
			case <-ticker.C:
				if progress.Bytes, progress.Path = bytesRead.Load(), out.path; options.Progress != nil {
					options.Progress(progress)
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	if ctx.Err() == nil {
		readers.Wait()
	}
	return ctx.Err()
}

func put[T any](ctx context.Context, channel chan<- T, value T) bool {
	select {
	case channel <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
