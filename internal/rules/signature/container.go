package signature

import (
	"cmp"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	staticPod  = "static"
	regularPod = "regular"
)

// readContainer finds the pod and container that a line names: in structured or
// JSON fields, as NAME_NAMESPACE(UID):CONTAINER, or in containerd's RunPodSandbox.
func readContainer(m *message) model.Container {
	c := podOfField(m.field("pod"))
	if c.Pod == "" {
		c, _ = nextTextPod(m.full)
	}
	if c.Pod == "" {
		c = podOfSandbox(after(m.full, "RunPodSandbox for "))
	}
	if c.UID == "" && c.Pod != "" {
		c.UID = m.field("podUID")
	}
	if c.Name == "" {
		c.Name = cmp.Or(word(after(m.full, "failed container=")), m.field("containerName"))
	}
	c.ID = firstID(m.full)
	return c
}

func readContainerKind(m *message) string {
	switch c := m.container(); {
	case c.Pod == "":
		return ""
	case c.IsStatic():
		return staticPod
	}
	return regularPod
}

// podOfField reads NAMESPACE/NAME or {"name":NAME,"namespace":NAMESPACE}.
func podOfField(text string) model.Container {
	if strings.HasPrefix(text, "{") {
		return model.Container{Namespace: rawField(text, "namespace"), Pod: rawField(text, "name")}
	}
	namespace, pod, _ := strings.Cut(text, "/")
	if pod = word(pod); pod == "" {
		return model.Container{}
	}
	return model.Container{Namespace: namespace, Pod: pod}
}

// podOfSandbox reads &PodSandboxMetadata{Name:NAME,Uid:UID,Namespace:NAMESPACE,...}
// or name:"NAME" uid:"UID" namespace:"NAMESPACE".
func podOfSandbox(text string) model.Container {
	for _, form := range [...]struct{ pod, uid, namespace string }{
		{"&PodSandboxMetadata{Name:", ",Uid:", ",Namespace:"},
		{`name:"`, ` uid:"`, ` namespace:"`},
	} {
		if rest, ok := strings.CutPrefix(text, form.pod); ok {
			return model.Container{Pod: word(rest), UID: word(after(rest, form.uid)), Namespace: word(after(rest, form.namespace))}
		}
	}
	return model.Container{}
}

// nextTextPod finds the first NAME_NAMESPACE(UID), and returns what follows it.
func nextTextPod(text string) (c model.Container, rest string) {
	for {
		head, tail, found := strings.Cut(text, "(")
		if !found {
			return model.Container{}, ""
		}
		text = tail
		namespace, uid := lastWord(head), word(tail)
		head, joined := strings.CutSuffix(head[:len(head)-len(namespace)], "_")
		tail, closed := strings.CutPrefix(tail[len(uid):], ")")
		if pod := lastWord(head); joined && closed && namespace != "" && pod != "" {
			c = model.Container{Namespace: namespace, Pod: pod, UID: uid}
			if name, ok := strings.CutPrefix(tail, ":"); ok {
				c.Name = word(name)
			}
			return c, tail
		}
	}
}

// readPods reads the list of pods in a SyncLoop line.
func readPods(m *message) (pods []model.Container) {
	const most = 64
	for pod, rest := nextTextPod(m.full); pod.Pod != "" && len(pods) < most; pod, rest = nextTextPod(rest) {
		pods = append(pods, pod)
	}
	if pods != nil {
		return pods
	}
	list := strings.Trim(m.field("pods"), "[]")
	items := strings.FieldsFunc(list, func(r rune) bool { return r == ' ' || r == ',' || r == '"' })
	if strings.HasPrefix(list, "{") {
		items = strings.SplitAfter(strings.ReplaceAll(list, "},", "}"), "}")
	}
	for _, item := range items {
		if pod := podOfField(item); pod.Pod != "" && len(pods) < most {
			pods = append(pods, pod)
		}
	}
	return pods
}

// firstID finds a runtime's ID: 64 hexadecimal digits that are no image digest.
func firstID(text string) string {
	const length = 64
	// Each try starts from its far end, so ordinary words are skipped in strides.
	for start := 0; start+length <= len(text); {
		end := start + length
		i := end
		for i > start && hexBytes[text[i-1]] {
			i--
		}
		switch {
		case i > start:
			start = i
		case strings.HasSuffix(text[:start], "sha256:"):
			start = end
		default:
			return text[start:end]
		}
	}
	return ""
}
