package manifest

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/nodediag/nodediag/internal/model"
)

type texts = map[string]string

var (
	newEtcd = listPod("etcd", "--snapshot-count=5000")
	oldEtcd = listPod("etcd", "--snapshot-count=10000")
)

func examine(contents texts) Result {
	var files []File
	for name, text := range contents {
		files = append(files, File{Name: name, Document: Decode([]byte(text))})
	}
	return Examine("/m", files)
}

// outline gives "PROBLEM SEVERITY SUBJECT" for each symptom, sorted.
func outline(result Result) (lines []string) {
	for _, s := range result.Symptoms {
		lines = append(lines, fmt.Sprintf("%s %s %s", strings.TrimPrefix(string(s.Problem), "StaticPod"), s.Severity, strings.TrimPrefix(s.Subject, "/m/")))
	}
	slices.Sort(lines)
	return lines
}

func symptomOf(t *testing.T, result Result, problem model.ProblemName) model.Symptom {
	t.Helper()
	i := slices.IndexFunc(result.Symptoms, func(s model.Symptom) bool { return s.Problem == problem })
	if i < 0 {
		t.Fatalf("no %s in %q", problem, outline(result))
	}
	return result.Symptoms[i]
}

func TestACopyIsAStrayWhateverItsName(t *testing.T) {
	for _, name := range []string{
		"etcd.yaml.mcdorig", "etcd.yaml~", "#etcd.yaml#", "etcd.yaml.1", "etcd.yaml_jane", "etcd.yamle", "etcd.bak", "etcd", "sedA1b2C3",
		"backup.yaml", "etcd-backup.yaml", "etcd.old.yaml", "old-etcd.yaml", "etcd copy.yaml", "etcd (1).yaml", "etcd-20260301.yaml", "etcd_2026-03-01.yml", "etcd.yaml.bak.yaml",
	} {
		result := examine(texts{"etcd.yaml": newEtcd, name: oldEtcd})
		if got, want := outline(result), []string{"Duplicate critical kube-system/etcd", "StrayFile critical " + name}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if got, want := path.Base(result.Pods[0].Path), max(name, "etcd.yaml"); got != want || len(result.Pods) != 1 {
			t.Errorf("beside %s the kubelet is said to run %s", name, got)
		}
	}
}

func TestDirectories(t *testing.T) {
	const policy = "apiVersion: audit.k8s.io/v1\nkind: Policy\n"
	for name, test := range map[string]struct {
		files texts
		want  []string
	}{
		"dotfiles":                   {texts{"etcd.yaml": newEtcd, ".etcd.yaml.swp": "\x00", ".etcd.yaml": oldEtcd}, nil},
		"unusual but deliberate":     {texts{"etcd.manifest": newEtcd, "web": plainPod, "lb.conf": podText("a", "lb", "")}, nil},
		"pods about backups":         {texts{"etcd-backup.yaml": podText("a", "etcd-backup", ""), "old-logs.yaml": podText("a", "cleaner", "")}, nil},
		"one name in two namespaces": {texts{"a.yaml": plainPod, "b.yaml": podText("other", "web", "")}, nil},
		"two ordinary names":         {texts{"web.yaml": plainPod, "web-proxy.json": plainJSON, "web.yml": plainPod, "back-end.yaml": plainPod}, []string{"Duplicate warning shop/web"}},
		"default namespace":          {texts{"a.yaml": edited("  namespace: shop\n", ""), "b.yaml": edited("shop", "default")}, []string{"Duplicate warning default/web"}},
		"lone backup":                {texts{"etcd.yaml.disabled": oldEtcd}, []string{"StrayFile critical etcd.yaml.disabled"}},
		"lone backup, same type":     {texts{"etcd.bak.yaml": oldEtcd}, []string{"StrayFile critical etcd.bak.yaml"}},
		"backup of a renamed pod":    {texts{"web.yaml": edited("web", "web2"), "web.yaml.orig": plainPod}, []string{"StrayFile warning web.yaml.orig"}},
		"empty stamp":                {texts{"etcd.yaml": newEtcd, "etcd.yaml.mcdnoorig": ""}, []string{"Invalid warning etcd.yaml.mcdnoorig", "StrayFile warning etcd.yaml.mcdnoorig"}},
		"not meant as pods":          {texts{"README": "notes", "kube-apiserver-audit.yaml": policy}, []string{"Invalid warning README", "Invalid warning kube-apiserver-audit.yaml"}},
		"emptied control plane":      {texts{"kube-apiserver-pod.yaml": ""}, []string{"Invalid critical kube-apiserver-pod.yaml"}},
		"backup hides the damage":    {texts{"etcd.yaml": newEtcd + "\t[", "etcd.yaml.bak": oldEtcd}, []string{"Invalid critical etcd.yaml", "StrayFile critical etcd.yaml.bak"}},
		"bad command":                {texts{"etcd.yaml": listPod("etcd", "--a", "=b")}, []string{"BadCommand critical etcd.yaml"}},
		"bad command that never runs": {
			texts{"etcd.yaml": newEtcd, "etcd.old": listPod("etcd", "--a", "=b")},
			[]string{"Duplicate critical kube-system/etcd", "StrayFile critical etcd.old"},
		},
	} {
		if got := outline(examine(test.files)); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAStraySaysWhatRunsAndHowToRemoveIt(t *testing.T) {
	result := examine(texts{"etcd.yaml": newEtcd, "etcd.yaml.it's $(old)": oldEtcd})
	stray := symptomOf(t, result, "StaticPodStrayFile")
	if want := "The kubelet runs pod kube-system/etcd from the stray copy etcd.yaml.it's $(old), not from etcd.yaml"; stray.Summary != want {
		t.Errorf("the summary is %q", stray.Summary)
	}
	diff := stray.Evidence[len(stray.Evidence)-1]
	if diff.Kind != model.DiffEvidence || !strings.Contains(diff.Text, "-    - \"--snapshot-count=5000\"\n+    - \"--snapshot-count=10000\"") {
		t.Errorf("the evidence is %+v", diff)
	}
	for _, want := range []string{"one node at a time", `mv --backup=numbered '/m/etcd.yaml.it'\''s $(old)' /root/`, "touch -c /m/etcd.yaml`", "over a minute", "Check that etcd.yaml has the settings"} {
		if !strings.Contains(strings.Join(stray.Advice, "\n"), want) {
			t.Errorf("the advice %q lacks %q", stray.Advice, want)
		}
	}
	if files := result.Inventory.Files; files[0].Role != model.RoleShadowed || files[1].Role != model.RoleRunning {
		t.Errorf("the inventory is %+v", files)
	}
}

func TestAdviceWarnsWhenTheOriginalIsBroken(t *testing.T) {
	for _, broken := range []string{listPod("etcd", "--a", "=b"), newEtcd + "\t["} {
		stray := symptomOf(t, examine(texts{"etcd.yaml": broken, "etcd.yaml.bak": oldEtcd}), "StaticPodStrayFile")
		if !strings.HasPrefix(stray.Advice[0], "Repair etcd.yaml first") {
			t.Errorf("the advice is %q", stray.Advice)
		}
	}
}

func TestOneLineJSONStaysReadable(t *testing.T) {
	before, _ := yaml.YAMLToJSON([]byte(scriptPod(etcdScript)))
	after := strings.Replace(string(before), "urls=", "urls =", 1)
	file := File{Name: "etcd-pod.yaml", Document: Decode([]byte(after)), Edit: Diff("a", "b", string(before), after)}
	bad := symptomOf(t, Examine("/m", []File{file}), "StaticPodBadCommand")
	if line := bad.Evidence[0]; line.Kind != model.CommandEvidence || line.Text != "--listen-metrics-urls =https://0.0.0.0:9978 || mv /a /b" {
		t.Errorf("the line is %+v", line)
	}
	if edit := bad.Evidence[1].Text; !strings.Contains(edit, "\n+        --listen-metrics-urls =") || strings.Contains(edit, "pipefail") {
		t.Errorf("the edit is\n%s", edit)
	}
}

func TestSummariesHoldNoValues(t *testing.T) {
	for _, text := range []string{listPod("etcd", "--token=", "s3cret"), listPod("etcd", "--a=b", "s3cret"), listPod("etcd", "--token s3cret")} {
		if bad := symptomOf(t, examine(texts{"etcd.yaml": text}), "StaticPodBadCommand"); strings.Contains(fmt.Sprint(bad.Summary, bad.Advice), "s3cret") {
			t.Errorf("%q shows the value", bad.Summary)
		}
	}
}

func TestOnlyTheRealThingIsTheControlPlane(t *testing.T) {
	for _, test := range []struct {
		name, command string
		want          model.Component
	}{
		{"kube-apiserver", "[/wrapper]", model.APIServer},
		{"openshift-kube-scheduler", "[/wrapper]", model.Scheduler},
		{"bootstrap-kube-controller-manager", "[/wrapper]", model.ControllerManager},
		{"etcd-server", "[sh, -c, exec /usr/local/bin/etcd --name a]", model.Etcd},
		{"kube-apiserver-lb", "[haproxy]", model.Platform},
		{"etcd-manager-main", "[sh, -c, exec /etcd-manager --cluster-name=etcd]", model.Platform},
		{"etcd-gateway", "[etcd, gateway, start]", model.Platform},
	} {
		text := podText("kube-system", test.name, "command: "+test.command)
		result := examine(texts{"a.yaml": text, "b.yaml": text})
		if pod, s := result.Pods[0], result.Symptoms[0]; pod.Component != test.want || s.Component != test.want || s.Severity != Severity(test.want) {
			t.Errorf("%s is %s, and its finding %s, %s", test.name, pod.Component, s.Component, s.Severity)
		}
	}
}
