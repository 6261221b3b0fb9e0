package agent

import (
	"bytes"
	"context"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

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

	// content and readError are what the last look found.
	content   []byte
	readError string
}

// load reads and checks the file. changed is false if it is as it was last time.
func (r *reloader) load(force bool) (settings *config.Settings, changed bool, err error) {
	content, err := config.Read(r.path)
	readError := ""
	if err != nil {
		readError = err.Error()
	}
	if !force && bytes.Equal(content, r.content) && readError == r.readError {
		return nil, false, nil
	}
	r.content, r.readError = content, readError
	if err == nil {
		settings, err = config.Parse(r.path, content, SourceNames())
	}
	r.failed.Store(err != nil)
	// Decoding the signatures leaves megabytes that would otherwise stay resident.
	debug.FreeOSMemory()
	return settings, true, err
}

// run reloads when the file changes or a signal asks for it.
func (r *reloader) run(ctx context.Context, signals <-chan os.Signal, apply func(*config.Settings)) {
	var poll <-chan time.Time
	if r.path != "" {
		ticker := time.NewTicker(reloadPeriod)
		defer ticker.Stop()
		poll = ticker.C
	}
	for {
		force := false
		select {
		case <-ctx.Done():
			return
		case <-signals:
			force = true
		case <-poll:
		}
		if settings, changed, err := r.load(force); err != nil {
			r.logger.WithError(err).Error("The configuration was not reloaded; the old settings stay in force")
		} else if changed {
			apply(settings)
			r.logger.WithField("file", r.path).Info("Configuration reloaded")
		}
	}
}
