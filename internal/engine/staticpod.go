package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// freshEdit is how long after an edit a pod's failure is shown with it.
const freshEdit = 15 * time.Minute

type manifest struct {
	model.StaticPod
	// editTime is EditedAt, moved with the clock if that has been set since.
	editTime time.Time
}

// podKey is equal for a manifest's pod and the kubelet's, whose name ends in the
// node's. It is empty if no pod is known.
func (n *node) podKey(c model.Container, component model.Component) string {
	if component.IsControlPlane() {
		return string(component)
	}
	if c.Pod == "" {
		return c.String()
	}
	name := c.Pod
	host, _, _ := strings.Cut(strings.ToLower(n.name), ".")
	if at := strings.LastIndex(name, "-"+host); at > 0 && host != "" {
		if domain := name[at+1+len(host):]; domain == "" || domain[0] == '.' {
			name = name[:at]
		}
	}
	return c.Namespace + "/" + name
}

func (n *node) keyOfManifest(pod model.StaticPod) string {
	return n.podKey(model.Container{Namespace: pod.Namespace, Pod: pod.Name}, pod.Component)
}

func (n *node) setPods(manifests model.Manifests) {
	n.manifestsWatched = manifests.Watched
	before := n.pods
	n.pods = make(map[string]manifest, len(manifests.Pods))
	for _, pod := range manifests.Pods {
		key, editTime := n.keyOfManifest(pod), wall(pod.EditedAt)
		if old, known := before[key]; known && old.EditedAt.Equal(pod.EditedAt) {
			editTime = old.editTime
		}
		n.pods[key] = manifest{pod, editTime}
	}
}

// attachManifest ties a static pod's logged failure to its manifest: the file, the line
// of a refused flag, and the edit that came before. It returns false for the
// last lines of a pod whose manifest has since been mended.
func (n *node) attachManifest(problem *catalog.Problem, s *model.Symptom) bool {
	if !problem.Has(catalog.RefusedCommand, catalog.StaticPodLoop) {
		return true
	}
	pod, known := n.pods[n.podKey(s.Container, cmp.Or(s.Component, s.Container.Component()))]
	if !known {
		return true
	}
	edited := pod.Edit != "" && s.Time.Sub(pod.editTime).Abs() < freshEdit
	if problem.Has(catalog.RefusedCommand) {
		s.Subject = pod.Path
		at := slices.IndexFunc(pod.Flags, func(flag model.Flag) bool {
			return flag.Name == s.Flag && (s.Container.Name == "" || flag.Container == s.Container.Name)
		})
		if at < 0 {
			at = slices.IndexFunc(pod.Flags, func(flag model.Flag) bool { return flag.Name == s.Flag })
		}
		if at >= 0 {
			flag := pod.Flags[at]
			s.Summary = fmt.Sprintf("%s (%s line %d)", s.Summary, pod.Path, flag.Line)
			s.Evidence = append(slices.Clip(s.Evidence), model.Evidence{
				Time: pod.editTime, Source: pod.Path, Line: flag.Line, Text: "--" + flag.Name,
			})
		} else if s.Flag != "" && edited && strings.Contains(pod.Edit, "-"+s.Flag) {
			return false
		}
	}
	if edited && !pod.editTime.After(s.Time) {
		s.Evidence = append(slices.Clip(s.Evidence), model.Evidence{
			Time: pod.editTime, Source: pod.Path, Text: pod.Edit, Kind: model.DiffEvidence,
		})
		if problem.Has(catalog.RefusedCommand) {
			s.Since = pod.editTime
		}
	}
	return true
}

// isOrphanedMirror recognises the kubelet's attempts to delete a static pod's mirror.
func isOrphanedMirror(problem *catalog.Problem, s *model.Symptom) bool {
	return problem.Has(catalog.MissingManifest) && s.Weight == model.Hint && s.Container.Pod != ""
}

// manifestGone turns such an attempt into a sign if the saved manifests lack
// the pod. Alone it proves nothing, since every edit replaces the mirror.
func (n *node) manifestGone(s *model.Symptom) bool {
	component := s.Container.Component()
	if _, present := n.pods[n.podKey(s.Container, component)]; present || len(n.pods) == 0 || !component.IsControlPlane() {
		return false
	}
	s.Weight, s.Component, s.Unexpected = model.Sign, component, true
	s.Summary = fmt.Sprintf("The kubelet is removing the static pod %s, and no saved manifest defines it", s.Container)
	return true
}

// RunsWell reports whether the static pod has settled, with nothing against it.
func (e *Engine) RunsWell(pod model.StaticPod, now time.Time) bool {
	n := e.node("")
	key := n.keyOfManifest(pod)
	return !slices.ContainsFunc(n.current(), func(rec *record) bool {
		_, ended := e.end(rec, now)
		return rec.Open && !ended && !e.isPeer(rec) && n.podKey(rec.Container, rec.Component) == key
	}) && (!pod.Component.IsControlPlane() || n.openWindow(pod.Component, now) == nil)
}

// endPodFaults ends what logs showed of a pod's failure to run, if they
// have been quiet for calm.
func (e *Engine) endPodFaults(n *node, pod string, at time.Time, calm time.Duration) {
	for _, rec := range e.withRule(n, catalog.StaticPodLoop, catalog.RefusedCommand, catalog.StaticPodOperation) {
		if pod != "" && n.podKey(rec.Container, rec.Component) == pod && at.Sub(rec.Logs.Last) >= calm {
			e.endLogged(rec, at)
		}
	}
}
