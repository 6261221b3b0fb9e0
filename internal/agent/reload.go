package agent

import (
	"context"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/internal/beat"
	"github.com/nodediag/nodediag/internal/config"
)

// The file is polled: the kubelet replaces a ConfigMap by swapping a link two
// levels up, and the node may have no inotify instance to spare.
const reloadPeriod = 2 * time.Second

// reloader keeps the settings in step with their file.
type reloader struct {
	path   string
	logger logrus.FieldLogger
	failed atomic.Bool
	// last is the file as it was when last loaded, or refused.
	last config.Snapshot
}

func (r *reloader) load(file config.Snapshot) (*config.Settings, error) {
	settings, err := file.Settings(sourceNames())
	r.last = file
	r.failed.Store(err != nil)
	// Decoding the signatures leaves megabytes that would otherwise stay resident.
	debug.FreeOSMemory()
	return settings, err
}

// run reloads when the file changes or a signal asks for it.
func (r *reloader) run(ctx context.Context, signals <-chan os.Signal, apply func(*config.Settings)) {
	for {
		var poll <-chan time.Time
		if r.path != "" {
			poll = time.After(beat.Next(reloadPeriod))
		}
		force := false
		select {
		case <-ctx.Done():
			return
		case <-signals:
			force = true
		case <-poll:
		}
		file := config.Read(r.path)
		if file == r.last && !force {
			continue
		}
		if settings, err := r.load(file); err != nil {
			r.logger.WithError(err).Error("The configuration was not reloaded; the old settings stay in force")
		} else {
			apply(settings)
			r.logger.WithField("file", r.path).Info("Configuration reloaded")
		}
	}
}
