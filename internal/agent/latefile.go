package agent

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/agent/history"
	"github.com/nodediag/nodediag/internal/agent/pipeline"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/sleep"
)

// fileLimit is how long the agent waits for one of its configuration files.
const fileLimit = 4 * time.Second

// lateFile is a file that only one output needs. If it does not load at the
// start, the agent runs without that output, and a source says so and tries again.
type lateFile[T any] struct {
	// source names that source, and cost says what is lost meanwhile.
	source, path, cost string
	load               func() (T, error)

	loading blocking.Gate
	once    sync.Once
	// value is set before loaded is closed.
	value  T
	loaded chan struct{}
}

// start makes the first attempt, and returns its error if that is to stop the agent.
func (f *lateFile[T]) start(options *Options, n *node) error {
	f.loaded = make(chan struct{})
	err := f.try()
	if err == nil || options.Strict || isMistyped(f.path, options.StateDir) {
		return err
	}
	n.ownFiles = append(n.ownFiles, statusSource(f.source, f.status))
	return nil
}

// isMistyped reports whether a flag names no file on the agent's first start.
func isMistyped(path, stateDir string) bool {
	isMissing := func(path string) bool {
		return hostfs.IsMissing(blocking.Do(new(blocking.Gate), stateLimit, func() error {
			_, err := os.Stat(path)
			return err
		}))
	}
	return isMissing(path) && (stateDir == "" || isMissing(history.NewStore(stateDir).Path()))
}

func (f *lateFile[T]) try() error {
	if _, ok := f.get(); ok {
		return nil
	}
	value, err := blocking.Call(&f.loading, fileLimit, f.load)
	if err == nil {
		f.once.Do(func() {
			f.value = value
			close(f.loaded)
		})
	}
	return err
}

func (f *lateFile[T]) status() (model.SourceState, string) {
	if err := f.try(); err != nil {
		return model.SourceFailing, fmt.Sprintf("%s until %s and the files that it names can be loaded: %s", f.cost, f.path, safetext.Quote(err.Error()))
	}
	return model.SourceOK, "loaded from " + f.path
}

func (f *lateFile[T]) get() (value T, ok bool) {
	select {
	case <-f.loaded:
		return f.value, true
	default:
		return value, false
	}
}

func (f *lateFile[T]) wait(ctx context.Context) (T, bool) {
	select {
	case <-f.loaded:
	case <-ctx.Done():
	}
	return f.get()
}

// statusSource is a source that only has a status, for one of the agent's own files.
func statusSource(name string, status func() (model.SourceState, string)) pipeline.Spec {
	run := func(ctx context.Context, sink model.Sink) error {
		for ok := true; ok; ok = sleep.For(ctx, reloadPeriod) {
			sink.Status(status())
		}
		return nil
	}
	return pipeline.Spec{Name: name, New: func() model.Source { return sourceFunc(run) }}
}
