package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
)

const (
	manifests = "/etc/kubernetes/manifests/"
	etcdLogs  = "kube-system_etcd-master-0_0123456789abcdef0123456789abcdef/etcd/"
	criPrefix = "2026-03-01T10:29:51Z stderr "
)

var noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample() Contents {
	active := model.Finding{
		ID: "a1", Problem: "StaticPodStrayFile", Severity: model.Critical, Node: "master-0",
		Subject: manifests + "etcd.yaml.mcdorig", Summary: `The kubelet runs a "backup" <of> etcd`,
		Since: noon.Add(-time.Minute), LastSeen: noon, Count: 3, Advice: []string{"Move it away"},
		Evidence: []model.Evidence{{Time: noon, Source: "journal kubelet.service", Text: "a \\ line\nand another"}},
	}
	ended := model.Finding{
		ID: "b2", Problem: "APIServerTimeout", Severity: model.Critical, Node: "master-0", Subject: "127.0.0.1:6443",
		Summary: "No answer", Since: noon.Add(-time.Hour), LastSeen: noon.Add(-time.Hour), ResolvedAt: new(noon.Add(-time.Minute)), Count: 1,
	}
	now := model.Report{
		Version: model.ReportVersion, Node: "master-0", Time: noon, Findings: []model.Finding{active},
		Sources: []model.SourceStatus{{Name: "journal", State: model.SourceOK, Detail: "following"}},
	}
	history := now
	history.Findings = []model.Finding{active, ended}
	history.Events = []model.TimelineEvent{{Time: noon.Add(-2 * time.Hour), Node: "master-0", Kind: model.Boot, Summary: "Booted"}}
	text := func(w io.Writer, r *model.Report) error { return render.Text(w, r, render.Options{Verbose: true}) }
	return Contents{JournalPeriod: time.Hour, Build: "v1.0.0", Report: now, History: history, WriteText: text}
}

// addFiles puts files on a node, and its manifests into the inventory.
func addFiles(t *testing.T, contents *Contents, files map[string]string) {
	t.Helper()
	root := t.TempDir()
	contents.Host = host.New(host.Config{Root: hostfs.Root(root)})
	for _, name := range slices.Sorted(maps.Keys(files)) {
		check(t, os.MkdirAll(filepath.Dir(root+name), 0o755))
		check(t, os.WriteFile(root+name, []byte(files[name]), 0o600))
		if strings.HasPrefix(name, manifests) {
			contents.Inventory.Files = append(contents.Inventory.Files, model.ManifestFile{Path: name})
		}
	}
}

func journalOf(messages ...string) func(func(*model.Line)) error {
	return func(emit func(*model.Line)) error {
		for _, message := range messages {
			emit(&model.Line{Stamp: model.Stamp{Time: noon}, Source: "journal kubelet.service", Text: []byte(message)})
		}
		return nil
	}
}

func pack(t testing.TB, contents Contents) []byte {
	t.Helper()
	var packed bytes.Buffer
	check(t, Write(&packed, contents))
	return packed.Bytes()
}

func unzip(t testing.TB, packed []byte) []byte {
	t.Helper()
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	plain, err := io.ReadAll(reader)
	check(t, err)
	return plain
}

func members(t testing.TB, packed []byte) map[string]string {
	t.Helper()
	found, archive := map[string]string{}, tar.NewReader(bytes.NewReader(unzip(t, packed)))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return found
		}
		check(t, err)
		content, err := io.ReadAll(archive)
		check(t, err)
		found[strings.TrimPrefix(header.Name, Directory)] = string(content)
	}
}

func expectIn(t *testing.T, found map[string]string, member string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(found[member], text) {
			t.Errorf("%s lacks %q:\n%.1000s", member, text, found[member])
		}
	}
}

func TestDecodeGivesWhatTheAgentHad(t *testing.T) {
	packed := pack(t, sample())
	fixture, err := os.ReadFile("testdata/version-1.tar.gz")
	check(t, err)
	for form, input := range map[string][]byte{
		"bundle": packed, "unzipped": unzip(t, packed), "index": []byte(members(t, packed)[indexName]),
		"without its end": packed[:len(packed)-20], "version 1": fixture,
	} {
		got, err := Decode(bytes.NewReader(input))
		if diff := cmp.Diff(Account{Report: sample().History}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", form, err, diff)
		}
	}
}

func TestDecodeSaysWhatIsWrong(t *testing.T) {
	var other bytes.Buffer
	archive := tar.NewWriter(&other)
	check(t, archive.WriteHeader(&tar.Header{Name: "kubelet.log"}))
	for says, input := range map[string]io.Reader{
		"not a nodediag bundle": strings.NewReader(""),
		"first member":          &other,
		"no bundle_version":     strings.NewReader(`{"version": 1, "findings": []}`),
		"has version 2":         strings.NewReader(`{"bundle_version": 2, "report": []}`),
		"damaged":               bytes.NewReader(pack(t, sample())[:300]),
	} {
		if _, err := Decode(input); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error saying %q", err, says)
		}
	}
}

func TestPlantedSecretsAreNotInTheBundle(t *testing.T) {
	// Each secret has "planted" or these letters in it.
	const keyLine = "cGxhbnRlZMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJT"
	const token = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJzeXN0ZW0ifQ.cGxhbnRlZHNpZ25hdHVyZQ"
	key := []string{"-----BEGIN PRIVATE KEY-----", keyLine, "cGxhbnRlZA==", "-----END PRIVATE KEY-----"}
	diff := "@@ -9,2 +9,2 @@\n     - name: DSN\n-      value: planted-old\n+      value: planted-new\n"

	contents := sample()
	addFiles(t, &contents, map[string]string{
		manifests + "etcd.yaml": `kind: Pod
spec:
  containers:
  - command: [etcd, --key-file=/etc/etcd/server.key, --password=planted-flag]
    env:
    - name: ETCD_NAME
      value: master-0
    - name: DB_PASSWORD
      value: planted-password
    - name: INNOCENT
      value: "planted4innocent"
`,
		manifests + "broken.yaml":                        "kind: Pod\n\tenv:\n - name: X\n   value: planted-broken\n",
		manifests + "pod.json":                           `{"kind":"Pod","env":[{"name":"X","value":"planted-json"}]}`,
		manifests + "with-secret.yaml":                   "kind: Pod\n---\nkind: Secret\nstringData:\n  x: planted-object\n",
		manifests + "notes.txt":                          "the root login is planted-note",
		manifests + "wide.yaml":                          "kind: Pod\np\x00l\x00",
		"/var/log/pods/shop_web_1-2/web/0.log":           criPrefix + "F planted-application\n",
		"/var/log/pods/kube-system_dns_1-2/dns/0.log":    criPrefix + "F " + strings.Join(key, "\n"+criPrefix+"F ") + "\n",
		"/var/log/pods/" + etcdLogs + "0.log":            criPrefix + "P using passw\n" + criPrefix + "F ord=planted-split\n",
		"/var/log/pods/" + etcdLogs + "1.log":            criPrefix + "F logging in with planted-password and planted4innocent\n",
		"/etc/kubernetes/pki/etcd/server.key":            strings.Join(key, "\n"),
		"/var/log/pods/" + etcdLogs + "1.log.20260301-1": criPrefix + "F planted-flag was refused\n",
	})
	contents.Journal = journalOf(append(key, "Authorization: Bearer "+token,
		"container &Container{Env:[]EnvVar{EnvVar{Name:DSN,Value:planted-printed,ValueFrom:nil,},},}",
		`err="patch {\"env\":[{\"name\":\"DSN\",\"value\":\"planted-\\\"planted\"}]} failed"`)...)
	contents.Inventory.Files[0].Edit = diff
	contents.Report.Findings[0].Evidence = []model.Evidence{{Kind: model.DiffEvidence, Text: diff}, {Text: "token " + token}}
	contents.History.Events[0].Evidence = &model.Evidence{Text: diff}
	contents.Report.Sources[0].Detail = "https://admin:planted-url@example.com/"
	contents.Processes = []model.ExecProcess{{PID: 7, Command: "mysqladmin ping --password=planted-command"}}
	contents.Probes = []model.ProbeResult{{Probe: "apiserver", Detail: "GET /readyz?token=planted-probe"}}

	found := members(t, pack(t, contents))
	for name, text := range found {
		for line := range strings.Lines(text) {
			if strings.Contains(line, "planted") || strings.Contains(line, "cGxhbnRlZ") {
				t.Errorf("%s has %s", name, line)
			}
		}
	}
	expectIn(t, found, "manifests/etcd.yaml", "--key-file=/etc/etcd/server.key", "value: master-0", "name: INNOCENT")
	expectIn(t, found, "manifests/broken.yaml", "name: X")
	expectIn(t, found, "manifests/pod.json", `"value":"[redacted]"}]}`)
	expectIn(t, found, "journal.log", "2026-03-01T12:00:00.000000+00:00 master-0 kubelet: Authorization", `]} failed"`)
	expectIn(t, found, "pods/"+etcdLogs+"1.log", criPrefix+"F logging in with [redacted]")
	expectIn(t, found, "pods/kube-system_dns_1-2/dns/0.log", "[redacted]")
	expectIn(t, found, "processes.json", "mysqladmin ping")
	expectIn(t, found, "probes.json", "/readyz")
	expectIn(t, found, "report.txt", "StaticPodStrayFile")
	expectIn(t, found, "omitted.txt", "with-secret.yaml: it holds a Secret", "notes.txt: it does not look like a pod", "wide.yaml: it is not UTF-8")
}

func TestLogsAreBoundedAndKeepTheirEnds(t *testing.T) {
	var messages []string
	for i := range 20_000 {
		messages = append(messages, fmt.Sprintf("%100d", i))
	}
	files := map[string]string{
		"/var/log/pods/" + etcdLogs + "8.log":  criPrefix + "F too old\n",
		"/var/log/pods/" + etcdLogs + "9.log":  criPrefix + "P last \x1b[2Jwords",
		"/var/log/pods/" + etcdLogs + "10.log": criPrefix + "F " + strings.Join(messages, "\n"+criPrefix+"F ") + "\n",
	}
	for i := range maxPodLogs {
		files[fmt.Sprintf("/var/log/pods/kube-system_dns%d_1-2/dns/0.log", i)] = ""
	}
	contents := sample()
	addFiles(t, &contents, files)
	contents.Journal = journalOf(messages...)
	found := members(t, pack(t, contents))
	for name, limit := range map[string]int{"journal.log": maxJournalBytes, "pods/" + etcdLogs + "10.log": maxTailBytes} {
		if text := found[name]; len(text) > limit || len(text) < limit-300 || !strings.HasPrefix(text, "2026-") || !strings.HasSuffix(text, " 19999\n") {
			t.Errorf("%s has %d bytes, for a limit of %d: %.200q", name, len(text), limit, text)
		}
	}
	if _, has := found["pods/"+etcdLogs+"8.log"]; has {
		t.Error("a third run's log is there")
	}
	expectIn(t, found, "pods/"+etcdLogs+"9.log", `last \x1b[2Jwords`)
	expectIn(t, found, "omitted.txt", "journal: the oldest", "dns99_1-2: pods' logs are over the limit", etcdLogs+"8.log: only", etcdLogs+"10.log: its first")
}

func TestUnreadablePartsAreNamedAndStopNothing(t *testing.T) {
	contents := sample()
	addFiles(t, &contents, map[string]string{manifests + "huge.yaml": strings.Repeat("kind: Pod\n", 1<<17), "/var/log/pods/" + etcdLogs + "0.log": ""})
	check(t, syscall.Mkfifo(string(contents.Host.Root)+"/var/log/pods/"+etcdLogs+"1.log", 0o600))
	contents.Inventory.Files = append(contents.Inventory.Files, model.ManifestFile{Path: manifests + "gone.yaml"})
	contents.Journal = func(func(*model.Line)) error { return os.ErrPermission }
	expectIn(t, members(t, pack(t, contents)), "omitted.txt", "too large", "no such file", "not a regular file", "journal: permission denied")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestFailedWriteIsAnError(t *testing.T) {
	if err := Write(fullDisk{}, Contents{}); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	packed := pack(f, sample())
	f.Add(packed)
	f.Add(unzip(f, packed))
	f.Add([]byte(members(f, packed)[indexName]))
	f.Fuzz(func(t *testing.T, input []byte) {
		if decoded, err := Decode(bytes.NewReader(input)); err != nil && len(decoded.Findings) > 0 {
			t.Errorf("findings came with the error %v", err)
		}
	})
}
