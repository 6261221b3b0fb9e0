package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/redact"
)

func TestNoExcerptShowsASecret(t *testing.T) {
	withSecrets := func(version string) string {
		return listPod("app", "--password", "s3cret"+version, "--x="+version, "-a", "-b", "-c", "-d", "-e", "-f", "--token", "s3cret", "-g", "-h", "--y="+version)
	}
	variable := func(value string) string { return podText("shop", "web", "env:\n- name: PASSWORD\n  value: "+value) }
	for name, files := range map[string]texts{
		"diff":             {"a.yaml": withSecrets("1"), "a.yaml.bak": withSecrets("2")},
		"broken line":      {"a.yaml": variable("s3cret: x")},
		"alias":            {"a.yaml": variable("*s3cret")},
		"tag":              {"a.yaml": variable("!!int s3cret")},
		"template":         {"a.yaml": variable("{{ s3cret }}")},
		"line of a script": {"a.yaml": scriptPod("etcd --password \\\n  s3cret\n  --a=b")},
	} {
		result := examine(files)
		if all := fmt.Sprint(result.Symptoms, result.Inventory); len(result.Symptoms) == 0 || strings.Contains(all, "s3cret") {
			t.Errorf("%s: %s", name, all)
		}
	}
	if got := Diff("a", "b", variable("one"), variable("two")); got != "only redacted values differ" {
		t.Errorf("the diff is %q", got)
	}
	if got := Diff("a", "b", withSecrets("1"), withSecrets("2")); !strings.Contains(got, "--x=2") || !strings.Contains(got, "redacted values differ too") {
		t.Errorf("the diff is %q", got)
	}
}

// Diagnosis redacts every summary and step, and must find nothing to take.
func TestRedactionLeavesOurSentencesWhole(t *testing.T) {
	var directories []texts
	for _, flag := range []string{"--password", "--initial-cluster-token", "--x509-file", "--user"} {
		for _, text := range []string{
			listPod("etcd", flag+" =a"), listPod("etcd", flag, "=a"), listPod("etcd", flag+"=a", "b"), listPod("etcd", flag+"=a --b"),
			listPod("etcd", flag+`=a \`), listPod("etcd", flag+"=true b"), listPod("etcd", "-"+flag), listPod("etcd", "--", flag),
			listPod("etcd", "\u2013"+flag), listPod(flag), listPod("sh", "-c", "etcd", flag), listPod("etcd " + flag),
			scriptPod("etcd\n" + flag), scriptPod("etcd " + flag + "=a \\ \n"), scriptPod("etcd " + flag + "=a\\\n--b"), scriptPod("fi"), scriptPod("'"),
		} {
			directories = append(directories, texts{"a.yaml": text}, texts{"a.yaml": strings.Replace(text, "name: main", "name: token", 1)})
		}
	}
	for _, mark := range []string{".bak", ".token=x1y2z3", ".password", " --secret", ".it's password: x"} {
		for _, name := range []string{"a.yaml" + mark, "a" + mark + ".yaml"} {
			directories = append(directories, texts{name: newEtcd}, texts{name: ""}, texts{name: "notes"}, texts{name: listPod("etcd", "b")})
			for _, other := range []string{oldEtcd, plainPod, newEtcd + "\t[", listPod("etcd", "b")} {
				directories = append(directories, texts{name: newEtcd, "a.yaml": other}, texts{name: other, name + "~": newEtcd})
			}
		}
	}
	for _, files := range directories {
		for _, s := range examine(files).Symptoms {
			for _, sentence := range append(s.Advice, s.Summary) {
				if got := redact.Text(sentence); got != sentence {
					t.Errorf("%s\nbecomes\n%s", sentence, got)
				}
			}
			if strings.HasPrefix(s.Summary, "the ") {
				t.Errorf("%q begins in lower case", s.Summary)
			}
		}
	}
}

func TestAdviceSpeaksOfAnEditOnlyIfOneWasSeen(t *testing.T) {
	for _, edit := range []string{"", "-a\n+b\n"} {
		result := Examine("/m", []File{{Name: "etcd.yaml", Document: Decode([]byte(listPod("etcd", "b"))), Edit: edit}})
		if advice := symptomOf(t, result, "StaticPodBadCommand").Advice; strings.Contains(fmt.Sprint(advice), "the edit") != (edit != "") {
			t.Errorf("with the edit %q the advice is %q", edit, advice)
		}
	}
}
