package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/report"
)

// freshEdit is how long after an edit a pod's failure is shown with it.
const freshEdit = 15 * time.Minute

// shortID is the part of an ID that every log agrees on.
func shortID(id string) string {
	const length = 12
	if _, bare, hasScheme := strings.Cut(id, "://"); hasScheme {
		id = bare
	}
	return id[:min(len(id), length)]
}

func (n *node) identify(id observe.Identity) {
	if id.Container.ID == "" {
		return
	}
	id.Container, id.Sandbox = id.Container.Clone(), strings.Clone(shortID(id.Sandbox))
	key := shortID(id.Container.ID)
	if old, known := n.containers.get(key); known {
		id.Container, id.Sandbox = fill(id.Container, old.Container), cmp.Or(id.Sandbox, old.Sandbox)
	}
	n.containers.put(key, id)
}

// named adds the names that are known for the container's ID.
func (n *node) named(c observe.Container) observe.Container {
	if c.ID == "" {
		return c
	}
	id, _ := n.containers.get(shortID(c.ID))
	sandbox, _ := n.containers.get(id.Sandbox)
	sandbox.Container.Name = ""
	return fill(fill(c, id.Container), sandbox.Container)
}

// nameUnnamed joins two lines about one failure. The kubelet logs a failed call
// with the container's ID, and an instant later the failed probe with its name.
func (e *Engine) nameUnnamed(n *node, s *observe.Symptom) {
	const instant = 2 * time.Millisecond
	ep := n.unnamed
	if ep == nil || ep.Problem != s.Problem || s.Container.Name == "" || s.Container.ID != "" || n.episodes[ep.Problem][ep.Subject] != ep {
		return
	}
	// Times in whole seconds cannot tell that from chance.
	if s.Time.Sub(ep.Last).Abs() > instant || s.Time.Nanosecond() == 0 || len(ep.Holds) > 0 {
		return
	}
	n.unnamed = nil
	named := fill(ep.Container, s.Container)
	n.identify(observe.Identity{Container: named})
	delete(n.episodes[ep.Problem], ep.Subject)
	if known := n.episodes[s.Problem][s.Subject]; known != nil {
		if end, ended := e.end(known, ep.First); !ended || end.After(ep.First) {
			known.merge(ep)
			return
		}
		e.retire(n, known, s.Time)
	}
	ep.Subject, ep.Container, ep.Component = strings.Clone(s.Subject), named.Clone(), s.Component
	n.episodes[ep.Problem][ep.Subject] = ep
}

func fill(c, from observe.Container) observe.Container {
	c.Namespace, c.Pod = cmp.Or(c.Namespace, from.Namespace), cmp.Or(c.Pod, from.Pod)
	c.Name, c.UID = cmp.Or(c.Name, from.Name), cmp.Or(c.UID, from.UID)
	return c
}

// podKey is equal for a manifest's pod and the kubelet's, whose name ends in the
// node's. It is empty if no pod is known.
func (n *node) podKey(c observe.Container, component catalog.Component) string {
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

func (n *node) keyOfManifest(pod observe.StaticPod) string {
	return n.podKey(observe.Container{Namespace: pod.Namespace, Pod: pod.Name}, pod.Component)
}

func (n *node) setPods(pods []observe.StaticPod) {
	n.pods = make(map[string]observe.StaticPod, len(pods))
	for _, pod := range pods {
		n.pods[n.keyOfManifest(pod)] = pod
	}
}

// locate ties a static pod's logged failure to its manifest: the file, the line
// of a refused flag, and the edit that came before. It returns false for the
// last gasp of a pod whose manifest has since been mended.
func (n *node) locate(s *observe.Symptom) bool {
	if s.Problem != catalog.StaticPodBadCommand && s.Problem != catalog.StaticPodCrashLoop {
		return true
	}
	pod, known := n.pods[n.podKey(s.Container, cmp.Or(s.Component, s.Container.Component()))]
	if !known {
		return true
	}
	edited := pod.Edit != "" && s.Time.Sub(pod.EditedAt).Abs() < freshEdit
	if s.Problem == catalog.StaticPodBadCommand {
		s.Subject = pod.Path
		at := slices.IndexFunc(pod.Flags, func(flag observe.Flag) bool {
			return flag.Name == s.Flag && (s.Container.Name == "" || flag.Container == s.Container.Name)
		})
		if at < 0 {
			at = slices.IndexFunc(pod.Flags, func(flag observe.Flag) bool { return flag.Name == s.Flag })
		}
		if at >= 0 {
			flag := pod.Flags[at]
			s.Summary = fmt.Sprintf("%s (%s line %d)", s.Summary, pod.Path, flag.Line)
			s.Evidence = append(slices.Clip(s.Evidence), report.Evidence{
				Time: wall(pod.EditedAt), Source: pod.Path, Line: flag.Line, Text: "--" + flag.Name,
			})
		} else if s.Flag != "" && edited && strings.Contains(pod.Edit, "-"+s.Flag) {
			return false
		}
	}
	if edited && !pod.EditedAt.After(s.Time) {
		s.Evidence = append(slices.Clip(s.Evidence), report.Evidence{
			Time: pod.EditedAt, Source: pod.Path, Text: pod.Edit, Kind: report.Diff,
		})
		if s.Problem == catalog.StaticPodBadCommand {
			s.Since = pod.EditedAt
		}
	}
	return true
}

// isOrphanedMirror recognises the kubelet's attempts to delete a static pod's mirror.
func isOrphanedMirror(s *observe.Symptom) bool {
	return s.Problem == catalog.StaticPodMissing && s.Weight == observe.Hint && s.Container.Pod != ""
}

// manifestGone turns such an attempt into a sign if the saved manifests lack
// the pod. Alone it proves nothing, since every edit replaces the mirror.
func (n *node) manifestGone(s *observe.Symptom) bool {
	component := s.Container.Component()
	if _, present := n.pods[n.podKey(s.Container, component)]; present || len(n.pods) == 0 || !component.IsControlPlane() {
		return false
	}
	s.Weight, s.Component = observe.Sign, component
	s.Summary = fmt.Sprintf("The kubelet is removing the static pod %s, and no saved manifest defines it", s.Container)
	return true
}

// RunsWell reports whether the static pod has settled, with nothing against it.
func (e *Engine) RunsWell(pod observe.StaticPod, now time.Time) bool {
	n := e.node("")
	key := n.keyOfManifest(pod)
	return !slices.ContainsFunc(n.current(), func(ep *episode) bool {
		_, ended := e.end(ep, now)
		return ep.Open && !ended && !isPeer(ep) && n.podKey(ep.Container, ep.Component) == key
	}) && (!pod.Component.IsControlPlane() || n.openWindow(pod.Component, now) == nil)
}
