package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// podText is a manifest whose container continues with body, from line 10 on.
func podText(namespace, name, body string) string {
	text := fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata:\n  name: %s\n  namespace: %s\nspec:\n  containers:\n  - name: main\n    image: localhost/image:1\n", name, namespace)
	for line := range strings.Lines(body) {
		text += "    " + line
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

const plainJSON = `{"kind":"Pod","apiVersion":"v1","metadata":{"name":"web","namespace":"shop"},"spec":{"containers":[{"name":"main","image":"localhost/image:1"}]}}`

var plainPod = podText("shop", "web", "")

func edited(old, replacement string) string { return strings.Replace(plainPod, old, replacement, 1) }

func TestRejections(t *testing.T) {
	for want, text := range map[string]string{
		"it is empty":                      " \n",
		"its first YAML document is empty": "---\n---\n" + plainPod,
		"it is not a Kubernetes object":    "These are the static pods.",
		"it is not valid YAML: line 8":     edited("  - name: main", "\t- name: main"),
		"it is not valid JSON":             "{kind: Pod, apiVersion: v1}",
		"it has no kind":                   edited("kind: Pod\n", ""),
		`its kind is "PodList"`:            edited("Pod", "PodList"),
		`its kind is "pod"`:                edited("Pod", "pod"),
		`its apiVersion is "apps/v1"`:      edited("v1", "apps/v1"),
		"a field has the wrong type":       podText("shop", "web", "args: [--port, 80]"),
		"it has no metadata.name":          edited("  name: web", "  Name: web"),
		`its name "Web"`:                   edited("web", "Web"),
		`its namespace "a.b"`:              edited("shop", "a.b"),
		"it has no spec.containers":        edited("containers", "Containers"),
		"a container has no name":          edited("name: main", "tty: true"),
		`the container name "a_b"`:         edited("main", "a_b"),
		"two containers are named main":    plainPod + "  initContainers: [{name: main, image: x}]\n",
		"container main has no image":      edited("image:", "imag:"),
		"it is not a pod manifest":         strings.Repeat("a log line\n", MaxSize/10),
	} {
		if got := safetext.Full(Decode([]byte(text)).Rejection); !strings.HasPrefix(got, want) {
			t.Errorf("rejected with %q, want %q", got, want)
		}
	}
}

func TestTextsThatTheKubeletTakesForTheSamePod(t *testing.T) {
	want := Decode([]byte(plainPod))
	for name, text := range map[string]string{
		"JSON":                     "\n " + plainJSON,
		"comment":                  "# note\n" + plainPod,
		"leading separator":        "---\n" + plainPod,
		"broken second document":   plainPod + "---\n[: {\n",
		"unknown field":            plainPod + "  hostnetwork: true\n",
		"repeated key":             edited("  name: web", "  name: first\n  name: web"),
		"CRLF and byte order mark": "\ufeff" + strings.ReplaceAll(plainPod, "\n", "\r\n"),
		"spelled-out defaults":     podText("shop", "web", "imagePullPolicy: IfNotPresent\nresources: {}") + "  restartPolicy: Always\nstatus: {}\n",
	} {
		if got := Decode([]byte(text)); !got.IsPod() || got.Fingerprint != want.Fingerprint {
			t.Errorf("%s: rejection %q, fingerprint %s, want %s", name, got.Rejection, got.Fingerprint, want.Fingerprint)
		}
	}
	if Decode([]byte(podText("shop", "web", "imagePullPolicy: Never"))).Fingerprint == want.Fingerprint {
		t.Error("a real edit kept the fingerprint")
	}
}

func TestLimits(t *testing.T) {
	if d := Decode([]byte(podText("shop", "web", "args: ["+strings.Repeat("a,", maxValues)+"]"))); !d.Unexamined || d.IsPod() {
		t.Errorf("a huge pod is %+v, want it unexamined", d)
	}
	if d := Oversize([]byte(plainPod), ReadLimit); !strings.Contains(d.Rejection, "10 MiB") {
		t.Errorf("a file at the kubelet's limit is %+v", d)
	}
	bomb := "a0: &a0 [x,x,x,x,x,x,x,x,x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	if d := Decode([]byte(bomb + plainPod)); !d.Unexamined {
		t.Error("nested aliases were decoded")
	}
	wide := "a: &a " + strings.Repeat("x", 200_000) + "\nb: [" + strings.Repeat("*a,", 900) + "]\n"
	if d := Decode([]byte(wide + plainPod)); !d.Unexamined {
		t.Error("aliases that expand to 180 MB were decoded")
	}
}

func FuzzDecode(f *testing.F) {
	for _, text := range []string{plainPod, plainJSON, podText("kube-system", "etcd", "command: &c [etcd, --name, =a]\nargs: *c"), scriptPod(etcdScript)} {
		f.Add([]byte(text))
	}
	base := Decode([]byte(plainPod))
	f.Fuzz(func(t *testing.T, content []byte) {
		result := Examine("/m", []File{{Name: "a.yaml", Document: base}, {Name: "a.yaml.bak", Document: Decode(content)}})
		if len(result.Symptoms) == 0 || len(result.Inventory.Files) != 2 {
			t.Errorf("a backup gives %+v", result)
		}
		for _, symptom := range result.Symptoms {
			if strings.ContainsAny(symptom.Summary, "\n\x1b") {
				t.Errorf("the summary %q is not one plain line", symptom.Summary)
			}
		}
	})
}
