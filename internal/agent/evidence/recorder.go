package evidence

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

// Name is the recorder's name among the sources.
const Name = "evidence"

const (
	// A flood of root causes must not keep the agent busy, nor the disk.
	burst, interval = 12, time.Minute
	// pause lets what happens together go into one capture.
	pause       = 2 * time.Second
	prunePeriod = time.Hour
)

// Recorder makes captures. It runs as a source, so that it has a switch and a
// full disk is reported like any other failure.
type Recorder struct {
	Store Store
	// Report gives the latest report, or nil before the first.
	Report func() *model.Report
	// Manifests gives a text that changes whenever the manifests do.
	Manifests func() string
	// Write writes one capture.
	Write func(io.Writer) error
}

// Run implements model.Source.
func (r Recorder) Run(ctx context.Context, sink model.Sink) error {
	// A capture can wait for a slow disk, and the status must not wait with it.
	results := make(chan error)
	go r.record(ctx, results)
	var failure error
	for {
		if failure != nil {
			sink.Status(model.SourceFailing, "the evidence of a root cause could not be saved: "+failure.Error())
		} else {
			sink.Status(model.SourceOK, "kept in "+string(r.Store))
		}
		select {
		case <-ctx.Done():
			return nil
		case failure = <-results:
		case <-time.After(model.StatusInterval):
		}
	}
}

func (r Recorder) record(ctx context.Context, results chan<- error) {
	var (
		when     trigger
		owed     model.ProblemName
		prunedAt time.Time
	)
	limiter := rate.NewLimiter(rate.Every(interval), burst)
	for sleep.For(ctx, pause) {
		now := time.Now()
		if report := r.Report(); report != nil {
			owed = cmp.Or(when.due(report, r.Manifests(), now), owed)
		}
		if now.Sub(prunedAt) >= prunePeriod {
			prunedAt, _ = now, r.Store.prune(now) // The next capture reports a disk's failure.
		}
		if owed == "" || !limiter.Allow() {
			continue
		}
		err := r.capture(owed, now)
		if err == nil {
			owed = ""
		}
		select {
		case results <- err:
		case <-ctx.Done():
		}
	}
}

func (r Recorder) capture(problem model.ProblemName, now time.Time) error {
	var content bytes.Buffer
	if err := r.Write(&content); err != nil {
		return err
	}
	return r.Store.save(problem, now, content.Bytes())
}
