package bundle

import (
	"encoding/json"
	"strings"
	"testing"
)

// In these texts, what stands between « and » must go and all else must stay.
var environments = []string{
	"- name: A\n  value: «two words # and more»\n- name: B\n",
	"- name: A\r\n  value: «x»\r\n",
	"- name: A\n  value: \"«say \\\"x\\\\»\" # comment\n",
	"- name: A\n  value: '«it''s»'\n",
	"- name: A\n  value: |\n    «first»\n\n    «second»\n- name: B\n",
	"- name: A\n  value: «folded»\n    «over lines»\n  image: x\n",
	"- name: ETCD_NAME\n- value: «belongs to the next»\n  name: A\n",
	"env: [{name: A, value: «x»}, {name: ETCD_NAME, value: one}]",
	"{\"name\": \"A\",\n  \"value\": \"«x»\",\n  \"other\": 1}",
	`{\"name\":\"A\",\"value\":\"«x\\\"y»\"}`,
	"# - name: A\n#   value: «commented out»\n",
	"   - name: A\n-    value: |\n-      «old»\n+    value: «new»\n   - name: B\n",
	"- name: ETCD_ROOT_PASSWORD\n  value: «x»\n",
	"- name: ETCDCTL_USER\n  value: «root:x»\n",
	"- name: HTTPS_PROXY\n  value: «user:x@proxy»\n",
	"- name: PIN\n  value: \"«4711»\"\n",
	"- name: ETCD_INITIAL_CLUSTER\n  value: a=https://10.0.0.1:2380,b=https://10.0.0.2:2380\n",
	"- name: CA\n  value: /etc/ssl/ca.pem\n- name: DEBUG\n  value: \"true\"\n- name: NODE\n  valueFrom: {}\n",
	"EnvVar{Name:A,Value:«x,y»,ValueFrom:nil,},EnvVar{Name:B,Value:,ValueFrom:nil,}",
	"{Name:A Value:«x» ValueFrom:nil}",
	`metadata.name: Invalid value: "Etcd": must be lower case`,
}

func variants(marked string) (text, cleaned string) {
	text = strings.NewReplacer("«", "", "»", "").Replace(marked)
	for rest, found := marked, true; found; {
		var before string
		before, rest, found = strings.Cut(rest, "«")
		if cleaned += before; found {
			_, rest, _ = strings.Cut(rest, "»")
			cleaned += "[redacted]"
		}
	}
	return text, cleaned
}

func TestEnvironmentValuesAreHiddenInEveryNotation(t *testing.T) {
	for _, marked := range environments {
		text, want := variants(marked)
		if got := new(secrets).remove(text); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestSecretThatIsAlsoAWordLeavesFindingsWhole(t *testing.T) {
	var s secrets
	s.learn("- name: PASSWORD\n  value: critical\n")
	got, err := s.removeFromJSON(map[string]string{"severity": "critical", "summary": "critical"})
	if err != nil || !strings.Contains(got, `"severity": "critical"`) || !strings.Contains(got, `"summary": "[redacted]"`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzRemove(f *testing.F) {
	for _, marked := range environments {
		text, _ := variants(marked)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var s secrets
		s.learn(text)
		if got := s.remove(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q, with other lines", text, got)
		}
		if got, err := s.removeFromJSON(map[string][]string{text: {text}}); err != nil || !json.Valid([]byte(got)) {
			t.Errorf("%q became %s: %v", text, got, err)
		}
	})
}
