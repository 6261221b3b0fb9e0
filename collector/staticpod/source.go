// Package staticpod watches the kubelet's static-pod directory. It reports what
// is wrong with the files, announces the edits that restart pods, and remembers
// enough to say that a manifest has gone or that an edit is not running.
package staticpod

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/dirwatch"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

// Name is the source's name, and the scope of its snapshots.
const Name = "staticpod"

const (
	// The directory is also listed on a timer: inotify misses a link's target and
	// a mount, and may not be available at all.
	watchedInterval   = 2 * time.Second
	unwatchedInterval = time.Second
	// shortestPause keeps a storm of events from becoming a storm of scans.
	shortestPause = 50 * time.Millisecond
	// reviewInterval paces the checks that look beyond the directory.
	reviewInterval = 8 * time.Second
	// diskLimit is how long the state directory or the pod logs may hold up a look.
	diskLimit = 2 * time.Second
)

// Config says where to look.
type Config struct {
	Host *host.View
	// StateDir holds the manifests' history. If empty, that is kept in memory.
	StateDir string
	// StateDisk guards StateDir. Runs that follow each other share it, so that a
	// write that hangs cannot land on top of a later run's. It may be nil.
	StateDisk *blocking.Gate
	// RunsWell reports whether no finding concerns the pod. It may be nil.
	RunsWell func(model.StaticPod) bool
	// Publish receives the inventory whenever it changes. It may be nil.
	Publish func(model.Inventory)
}

// New returns the source. It does no I/O.
func New(config Config) model.Source { return newSource(config) }

type source struct {
	config  Config
	sink    model.Sink
	watcher *dirwatch.Watcher
	files   *directory
	history *history
	store   *store
	// podLogs is the directory in which the kubelet keeps the logs of new pods.
	podLogs           string
	logDisk, linkDisk blocking.Gate

	startedAt, reviewedAt, locatedAt time.Time
	// unwatched is why inotify does not cover the directory.
	unwatched error
	// unseenLogs is why the last review could not list the pod logs that it needed.
	unseenLogs error
	// isRolloutUnseen says that an edit is waiting for those logs to show it running.
	isRolloutUnseen bool
	// absence says why it is not normal that there is no directory.
	absence string
	// verdict is the judgement of the files as they last settled.
	verdict *manifest.Result
	// reported is the last snapshot's symptoms.
	reported []model.Symptom
}

func newSource(config Config) *source {
	return &source{config: config, podLogs: host.DefaultPodLogsDir}
}

// Run implements model.Source.
func (s *source) Run(ctx context.Context, sink model.Sink) error {
	s.start(sink, time.Now())
	s.store.runEnded = ctx.Err
	defer s.watcher.Close()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		case <-s.watcher.Changed():
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(shortestPause):
			}
		}
		timer.Reset(sleep.Aligned(max(s.step(time.Now()), shortestPause)))
	}
}

func (s *source) start(sink model.Sink, now time.Time) {
	s.sink, s.watcher, s.startedAt = sink, dirwatch.New(), now
	s.store, s.history = newStore(s.config.StateDir, cmp.Or(s.config.StateDisk, &blocking.Gate{})), resumeHistory(sink.Position())
}

// step looks once, and returns how long the next look can wait.
func (s *source) step(now time.Time) time.Duration {
	if restored := s.store.load(now); restored != nil {
		// If it comes late, the directory is compared with it as after a restart.
		restored.keepRemovals(s.history)
		s.history, s.files, s.verdict = restored, nil, nil
	}
	if path := s.config.Host.StaticPodPath(s.files == nil || len(s.files.settled) == 0); s.files == nil || s.files.configured != path {
		s.files = newDirectory(s.config.Host.Root, path)
		s.files.known = s.history.fileNames()
	}
	s.locatePodLogs(now)
	s.watch()
	changes, err := s.files.scan(now)
	if err != nil {
		s.sink.Status(model.SourceFailing, err.Error())
		return unwatchedInterval
	}
	if changes != nil {
		s.judge(now, changes)
	}
	if s.verdict != nil {
		if changes != nil || now.Sub(s.reviewedAt) >= reviewInterval || s.history.hasFreshRemoval(s.reviewedAt) {
			s.review(now)
		}
		s.sink.Status(s.status())
	}
	interval := watchedInterval
	if s.unwatched != nil || s.history.hasFreshRemoval(now) {
		interval = unwatchedInterval
	}
	return s.files.wait(now, interval)
}

// locatePodLogs keeps the last answer while the logs' disk hangs, since the
// manifests must be watched all the same.
func (s *source) locatePodLogs(now time.Time) {
	const interval, limit = time.Minute, 500 * time.Millisecond
	if now.Sub(s.locatedAt) < interval {
		return
	}
	s.locatedAt = now
	view := s.config.Host
	if dirs, err := blocking.Call(&s.linkDisk, limit, func() ([]string, error) { return view.PodLogDirs(), nil }); err == nil {
		s.podLogs = dirs[0]
	}
}

// watch includes the parent, which shows the directory appearing or being replaced.
func (s *source) watch() {
	resolved, err := s.config.Host.Root.Resolve(s.files.configured)
	if err == nil {
		err = s.watcher.Watch(resolved, filepath.Dir(resolved))
	}
	s.unwatched = err
}

// judge examines the settled files, and says which pods the kubelet will restart.
func (s *source) judge(now time.Time, changes *changes) {
	files := s.files.list()
	isFirst := s.verdict == nil
	events := s.history.update(s.files, manifest.Examine(s.files.path, files).Pods, changes, isFirst)
	if isFirst {
		s.expectKubeadmPods(now)
	}
	s.files.known = s.history.fileNames()
	// Which pods run decides the history, and the history gives the files their edits.
	s.history.annotate(s.files.path, files)
	s.verdict = new(manifest.Examine(s.files.path, files))

	if changes.oversize > 0 {
		s.sink.Dropped(model.DropOversize, changes.oversize)
	}
	s.sink.Emit(model.Manifests{Stamp: model.Stamp{Time: now}, Watched: true, Pods: s.verdict.Pods})
	for _, event := range events {
		s.sink.Emit(event)
	}
	if s.config.Publish != nil {
		s.config.Publish(s.verdict.Inventory)
	}
}

// review sends a snapshot: the verdict on the files, and what time has shown.
func (s *source) review(now time.Time) {
	s.reviewedAt = now
	symptoms := slices.Concat(s.verdict.Symptoms, s.followRollouts(now))
	// The copies come first, so that advice names only what has just been seen on disk.
	s.store.saveCopies(wantedCopies(s.history, s.files), now)
	for i := range symptoms {
		symptoms[i].Advice = slices.Concat(symptoms[i].Advice, s.revertAdvice(&symptoms[i]))
	}
	symptoms = append(symptoms, s.missingPods(now)...)
	symptoms = append(symptoms, s.unverifiable(symptoms)...)
	for i := range symptoms {
		symptoms[i].Time = now
	}
	s.reported, s.absence = symptoms, s.explainAbsence()
	s.sink.Commit(s.history.checkpoint())
	s.sink.Emit(model.Snapshot{Stamp: model.Stamp{Time: now}, Scope: Name, Symptoms: symptoms})
	s.store.save(s.history, now)
}

// unverifiable returns the earlier symptoms of files that can no longer be examined.
// Nothing has shown them to be over. Their advice may be out of date, and is dropped.
func (s *source) unverifiable(found []model.Symptom) (kept []model.Symptom) {
	for i := range s.reported {
		old := s.reported[i]
		isSame := func(other model.Symptom) bool { return other.Problem == old.Problem && other.Subject == old.Subject }
		isUnseen := func(evidence model.Evidence) bool { return s.files.at(evidence.Source).isUnexamined() }
		if slices.ContainsFunc(old.Evidence, isUnseen) && !slices.ContainsFunc(found, isSame) {
			old.Advice = []string{"The file has since changed and is no longer examined, so check it by hand."}
			kept = append(kept, old)
		}
	}
	return kept
}
