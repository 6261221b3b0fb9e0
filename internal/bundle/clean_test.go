package bundle

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

func podWith(name, container string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: " + name + ", namespace: kube-system}\nspec:\n  containers:\n  - name: c\n    image: x\n" + container
}

func staticLog(name string) string {
	return "/var/log/pods/kube-system_" + name + "-master-0_0123456789abcdef0123456789abcdef/c/0.log"
}

func expectNowhere(t *testing.T, found map[string]string, secrets ...string) {
	t.Helper()
	for name, text := range found {
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				t.Errorf("%s has %s:\n%.2000s", name, secret, text)
			}
		}
	}
}

func TestSecretsGoFromEveryPlaceThatRepeatsThem(t *testing.T) {
	secrets := []string{"swordfish", "in7script", "in7list", "in7comment", "in7notes", "in7edit", "in7probe", "in7process", "in7history", "in7copy"}
	echo := "refused " + strings.Join(secrets, " and ")
	diff := "--- a\n+++ b\n@@ -8 +8 @@\n-    - --login=in7edit\n+    - --snapshot-count=5000\n"
	contents := sample()
	addFiles(t, &contents, map[string]string{
		manifests + "vip.yaml":  podWith("vip", "    args: [--peers=10.0.0.1:65000:swordfish:false] # was in7comment\n    env: [LOGIN=in7list]\n"),
		manifests + "lb.yaml":   podWith("lb", "    command: [sh, -c, \"echo 'stats auth admin:in7script'\n"),
		manifests + "notes.txt": "the login is in7notes",
		staticLog("vip"):        criPrefix + "F " + echo + "\n",
		"/var/log/extra.log":    echo + "\n",
		"/state/history.json":   `{"pods": [{"text": "kind: Pod\nargs: [--login=in7history]"}]}`,
		"/state/copies/a.yaml":  podWith("gone", "    args: [in7copy]"),
	})
	contents.SavedManifests, contents.LogFiles, contents.Journal = string(contents.Host.Root)+"/state", []string{"/var/log/extra.log"}, journalOf(echo)
	contents.Inventory.Files[0].Edit, contents.Inventory.Files[0].Detail = diff, echo
	contents.Report.Findings[0].Evidence = []model.Evidence{
		{Source: "journal kubelet.service", Text: echo},
		{Source: "journal kubelet.service", Text: strings.Repeat("word ", 120) + "swordf...end"},
		{Source: manifests + "vip.yaml", Kind: model.CommandEvidence, Line: 8, Text: "- --other=unlearned"},
		{Source: probeSource, Kind: model.CommandEvidence, Text: "liveness probe, every 10s: /bin/check in7probe"},
	}
	contents.History.Findings[1].Evidence = []model.Evidence{{Source: staticLog("vip"), Text: echo}}
	contents.History.Events[0].Evidence = &model.Evidence{Kind: model.DiffEvidence, Text: diff}
	contents.Processes = []model.ExecProcess{{Program: "check", Command: "/bin/check in7process --port=80"}}
	contents.Probes = []model.ProbeResult{{Detail: echo}}
	before, err := json.Marshal([]any{contents.Report, contents.History, contents.Inventory, contents.Processes})
	check(t, err)

	found := members(t, pack(t, contents))
	expectNowhere(t, found, append(secrets, "unlearned", "swordf")...)
	for _, member := range []string{"journal.log", "files/var/log/extra.log", "pods" + strings.TrimPrefix(staticLog("vip"), "/var/log/pods"), "probes.json"} {
		expectIn(t, found, member, "refused [redacted] and [redacted]")
	}
	expectIn(t, found, indexName, "liveness probe, every 10s: /bin/check [redacted]", "--snapshot-count=5000")
	expectIn(t, found, "processes.json", "/bin/check [redacted] --port=80")
	if after, _ := json.Marshal([]any{contents.Report, contents.History, contents.Inventory, contents.Processes}); !bytes.Equal(before, after) {
		t.Error("the agent's own data was changed")
	}
}

func TestValuesThatAreAlsoWordsLeaveFindingsWhole(t *testing.T) {
	contents := sample()
	addFiles(t, &contents, map[string]string{
		manifests + "etcd.yaml.mcdorig": podWith("a", "    args: [--password=critical, --role=backup, --id=master-0, --file=etcd.yaml.mcdorig]\n"),
	})
	got, err := Decode(bytes.NewReader(pack(t, contents)))
	if diff := cmp.Diff(sample().History, got.Report); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestWhatAFindingQuotesIsCleanedLikeALog(t *testing.T) {
	contents := sample()
	addFiles(t, &contents, map[string]string{manifests + "a.yaml": podWith("a", "    args: [--login=swordfish, --role=backup]\n")})
	finding := &contents.Report.Findings[0]
	finding.Summary, finding.Public.Summary = "The backup exits: swordfish was refused.", "The backup exits: "+safetext.Withheld+"."
	finding.Advice, finding.Public.Advice = []string{"Look for swordfish"}, []string{"Look for " + safetext.Withheld}
	found := members(t, pack(t, contents))
	expectNowhere(t, found, "swordfish")
	expectIn(t, found, indexName, "The backup exits: [redacted] was refused.")
}

func TestLogIsLeftOutIfItsPodsSecretsAreUnknown(t *testing.T) {
	contents := sample()
	addFiles(t, &contents, map[string]string{
		manifests + "big.yaml":   podWith("big", "    args: [swordfish]\n") + strings.Repeat("#\n", 1<<19),
		manifests + "small.yaml": podWith("small", ""),
		staticLog("big"):         criPrefix + "F swordfish\n",
		staticLog("small"):       criPrefix + "F small is up\n",
		staticLog("etcd"):        criPrefix + "F etcd is up\n",
	})
	contents.Inventory.Files[1].Pod = "kube-system/small"
	found := members(t, pack(t, contents))
	expectNowhere(t, found, "swordfish")
	expectIn(t, found, "omitted.txt", "big.yaml", "0123456789abcdef: its manifest was not read")
	for _, name := range []string{"small", "etcd"} {
		expectIn(t, found, "pods"+strings.TrimPrefix(staticLog(name), "/var/log/pods"), "is up")
	}
}

func TestControlPlaneManifestsComeThroughUnchanged(t *testing.T) {
	const dir = "../../test/cases/testdata/healthy-boot-old-kubelet/input" + manifests
	files := map[string]string{}
	check(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".yaml" {
			return err
		}
		content, err := os.ReadFile(name)
		files[manifests+entry.Name()] = string(content)
		return err
	}))
	contents := sample()
	addFiles(t, &contents, files)
	found := members(t, pack(t, contents))
	for name, want := range files {
		if diff := cmp.Diff(want, found["manifests/"+filepath.Base(name)]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
