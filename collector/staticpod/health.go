package staticpod

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	// goodAfter is how long a version must stay up with no finding to count as good.
	goodAfter = 2 * time.Minute
	// goodAfterRestart outlasts the kubelet's longest back-off, of five minutes, in
	// which a container that has crashed looks like one that is running.
	goodAfterRestart = 6 * time.Minute
	// failedAfter is how long a version may take to start its containers, on top of
	// the grace period of the pod that it replaces.
	failedAfter = time.Minute
	// failedRestarts is how many restarts mark a version that has yet to stay up.
	failedRestarts = 2
)

// trial follows the current version until it has run well. It is not stored.
type trial struct {
	spec *podSpec
	// began is when the version was first followed.
	began time.Time
	// starts is the sum of the containers' restart counts plus one, or 0 until they are seen.
	starts int
	// restarts counts those that are known to be of this version.
	restarts int
	// upSince is when the containers were last seen to start, and wellSince is the
	// same unless a finding has come since.
	upSince, wellSince time.Time
}

// podSpec is the part of a manifest that says what should be running.
type podSpec struct {
	RestartPolicy corev1.RestartPolicy `json:"restartPolicy"`
	Containers    []struct {
		Name string `json:"name"`
	} `json:"containers"`
}

func readSpec(text string) *podSpec {
	var pod struct {
		Spec podSpec `json:"spec"`
	}
	content := []byte(text)
	if !json.Valid(content) {
		content, _ = yaml.YAMLToJSON(content)
	}
	_ = json.Unmarshal(content, &pod) // It has been decoded before, and no containers prove nothing.
	return &pod.Spec
}

// run is what the logs show of a pod's containers.
type run struct {
	// restarts is the sum of their restart counts.
	restarts int
	// started is the earliest of their last starts. It is zero if one has never started.
	started time.Time
	// logged is the earliest of their last writes.
	logged time.Time
}

// readRun relies on the runtime opening a new CONTAINER/N.log at every start.
func readRun(root hostfs.Root, dir string, spec *podSpec) (found run, err error) {
	for i, container := range spec.Containers {
		logs := path.Join(dir, container.Name)
		info, err := root.Stat(logs)
		if err != nil {
			return run{}, err
		}
		entries, err := root.ReadDir(logs)
		if err != nil {
			return run{}, err
		}
		last, restarts := "", 0
		for _, entry := range entries {
			if log, ok := crilog.ParseName(entry.Name()); ok && log.Rotation == "" && log.Restarts >= restarts {
				last, restarts = entry.Name(), log.Restarts
			}
		}
		if last == "" {
			return run{}, fs.ErrNotExist
		}
		var logged time.Time
		if log, err := root.Stat(path.Join(logs, last)); err == nil { // Docker's are links out of sight.
			logged = log.ModTime()
		}
		if found.restarts += restarts; i == 0 {
			found.started, found.logged = info.ModTime(), logged
		}
		found.started, found.logged = model.Earlier(found.started, info.ModTime()), model.Earlier(found.logged, logged)
	}
	return found, nil
}

func (r *record) isProven() bool {
	return r.ranWell(r.current()) && r.Good.identity() == r.current().identity()
}

// noteHealth makes the current version the good one once all its containers have
// started and stayed up with no finding, and marks it if they are seen not to.
func (s *source) noteHealth(r *record, pod *model.StaticPod, instances []instance, faults []*model.Symptom, now time.Time) {
	f, t := s.files.at(pod.Path), &r.trial
	if t.spec == nil {
		t.spec, t.began = readSpec(f.document.Text), now
	}
	found, err := s.currentRun(r, t.spec, instances)
	if err != nil {
		s.unseenLogs, t.upSince = err, time.Time{}
		return
	}
	switch {
	case found.started.IsZero():
		t.upSince = time.Time{}
		// Where the pod's logs were never seen, their absence shows nothing.
		if r.Rollout.UID != "" && len(r.Versions) > 1 && now.Sub(t.began) >= failedAfter+f.document.GracePeriod {
			s.history.setFailed(r, true)
		}
		return
	case found.started.Before(model.Earlier(r.current().Time, f.since).Add(-noticeDelay)):
		return // A container that is older than the file may run what was there before.
	case t.upSince.IsZero() || t.starts != found.restarts+1:
		if t.starts > 0 {
			t.restarts += max(found.restarts+1-t.starts, 0)
		} else if len(r.Versions) > 1 && f.document.UID == "" && now.Sub(r.current().Time) < goodAfterRestart {
			t.restarts = found.restarts // A fresh edit has a new pod, so all its restarts are its own.
		}
		t.starts, t.upSince, t.wellSince = found.restarts+1, now, now
		s.history.setFailed(r, t.restarts >= failedRestarts || r.current().Failed && found.restarts > 0)
	}
	needed := goodAfter
	if found.restarts > 0 {
		needed = goodAfterRestart
	}
	// Unless the kubelet restarts a container that ends, only its output shows it alive.
	isRestarted := t.spec.RestartPolicy == "" || t.spec.RestartPolicy == corev1.RestartPolicyAlways
	hasStayedUp := now.Sub(t.upSince) >= needed && (isRestarted || found.logged.Sub(t.upSince) >= goodAfter)
	if hasStayedUp {
		s.history.setFailed(r, false)
	}
	switch {
	case len(faults) > 0 || s.config.RunsWell != nil && !s.config.RunsWell(*pod):
		t.wellSince = now
	case hasStayedUp && now.Sub(t.wellSince) >= goodAfter:
		r.Good, s.history.dirty = new(*r.current()), true
		r.Good.Proven = true
		s.history.trim()
	}
}

// currentRun reads the logs of the instance that runs the current version, if any does.
func (s *source) currentRun(r *record, spec *podSpec, instances []instance) (run, error) {
	i := slices.IndexFunc(instances, func(candidate instance) bool { return candidate.uid == r.Rollout.UID })
	if i < 0 || r.Rollout.Running != r.current().identity() {
		return run{}, nil
	}
	root, dir := s.config.Host.Root, instances[i].path
	found, err := blocking.Call(&s.logDisk, diskLimit, func() (run, error) { return readRun(root, dir, spec) })
	if hostfs.IsMissing(err) {
		return run{}, nil
	}
	return found, err
}

// isUnfit reports whether the faults lie in the file that the pod runs from.
func isUnfit(pod *model.StaticPod, faults []*model.Symptom) bool {
	return slices.ContainsFunc(faults, func(fault *model.Symptom) bool {
		return fault.Subject == pod.Path && (fault.Problem == staticPodBadCommand || fault.Problem == staticPodStrayFile)
	})
}

func (h *history) setFailed(r *record, hasFailed bool) {
	if hasFailed = hasFailed || r.isUnfit; r.current().Failed != hasFailed {
		r.current().Failed, h.dirty = hasFailed, true
	}
}
