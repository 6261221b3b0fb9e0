package staticpod

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
)

const (
	// staleAfter is counted on top of the pod's termination grace period, which
	// is over three minutes for some of OpenShift's API servers.
	staleAfter = 5 * time.Minute
	// noticeDelay is the most by which the kubelet can have seen an edit sooner.
	noticeDelay = watchedInterval + time.Second
)

// rollout says which version the kubelet has started. Its hash of a manifest
// cannot be recomputed, but each new hash gets a log directory of its own.
type rollout struct {
	// Running is the version's identity, and UID its pod's, if that was seen.
	Running string `json:"running,omitempty"`
	UID     string `json:"uid,omitempty"`
	// Stale keeps the finding open through a restart of the agent.
	Stale bool `json:"stale,omitempty"`
}

// instance is one log directory of a static pod.
type instance struct {
	uid, path string
	// made is when its containers were set up, and active when one last started.
	made, active time.Time
}

// followRollouts notes which versions have started and which run well, and
// reports those that should have started long ago.
func (s *source) followRollouts(now time.Time) (symptoms []model.Symptom) {
	faults := map[string][]*model.Symptom{}
	for i := range s.verdict.Symptoms {
		key := podKey(s.verdict.Symptoms[i].Container)
		faults[key] = append(faults[key], &s.verdict.Symptoms[i])
	}
	list := sync.OnceValues(s.listInstances)
	s.unseenLogs, s.isRolloutUnseen = nil, false
	for i := range s.verdict.Pods {
		pod := &s.verdict.Pods[i]
		key := pod.Namespace + "/" + pod.Name
		r, f := s.history.Pods[key], s.files.at(pod.Path)
		if r == nil || f == nil || !f.document.IsPod() {
			continue // the directory has moved, and the new one has yet to settle
		}
		r.isUnfit = isUnfit(pod, faults[key])
		s.history.setFailed(r, r.current().Failed)
		isRunning := r.Rollout.Running == r.current().identity()
		if isRunning && r.isProven() {
			continue
		}
		logs, err := list()
		isListed := slices.ContainsFunc(logs[key], func(found instance) bool { return found.uid == r.Rollout.UID })
		switch {
		case err != nil:
			// Unseen logs neither open a finding nor end one, and prove no version good.
			s.unseenLogs, s.isRolloutUnseen, r.trial.upSince = err, s.isRolloutUnseen || !isRunning, time.Time{}
		case logs != nil && (!isRunning || !isListed) && !s.hasStarted(r, f, logs[key]):
			s.noteStale(r, f.document, now)
		}
		if r.Rollout.Stale {
			symptoms = append(symptoms, s.staleSymptom(r, logs, key))
		}
		if err == nil {
			s.noteHealth(r, pod, logs[key], faults[key], now)
		}
	}
	return symptoms
}

// listInstances returns the static pods' log directories by NAMESPACE/NAME. It
// returns nil where there are no pod logs to judge by.
func (s *source) listInstances() (logs map[string][]instance, err error) {
	root, podLogs := s.config.Host.Root, s.podLogs
	entries, err := blocking.Call(&s.logDisk, diskLimit, func() ([]fs.DirEntry, error) { return root.ReadDir(podLogs) })
	if err != nil && !hostfs.IsMissing(err) {
		return nil, err
	}
	for _, entry := range entries {
		pod, ok := crilog.ParsePodDirectory(entry.Name())
		if !ok {
			continue
		}
		if logs == nil {
			logs = map[string][]instance{}
		}
		if key := s.manifestOf(pod); key != "" {
			found, err := blocking.Call(&s.logDisk, diskLimit, func() (instance, error) {
				return readInstance(root, pod.UID, path.Join(podLogs, entry.Name()))
			})
			if err != nil && !hostfs.IsMissing(err) { // the kubelet may have just deleted it
				return nil, err
			}
			logs[key] = append(logs[key], found)
		}
	}
	return logs, nil
}

// manifestOf takes the node's name off a pod's. Both may hold dashes, so the
// longest known name wins.
func (s *source) manifestOf(pod model.Container) string {
	for name := pod.Pod; strings.Contains(name, "-"); {
		name = name[:strings.LastIndexByte(name, '-')]
		r := s.history.Pods[pod.Namespace+"/"+name]
		if r == nil {
			continue
		}
		// A UID with dashes is the API server's, unless the manifest chose it.
		f := s.files.at(r.current().Path)
		if !strings.Contains(pod.UID, "-") || pod.UID == r.Rollout.UID || f != nil && f.document != nil && f.document.UID == pod.UID {
			return pod.Namespace + "/" + name
		}
	}
	return ""
}

func readInstance(root hostfs.Root, uid, dir string) (instance, error) {
	found := instance{uid: uid, path: dir}
	info, err := root.Stat(dir)
	if err != nil {
		return found, err
	}
	found.made, found.active = info.ModTime(), info.ModTime()
	containers, err := root.ReadDir(dir)
	for _, container := range containers {
		if info, err := container.Info(); err == nil && info.ModTime().After(found.active) {
			found.active = info.ModTime()
		}
	}
	return found, err
}

// hasStarted reports whether the current version has replaced the one before.
func (s *source) hasStarted(r *record, f *file, instances []instance) bool {
	current := r.current()
	isKnown := r.Rollout.Running == current.identity()
	noticed := current.Time.Add(-noticeDelay)
	written := model.Earlier(noticed, f.since.Add(-noticeDelay)) // much earlier if the agent was held up
	var newest *instance
	for i := range instances {
		candidate := &instances[i]
		isNew := candidate.made.After(noticed) || candidate.uid != r.Rollout.UID && candidate.active.After(written)
		if (isKnown || isNew || candidate.uid == f.document.UID) && (newest == nil || candidate.active.After(newest.active)) {
			newest = candidate
		}
	}
	if newest != nil {
		r.Rollout, s.history.dirty = rollout{Running: current.identity(), UID: newest.uid}, true
	}
	return isKnown || newest != nil
}

func (s *source) noteStale(r *record, document *manifest.Document, now time.Time) {
	// After a boot the edit may be old, but the kubelet has only just begun.
	patience := staleAfter + document.GracePeriod
	if !r.Rollout.Stale && now.Sub(r.current().Time) >= patience && now.Sub(s.startedAt) >= patience {
		r.Rollout.Stale, s.history.dirty = true, true
	}
}

// staleSymptom takes nil for logs that cannot be seen.
func (s *source) staleSymptom(r *record, logs map[string][]instance, key string) model.Symptom {
	current, instances := r.current(), logs[key]
	name := redact.FileName(path.Base(current.Path))
	symptom := model.Symptom{
		Problem: staticPodStale, Subject: current.Path, Weight: model.Proof, Severity: model.Warning,
		Component: r.component(), Container: r.pod(), Since: current.Time,
		Summary: fmt.Sprintf("The edit of %s is not running: pod %s is still the one from before it", name, r.pod()),
		Advice:  []string{"See what the kubelet says of the pod with `sudo journalctl -u kubelet --since -15min`, and what runs with `sudo crictl pods`."},
	}
	switch {
	case logs == nil:
		symptom.Evidence = []model.Evidence{{Time: current.Time, Source: s.podLogs, Text: "the pods' logs cannot be seen now, so nothing shows that it has started"}}
	case len(instances) == 0:
		symptom.Severity = manifest.Severity(symptom.Component)
		symptom.Summary = fmt.Sprintf("The kubelet has not started pod %s from %s", r.pod(), name)
		symptom.Evidence = []model.Evidence{{Time: current.Time, Source: current.Path, Text: "the pod has no log directory"}}
	default:
		symptom.Evidence = []model.Evidence{{Time: instances[0].active, Source: instances[0].path, Text: "no newer log directory has appeared for the pod"}}
	}
	if edit := r.edit(); edit != "" {
		symptom.Evidence = append(symptom.Evidence, model.Evidence{Time: current.Time, Source: current.Path, Text: edit, Kind: model.DiffEvidence})
	}
	return symptom
}
