package analyze

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var builtinMatcher = sync.OnceValues(func() (*signature.Matcher, error) {
	return rules.Default().Matcher, error(nil)
})

// tree maps the paths of files to their content.
type tree map[string]string

func (files tree) write(t testing.TB) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func try(t testing.TB, options Options) (model.Report, error) {
	t.Helper()
	var err error
	if options.Matcher, err = builtinMatcher(); err != nil {
		t.Fatal(err)
	}
	if options.Now.IsZero() {
		options.Now = began.AddDate(0, 1, 0)
	}
	return Run(t.Context(), options)
}

func run(t testing.TB, options Options) model.Report {
	t.Helper()
	got, err := try(t, options)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func (files tree) analyze(t testing.TB, options Options) model.Report {
	t.Helper()
	options.Paths = []string{files.write(t)}
	return run(t, options)
}

func analyzeText(t testing.TB, text string) model.Report {
	t.Helper()
	return run(t, Options{Paths: []string{"-"}, Stdin: strings.NewReader(text)})
}

// outline is what must not depend on the form of the input.
func outline(got model.Report) []string {
	var lines []string
	for _, f := range got.Findings {
		lines = append(lines, fmt.Sprintf("%s %s on %s [%s] x%d from %s to %s, root %t, active %t", f.Severity, f.Problem, f.Node, f.Subject,
			f.Count, f.Since.Format(time.DateTime), f.LastSeen.Format(time.DateTime), f.IsRoot(), f.Active()))
	}
	return lines
}

func find(t testing.TB, got model.Report, problem model.ProblemName) model.Finding {
	t.Helper()
	at := slices.IndexFunc(got.Findings, func(f model.Finding) bool { return f.Problem == problem })
	if at < 0 {
		t.Fatalf("no %s among %q; input %+v", problem, outline(got), got.Input)
	}
	return got.Findings[at]
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func mentions(t testing.TB, texts []string, part string) {
	t.Helper()
	if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) }) {
		t.Errorf("none of %q has %q", texts, part)
	}
}

func TestNothingUnderstoodIsAnError(t *testing.T) {
	for name, test := range map[string]struct {
		files tree
		want  string
	}{
		"no files":     {tree{}, "there are no files"},
		"empty":        {tree{"kubelet.log": ""}, "kubelet.log: empty"},
		"cut off":      {tree{"kubelet.log.gz": gzipped(render(outage(), iso))[:20]}, "kubelet.log.gz: truncated"},
		"cut zstd":     {tree{"kubelet.log.zst": "\x28\xb5\x2f\xfd\x04\x58\x4d\x10\x00"}, "truncated: zstd cannot unpack the block that was cut"},
		"no entries":   {tree{"kubelet.log": "-- No entries --\n"}, reasonUnknown},
		"prose":        {tree{"notes.md": "If you see nf_conntrack: table full, dropping packet, raise the limit.\n"}, reasonUnknown},
		"picture":      {tree{"shot.png": "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x00\x00\x00\x01\x00\x08\x06\x00"}, reasonBinary},
		"other object": {tree{"cm.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  resourceVersion: \"12\"\n"}, reasonOtherKind},
		"own report":   {tree{"out.json": `{"version": 1, "time": "2024-03-05T10:00:00Z", "findings": []}`}, "a report"},
		"broken gzip":  {tree{"kubelet.log.gz": "\x1f\x8b\x08"}, "truncated"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := try(t, Options{Paths: []string{test.files.write(t)}})
			if !errors.Is(err, ErrNothingUnderstood) || !strings.Contains(err.Error(), test.want) {
				t.Errorf("error = %v, want nothing understood because %s", err, test.want)
			}
		})
	}
}

func TestLogOfSomethingElseIsNotCalledANode(t *testing.T) {
	got := analyzeText(t, "2024/03/05 10:00:00 [error] 7#7: upstream timed out\n")
	mentions(t, got.Input.Warnings, "says nothing about a node")
}

func TestBadOptionsAreNamed(t *testing.T) {
	root := tree{"kubelet.log": render(outage(), short)}.write(t)
	for want, options := range map[string]Options{
		"no path":                     {},
		"missing: no such file":       {Paths: []string{filepath.Join(root, "missing")}},
		"24 is not a year":            {Paths: []string{root}, Year: 24},
		"--until is before --since":   {Paths: []string{root}, Since: began, Until: began.Add(-time.Hour)},
		"the nodes are master-0":      {Paths: []string{root}, Nodes: []string{"master-9"}},
		"runs from 2024-03-05T10:00:": {Paths: []string{root}, Since: began.Add(48 * time.Hour)},
	} {
		if _, err := try(t, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestInputIsAccountedFor(t *testing.T) {
	entries := outage()
	root := tree{"kubelet.log": render(entries, iso), "notes.md": "hello\n"}.write(t)
	got := run(t, Options{Paths: []string{root, filepath.Join(root, "kubelet.log")}})
	equal(t, "input", *got.Input, model.Input{
		Files: 1, Lines: int64(len(entries)), Nodes: []string{"master-0"}, From: began, To: entries[len(entries)-1].at,
		Skipped: []model.Skipped{{Path: filepath.Join(root, "notes.md"), Reason: reasonUnknown}},
	})
	for _, evidence := range find(t, got, "APIServerTimeout").Evidence {
		if line := entries[evidence.Line-1]; evidence.Source != "kubelet.log" || evidence.Text != line.message() || !evidence.Time.Equal(line.at) {
			t.Errorf("evidence %+v is not at that line of the file", evidence)
		}
	}
}

func TestSkippedFilesBeyondTheLimitAreCounted(t *testing.T) {
	files := tree{"kubelet.log": render(outage(), iso)}
	for i := range maxListed + 7 {
		files[fmt.Sprint(i)] = ""
	}
	skipped := analyzeText(t, files.tarred()).Input.Skipped
	equal(t, "the last entries", skipped[maxListed:], []model.Skipped{{Path: "7 more files", Reason: reasonEmpty, Unnamed: 7}})
}

func TestNarrowing(t *testing.T) {
	files := tree{"journal": render(slices.Concat(outage(), onHost("master-1.example.com", later(time.Hour, outage()))), iso)}
	for name, test := range map[string]struct {
		options Options
		want    []string
	}{
		"all":        {Options{}, []string{"master-0", "master-1.example.com"}},
		"since":      {Options{Since: began.Add(30 * time.Minute)}, []string{"master-1.example.com"}},
		"until":      {Options{Until: began.Add(30 * time.Minute)}, []string{"master-0"}},
		"short name": {Options{Nodes: []string{"Master-1"}}, []string{"master-1.example.com"}},
		"ignored":    {Options{Ignore: []model.Ignore{{Key: model.Key{Problem: "APIServerTimeout"}}}}, nil},
	} {
		var nodes []string
		for _, finding := range files.analyze(t, test.options).Findings {
			if finding.Problem == "APIServerTimeout" {
				nodes = append(nodes, finding.Node)
			}
		}
		slices.Sort(nodes)
		equal(t, name, nodes, test.want)
	}
}

const twoMembersDown = "../../test/cases/testdata/outage-two-etcd-members-down-localhost-timeout/input"

func TestSinceKeepsWhatStillLasts(t *testing.T) {
	// The first member stopped at 09:41:31 and was back at 09:45:07; the second stopped at 09:44:11.
	got := run(t, Options{Paths: []string{twoMembersDown}, Since: time.Date(2019, 10, 8, 9, 44, 0, 0, time.UTC)})
	find(t, got, "EtcdQuorumLost")
	for _, finding := range run(t, Options{Paths: []string{twoMembersDown}, Since: time.Date(2019, 10, 8, 10, 0, 0, 0, time.UTC)}).Findings {
		equal(t, "node of "+string(finding.Problem), finding.Node, "master-2")
	}
}

func TestOnlyTheNodesOwnProgramsAreRead(t *testing.T) {
	entries := outage()
	for i := range entries {
		entries[i].program = "shop"
	}
	files := tree{"journal": render(entries, iso)}
	equal(t, "findings", outline(files.analyze(t, Options{})), nil)
	find(t, files.analyze(t, Options{ExtraUnits: []string{"shop.service"}}), "APIServerTimeout")
}

func TestBundleGivesTheAgentsFindings(t *testing.T) {
	agent := analyzeText(t, render(outage(), iso))
	agent.Node, agent.Input = "master-0", nil
	var archive strings.Builder
	err := bundle.Write(&archive, bundle.Contents{Report: agent, Journal: func(emit func(*model.Line)) error {
		for _, e := range outage() {
			emit(&model.Line{Stamp: model.Stamp{Time: e.at}, Writer: model.Kubelet, Source: "journal kubelet.service", Text: []byte(e.message())})
		}
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	got := analyzeText(t, archive.String())
	for i := range agent.Findings {
		got.Findings[i].Public = agent.Findings[i].Public // a bundle is for root, and has none
	}
	equal(t, "findings", got.Findings, agent.Findings)
	equal(t, "nodes", got.Input.Nodes, []string{"master-0"})
	equal(t, "files", got.Input.Files, 1)
	ignore := []model.Ignore{{Key: model.Key{Problem: "APIServerTimeout", Subject: "127.0.0.1:*"}}}
	equal(t, "ignored", places(tree{"bundle": archive.String()}.analyze(t, Options{Ignore: ignore})), []string{"NodeHeartbeatFailing on master-0"})
}

func TestCancellingStopsAnEndlessInput(t *testing.T) {
	matcher, _ := builtinMatcher()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last Progress
	_, err := Run(ctx, Options{Paths: []string{"-"}, Stdin: generate(1<<60, 100), Matcher: matcher, Progress: func(p Progress) {
		if last = p; p.Bytes > 0 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || last.Path != "stdin" {
		t.Errorf("error = %v after %+v, want it cancelled while reading stdin", err, last)
	}
}

func TestLongLineIsCutAndTheRestIsRead(t *testing.T) {
	lines := strings.SplitAfterN(render(outage(), iso), "\n", 2)
	got := run(t, Options{Paths: []string{"-"}, Stdin: io.MultiReader(
		strings.NewReader(strings.TrimSpace(lines[0])), strings.NewReader(strings.Repeat("x", 9<<20)+"\n"+lines[1]))})
	equal(t, "findings", outline(got), outline(analyzeText(t, lines[0]+lines[1])))
	equal(t, "warnings", got.Input.Warnings, []string{"stdin: lines cut at the limit of 4 MiB: 1"})
}

// FuzzRun holds the whole analysis to ending without a panic, in a report that can be written.
func FuzzRun(f *testing.F) {
	few := outage()[:6]
	for _, form := range []func(entry) string{short, iso, monotonic, bare, cri, docker, export, journalJSON} {
		f.Add([]byte(render(few, form)))
	}
	for _, seed := range []string{nodesYAML, podsJSON, etcdManifest, psListing, "-- Reboot --\n[ 1.000] a\n-- Reboot --\n[ 0.500] b\n"} {
		f.Add([]byte(seed))
	}
	f.Add([]byte("[Mar 5 10:00] a\n[  +0.000012] b\n[ 1.000 < 0.1>] c\n"))
	f.Add([]byte("10:00:00 UTC [s=a;i=1;b=a;m=1;t=612e6f1a2c000;x=1]\n    MESSAGE=a\n"))
	f.Add([]byte(strings.Repeat(iso(few[0])[:80]+"\nrest\n", 3)))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := try(t, Options{Paths: []string{"-"}, Stdin: strings.NewReader(string(data))})
		if err == nil {
			_, err = json.Marshal(got)
		}
		if err != nil && !errors.Is(err, ErrNothingUnderstood) {
			t.Fatal(err)
		}
	})
}
