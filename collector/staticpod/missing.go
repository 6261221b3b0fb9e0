package staticpod

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
)

const (
	// missingAfter outlasts any installer's delete-then-write.
	missingAfter = 5 * time.Second
	// noteFor is how long the removal of any other pod is mentioned. People and
	// installers remove those on purpose.
	noteFor = 10 * time.Minute
	// markerLead is how long before a removal its marker may be made.
	markerLead = 10 * time.Minute
	// handoverWindow is how long a pod may run beside the one that it replaces.
	handoverWindow = time.Minute
)

// membershipFiles are the kubelet's credentials or configuration. Resetting a
// node deletes them with the manifests.
var membershipFiles = []string{"/etc/kubernetes/kubelet.conf", "/var/lib/rancher/rke2/agent/kubelet.kubeconfig"}

// clusterFiles are deleted by a reset as well, so one that is left shows an accident.
var clusterFiles = []string{"/etc/kubernetes/pki/ca.crt", "/var/lib/kubelet/config.yaml"}

// hasFreshRemoval reports whether a pod was, at the given time, gone but not yet missing.
func (h *history) hasFreshRemoval(at time.Time) bool {
	for _, r := range h.Pods {
		if !r.RemovedAt.IsZero() && at.Sub(r.RemovedAt).Abs() < missingAfter {
			return true
		}
	}
	return false
}

// missingPods reports the pods whose file has gone, and forgets those whose
// removal was meant.
func (s *source) missingPods(now time.Time) (symptoms []model.Symptom) {
	wasReset := s.wasReset()
	for _, key := range s.history.keys() {
		r := s.history.Pods[key]
		if r.RemovedAt.IsZero() {
			continue
		}
		isControlPlane, gone := r.component().IsControlPlane(), now.Sub(r.RemovedAt).Abs()
		switch f := s.files.at(r.current().Path); {
		case f != nil && f.document != nil && !f.document.IsPod():
			// The file is there but broken, which has a finding of its own.
		case wasReset, s.isAcknowledged(r), s.isReplaced(r), !isControlPlane && gone >= noteFor && s.files.exists:
			if s.store.copyErr == nil { // Otherwise the record may hold the only text.
				s.history.forget(key)
			}
		case gone < missingAfter:
		case isControlPlane, r.Rollout.UID != "" && !strings.HasSuffix(r.Name, "-startup-monitor"):
			symptoms = append(symptoms, s.missingSymptom(r))
		}
	}
	return symptoms
}

func (s *source) exists(hostPath string) bool {
	_, err := s.config.Host.Root.Stat(hostPath)
	return err == nil
}

// wasReset reports whether the node has left its cluster, as by kubeadm reset.
// That empties the directory but leaves it in place.
func (s *source) wasReset() bool {
	h := s.history
	if len(s.verdict.Pods) == 0 {
		_, err := s.config.Host.Root.Stat(h.Membership)
		return h.Membership != "" && errors.Is(err, fs.ErrNotExist) && s.files.exists && !slices.ContainsFunc(clusterFiles, s.exists)
	}
	if h.Membership == "" {
		if i := slices.IndexFunc(membershipFiles, s.exists); i >= 0 {
			h.Membership, h.dirty = membershipFiles[i], true
		}
	}
	return false
}

// markerPath names the dotfile by which a person says that a removal was meant.
func markerPath(manifestPath string) string {
	return path.Join(path.Dir(manifestPath), "."+path.Base(manifestPath)+".removed")
}

// isAcknowledged ignores a marker that is left over from an earlier removal.
func (s *source) isAcknowledged(r *record) bool {
	marker, err := s.config.Host.Root.Stat(markerPath(r.current().Path))
	return err == nil && marker.ModTime().After(r.current().Time) && marker.ModTime().After(r.RemovedAt.Add(-markerLead))
}

// isReplaced reports whether another pod has taken over the file or the job, as
// etcd did from etcd-member. One that merely runs the same program, as etcd-events
// does, has not.
func (s *source) isReplaced(r *record) bool {
	component := r.component()
	return slices.ContainsFunc(s.verdict.Pods, func(pod model.StaticPod) bool {
		hasFile := pod.Path == r.current().Path
		if !component.IsControlPlane() {
			return hasFile
		}
		other := s.history.Pods[pod.Namespace+"/"+pod.Name]
		if other == nil || pod.Component != component {
			return false
		}
		began := other.Versions[0].Time
		isNew := began.After(r.current().Time) && began.After(r.RemovedAt.Add(-handoverWindow))
		if manifest.ComponentOf(r.pod()) == component && manifest.ComponentOf(other.pod()) == component {
			return isNew || other.Name == string(component) && r.Name != other.Name
		}
		return hasFile && isNew && len(other.Versions) == 1 && !began.Before(r.RemovedAt)
	})
}

func (s *source) missingSymptom(r *record) model.Symptom {
	hostPath, component := r.current().Path, r.component()
	symptom := model.Symptom{
		Problem: staticPodMissing, Subject: hostPath, Weight: model.Proof, Severity: model.Info,
		Component: component, Container: r.pod(), Since: r.RemovedAt,
		// Only RKE2 removes manifests as a part of its start.
		Unexpected: !strings.Contains(hostPath, "/rke2/"),
		Summary:    fmt.Sprintf("%s is gone, so the kubelet no longer runs pod %s", redact.FileName(path.Base(hostPath)), r.pod()),
		Evidence:   []model.Evidence{{Time: r.RemovedAt, Source: hostPath, Text: "no file in the directory defines the pod any more"}},
	}
	if f := s.files.at(hostPath); f != nil && f.document.IsPod() {
		symptom.Summary = fmt.Sprintf("%s now defines pod %s, and no file defines %s", redact.FileName(path.Base(hostPath)), f.document.Key(), r.pod())
	}
	if !component.IsControlPlane() {
		symptom.Advice = append([]string{"If the removal was meant, there is nothing to do: this note ends by itself."}, s.restoreAdvice(r)...)
		return symptom
	}
	symptom.Severity = model.Critical
	symptom.Advice = append([]string{"Put the manifest back, unless it was parked on purpose, as an etcd restore does."}, s.restoreAdvice(r)...)
	mark := "sudo touch " + redact.ShellWord(markerPath(hostPath))
	if dir := path.Dir(hostPath); !s.exists(dir) {
		symptom.Advice = slices.Insert(symptom.Advice, 1, fmt.Sprintf(
			"%s has gone as a whole. Check first that the certificates and kubeconfigs that the pod mounts are there, as nodediag keeps no copy of those.", redact.FileName(dir)))
		mark = "sudo mkdir -p -m 700 " + redact.ShellWord(dir) + " && " + mark
	}
	symptom.Advice = append(symptom.Advice, "If instead the removal was meant, end this finding with a dotfile, which the kubelet ignores: `"+mark+"`.")
	return symptom
}

type kubeadmPod struct{ name, witness string }

// kubeadmPods are written together, each beside a file that only it uses. etcd is
// left out, since it may run outside the cluster with the same certificates.
var kubeadmPods = []kubeadmPod{
	{"kube-apiserver", "/etc/kubernetes/pki/apiserver.crt"},
	{"kube-controller-manager", "/etc/kubernetes/controller-manager.conf"},
	{"kube-scheduler", "/etc/kubernetes/scheduler.conf"},
}

// expectKubeadmPods notices a manifest that went before the agent first looked:
// the one that is absent while its two companions and its witness are there.
func (s *source) expectKubeadmPods(now time.Time) {
	const namespace = "kube-system"
	absent := slices.DeleteFunc(slices.Clone(kubeadmPods), func(pod kubeadmPod) bool {
		return s.files.settled[pod.name+".yaml"] != nil || s.history.Pods[namespace+"/"+pod.name] != nil
	})
	if s.history.restored || len(absent) != 1 || !s.exists(absent[0].witness) {
		return
	}
	s.history.Pods[namespace+"/"+absent[0].name] = &record{
		Namespace: namespace, Name: absent[0].name, RemovedAt: model.Earlier(s.files.modified, now),
		Versions: []version{{Path: path.Join(s.files.path, absent[0].name+".yaml")}},
	}
}
