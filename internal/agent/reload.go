package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/sleep"
)

// The file is polled: the kubelet replaces a ConfigMap by swapping a link two
// levels up, and the node may have no inotify instance to spare.
const reloadPeriod = 2 * time.Second

// reloader keeps the settings in step with their file, and a copy of the last
// good ones in the state directory.
type reloader struct {
	paths    rules.Paths
	stateDir string
	logger   logrus.FieldLogger
	// rejection is nil while the file's settings are in force, and else says why not.
	rejection atomic.Pointer[string]
	// last is the file as it was when last loaded, or refused.
	last rules.Snapshot
	// inForce names the settings that stand in for a rejected file.
	inForce string
	// unsaved holds good settings of which there is no copy yet.
	unsaved      *rules.Snapshot
	saveFailed   bool
	file, copies blocking.Gate
}

const lastGood = "the last good settings"

func (r *reloader) read() rules.Snapshot {
	file, err := blocking.Call(&r.file, fileLimit, func() (rules.Snapshot, error) { return rules.Read(r.paths), nil })
	if err != nil {
		return rules.Unreadable(r.paths, fmt.Errorf("read %s: %w", r.paths, err))
	}
	return file
}

func (r *reloader) load(file rules.Snapshot) (*rules.Settings, error) {
	settings, err := file.Settings(SourceNames())
	if r.last = file; err != nil {
		r.reject(err)
		return nil, err
	}
	r.rejection.Store(nil)
	for _, warning := range settings.Warnings {
		r.logger.Warn(warning)
	}
	if r.inForce = lastGood; r.stateDir != "" {
		r.unsaved = &file
	}
	return settings, nil
}

func (r *reloader) reject(err error) {
	r.rejection.Store(new(fmt.Sprintf("%s is rejected, so the agent runs on %s: %s", r.paths, r.inForce, safetext.Quote(err.Error()))))
}

// start returns the settings to start with. A bad file is refused only if it is
// known never to have been good here, since a restart would otherwise turn a
// mistake that the running agent survived into the loss of the agent.
func (r *reloader) start(strict bool) (*rules.Settings, error) {
	settings, rejection := r.load(r.read())
	if rejection == nil || strict || r.stateDir == "" {
		return settings, rejection
	}
	saved, err := blocking.Call(&r.copies, stateLimit, func() (rules.Snapshot, error) { return rules.ReadLastGood(r.stateDir, r.paths) })
	if hostfs.IsMissing(err) || errors.Is(err, fs.ErrPermission) {
		return nil, rejection
	}
	if err == nil {
		settings, err = saved.Settings(SourceNames())
	}
	logger := r.logger
	if r.inForce = lastGood; err != nil {
		r.inForce, logger = "the defaults, as its last good settings cannot be read", logger.WithField("last_good", err.Error())
		if settings, err = LoadSettings(rules.Paths{}); err != nil {
			return nil, err
		}
	}
	r.reject(rejection)
	logger.WithError(rejection).Error("The configuration is rejected; starting with " + r.inForce)
	return settings, nil
}

// inherit returns the last good settings of whichever agent ran before, or nil.
func (r *reloader) inherit() *rules.Settings {
	r.unsaved = nil
	saved, err := blocking.Call(&r.copies, stateLimit, func() (rules.Snapshot, error) { return rules.ReadAnyLastGood(r.stateDir) })
	var settings *rules.Settings
	if err == nil {
		settings, err = saved.Settings(SourceNames())
	}
	if err != nil && !hostfs.IsMissing(err) {
		r.logger.WithError(err).Warn("The other agent's settings cannot be used; starting with the defaults")
	}
	return settings
}

// save is repeated until the copy is written, since a full disk may get room again.
func (r *reloader) save() {
	file := r.unsaved
	if file == nil {
		return
	}
	err := blocking.Do(&r.copies, stateLimit, func() error { return file.SaveLastGood(r.stateDir) })
	if err == nil {
		r.unsaved = nil
	} else if !r.saveFailed {
		r.logger.WithError(err).Warn("The settings are in force, but no copy of them could be saved yet")
	}
	r.saveFailed = err != nil
}

func (r *reloader) status() (model.SourceState, string) {
	if rejection := r.rejection.Load(); rejection != nil {
		return model.SourceFailing, *rejection
	}
	return model.SourceOK, "loaded from " + r.paths.String()
}

// run reloads when the file changes or a signal asks for it.
func (r *reloader) run(ctx context.Context, signals <-chan os.Signal, apply func(*rules.Settings)) {
	for {
		var poll <-chan time.Time
		if !r.paths.IsZero() {
			poll = time.After(sleep.Aligned(reloadPeriod))
		}
		force := false
		select {
		case <-ctx.Done():
			return
		case <-signals:
			force = true
		case <-poll:
		}
		r.save()
		file := r.read()
		if r.paths.IsZero() || file.Equal(r.last) && !force {
			continue
		}
		if settings, err := r.load(file); err != nil {
			r.logger.WithError(err).Error("The configuration was not reloaded; the old settings stay in force")
		} else {
			apply(settings)
			r.save()
			r.logger.WithField("file", r.paths.String()).Info("Configuration reloaded")
		}
	}
}
