package pipeline

import (
	"context"
	"time"

	"github.com/nodediag/nodediag/internal/agent/history"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// maxStagedBytes bounds what one source has waiting for the engine: staged, or
// held back while the sources' backlogs are merged.
const maxStagedBytes = 5 << 20

// sink serves one run of one source. Once that run has been stopped or left
// behind, whatever it still says is ignored: its successor reads the same lines.
type sink struct {
	stopped    <-chan struct{}
	supervisor *supervisor
	pipeline   *Pipeline

	staged []model.Observation
	lines  uint64
	errors signature.RecentErrors
	// stagedBytes is about the memory of staged, and heldBytes of what went on to
	// the pipeline's backlog.
	stagedBytes, heldBytes int
	// drops is under the pipeline's lock.
	drops history.Drops
	// stage is Stage, bound once so that Line allocates nothing.
	stage func(model.Observation)
}

func newSink(ctx context.Context, s *supervisor) *sink {
	k := &sink{stopped: ctx.Done(), supervisor: s, pipeline: s.pipeline, drops: history.Drops{}}
	k.stage = k.Stage
	return k
}

func (k *sink) ifCurrent(do func(now time.Time)) {
	k.pipeline.locked(func(now time.Time) {
		select {
		case <-k.stopped:
		default:
			do(now)
		}
	})
}

func (k *sink) Emit(o model.Observation) {
	k.ifCurrent(func(now time.Time) { k.pipeline.observe(now, k.supervisor.spec.Name, o) })
}

func (k *sink) Status(state model.SourceState, detail string) {
	k.ifCurrent(func(now time.Time) {
		k.supervisor.silentTicks = 0
		k.countDrops()
		k.supervisor.setStatus(now, state, detail)
		k.pipeline.settleIfReady()
	})
}

// Dropped takes effect with the next Commit or Status. A loss is saved with the
// position past it, so that a crash neither hides it nor counts it twice.
func (k *sink) Dropped(reason model.DropReason, count int) {
	k.ifCurrent(func(time.Time) { k.drops[reason] += uint64(max(count, 0)) })
}

func (k *sink) countDrops() {
	p, name := k.pipeline, k.supervisor.spec.Name
	for reason, count := range k.drops {
		if p.drops[name] == nil {
			p.drops[name] = history.Drops{}
		}
		p.drops[name][reason] += count
	}
	clear(k.drops)
}

func (k *sink) Line(line *model.Line) {
	k.lines++
	k.pipeline.Settings().Matcher.Match(line, k.stage)
	k.errors.Add(line)
}

func (k *sink) stageErrors() {
	k.errors.Flush(func(line *model.Line) {
		if complaint, ok := k.pipeline.Settings().Matcher.ErrorLine(line); ok {
			k.Stage(complaint)
		}
	})
}

func (k *sink) Stage(o model.Observation) {
	// What a program said comes before its end, and before its next start.
	if _, isEvent := o.(model.Event); isEvent {
		k.stageErrors()
	}
	k.staged = append(k.staged, o)
	// A source's batch fills this only if each line matches many signatures. The
	// position then lags, so a crash can count those lines twice, but loses none.
	if k.stagedBytes += sizeOf(o); k.stagedBytes >= maxStagedBytes {
		k.ifCurrent(k.handOver)
		k.clearStaged()
	}
}

// sizeOf estimates an observation's memory, of which only text varies much.
func sizeOf(o model.Observation) int {
	size := 512
	switch o := o.(type) {
	case model.Symptom:
		size += len(o.Subject) + len(o.Summary)
		for i := range o.Evidence {
			size += len(o.Evidence[i].Text)
		}
	case model.ErrorLine:
		size += len(o.Message) + len(o.Evidence.Text)
	case model.Event:
		size += len(o.Subject) + len(o.Evidence.Text)
	}
	return size
}

func (k *sink) handOver(now time.Time) {
	p := k.pipeline
	for _, o := range k.staged {
		p.observe(now, k.supervisor.spec.Name, o)
	}
	if p.isSettling() {
		if k.heldBytes += k.stagedBytes; k.heldBytes >= maxStagedBytes {
			p.settle()
		}
	}
}

func (k *sink) clearStaged() {
	clear(k.staged)
	k.staged, k.stagedBytes = k.staged[:0], 0
}

func (k *sink) Commit(position string) {
	k.stageErrors()
	p, name := k.pipeline, k.supervisor.spec.Name
	k.ifCurrent(func(now time.Time) {
		// The position goes first, so that a line that makes the engine panic is
		// not read again and again.
		p.positions[name] = position
		k.supervisor.silentTicks = 0
		k.countDrops()
		k.supervisor.counters.Lines += k.lines
		k.handOver(now)
	})
	k.clearStaged()
	k.lines = 0
}

func (k *sink) Position() (position string) {
	k.pipeline.locked(func(time.Time) { position = k.pipeline.positions[k.supervisor.spec.Name] })
	return position
}
