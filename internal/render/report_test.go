package render

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/test/harness/rendertest"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func text(t *testing.T, r model.Report, options Options) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return Text(w, &r, options) })
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs (-want +got); -update rewrites it:\n%s", path, diff)
	}
}

func TestLayout(t *testing.T) {
	live, analysis := rendertest.Live(), rendertest.Analysis()
	golden(t, "live.txt", text(t, live, Options{}))
	golden(t, "analysis.txt", text(t, analysis, Options{}))
	golden(t, "crowded.txt", text(t, rendertest.Crowded(1000), Options{VerboseHint: "--verbose"}))
	golden(t, "timeline.txt", written(t, func(w io.Writer) error { return Timeline(w, &live, time.Time{}, Options{}) }))
}

func TestViews(t *testing.T) {
	now := rendertest.Live().Time
	probes := rendertest.Probes()
	golden(t, "views.txt", written(t, func(w io.Writer) error {
		return errors.Join(
			Sources(w, rendertest.Live().Sources, Options{}),
			Inventory(w, rendertest.Inventory(), Options{}),
			Exec(w, rendertest.Exec(), now, Options{}),
			Probes(w, probes[:1], probes[len(probes)-1:], now, Options{}),
			Problems(w, []*catalog.Problem{{Name: "DiskFull", Area: "Resources", Severity: model.Warning, Title: "A disk is full"}}, Options{}),
		)
	}))
}

func TestVerdict(t *testing.T) {
	seeing := []model.SourceStatus{{Name: "journal", State: model.SourceOK}}
	ended := model.Finding{ID: "a", Problem: "KubeletDown", Severity: model.Critical, ResolvedAt: new(time.Unix(9, 0))}
	active := model.Finding{ID: "b", Problem: "DiskFull", Severity: model.Warning}
	reboot := model.Finding{ID: "c", Problem: "PlannedReboot", Severity: model.Info}
	effect := active
	effect.CausedBy = &reboot.ID
	noNode := []model.SourceStatus{{Name: "loopback", State: model.SourceOK}}
	for _, name := range []string{"journal", "podlog", "staticpod", "runtime", "kubelet"} {
		noNode = append(noNode, model.SourceStatus{Name: name, State: model.SourceAbsent})
	}
	for want, r := range map[string]model.Report{
		"OK  no problem found on a":                                          {Node: "a", Sources: seeing},
		"OK  no problem found on b":                                          {Node: "b", Sources: seeing, Findings: []model.Finding{ended, reboot}},
		"OK  no problem found in what was read":                              {Input: &model.Input{Files: 1}},
		"SETTLING  no problem found so far":                                  {Sources: seeing, Settling: []model.Grace{{}}},
		"INCOMPLETE  nothing has been looked at":                             {Sources: []model.SourceStatus{{Name: "etcd", State: model.SourceAbsent}}},
		"INCOMPLETE  no problem found, but cannot see journal":               {Sources: []model.SourceStatus{{Name: "journal", State: model.SourceFailing}}},
		"WARNING  DiskFull":                                                  {Findings: []model.Finding{ended, active}},
		"WARNING  PlannedReboot\nStill broken. It explains 1 other finding.": {Findings: []model.Finding{reboot, effect}},

		"INCOMPLETE  nothing of a Kubernetes node was found on c": {Node: "c", Sources: noNode},
		"OK  no problem found on d":                               {Node: "d", Sources: noNode[:len(noNode)-1]},

		"INCOMPLETE  no problem found, but not all of the input could be judged\n1 file\nUnseen  cut short": {Input: &model.Input{Files: 1, Warnings: []string{"cut short"}}},
		"WARNING  DiskFull\nStill broken at the end of the data. Other root causes: KubeletDown.":           {Input: &model.Input{}, Findings: []model.Finding{ended, active, reboot}},
	} {
		if got := text(t, r, Options{}); !strings.HasPrefix(got, want+"\n") || strings.Contains(got, "0001") {
			t.Errorf("want %q and no year 1, got\n%s", want, got)
		}
	}
}

func TestWhatWasNotSeenIsNamedAboveTheFindings(t *testing.T) {
	got := text(t, model.Report{
		Findings: []model.Finding{{ID: "a", Problem: "DiskFull", Severity: model.Warning}},
		Sources:  []model.SourceStatus{{Name: "journal", State: model.SourceFailing, Detail: "still starting"}},
		Input:    &model.Input{Files: 1, Warnings: []string{"b.log: permission denied"}},
	}, Options{})
	if want := "WARNING  DiskFull\nStill broken at the end of the data.\n1 file\nUnseen  b.log: permission denied\nUnseen  the source journal: still starting\n"; !strings.HasPrefix(got, want) {
		t.Errorf("want %q at the top of\n%s", want, got)
	}
}

func TestInputThatIsNoLogIsCountedInFiles(t *testing.T) {
	got := text(t, model.Report{Input: &model.Input{Files: 2}}, Options{})
	if !strings.Contains(got, "\n2 files\n") || !strings.Contains(got, "Read     2 files\n") {
		t.Errorf("want 2 files and no lines, got\n%s", got)
	}
}

func TestVerboseOmitsNothing(t *testing.T) {
	r := rendertest.Crowded(1000)
	got := text(t, r, Options{Verbose: true})
	for _, f := range r.Findings {
		if !strings.Contains(got, f.Subject+" ") || !strings.Contains(got, f.Evidence[0].Text+"\n") {
			t.Fatalf("%s or its evidence is missing", f.Subject)
		}
	}
}

func TestFindingsWithUnknownOrCircularCausesAreShown(t *testing.T) {
	r := model.Report{Findings: []model.Finding{
		{ID: "a", Subject: "first", CausedBy: new("b")},
		{ID: "b", Subject: "second", CausedBy: new("a")},
		{ID: "c", Subject: "third", CausedBy: new("c")},
	}}
	got := text(t, r, Options{})
	for _, f := range r.Findings {
		if strings.Count(got, f.Subject) != 1 {
			t.Errorf("want %s once in\n%s", f.Subject, got)
		}
	}
}

func TestOutsideTextCannotDriveTheTerminal(t *testing.T) {
	const hostile = "\x1b[2J\r\u202e\xff\x07\u009b"
	r, inventory, processes, probes := rendertest.Analysis(), rendertest.Inventory(), rendertest.Exec(), rendertest.Probes()
	live := rendertest.Live()
	rendertest.Taint(hostile, &r, &live, &inventory, &processes, &probes)
	got := written(t, func(w io.Writer) error {
		o := Options{}
		return errors.Join(Text(w, &r, o), Text(w, &live, o), Timeline(w, &r, time.Time{}, o), Sources(w, live.Sources, o),
			Inventory(w, inventory, o), Exec(w, processes, r.Time, o), Probes(w, probes, probes, r.Time, o))
	})
	if i := strings.IndexFunc(got, func(r rune) bool { return r == unicode.ReplacementChar || r != '\n' && !unicode.IsGraphic(r) }); i >= 0 {
		t.Errorf("raw text at %q", got[max(i-40, 0):i+1])
	}
	if !strings.Contains(got, `\x1b[2J`) {
		t.Error("the escape sequence is not shown as text")
	}
}

func TestColourChangesNothingElse(t *testing.T) {
	r := rendertest.Analysis()
	coloured := text(t, r, Options{Color: true})
	parts := strings.Split(coloured, "\x1b[")
	for i := 1; i < len(parts); i++ {
		_, parts[i], _ = strings.Cut(parts[i], "m")
	}
	if diff := cmp.Diff(text(t, r, Options{}), strings.Join(parts, "")); diff != "" || len(parts) == 1 {
		t.Errorf("%d sequences; without them:\n%s", len(parts)-1, diff)
	}
}

func TestCommandsSurviveANarrowTerminal(t *testing.T) {
	const command = "`mv '/etc/kubernetes/manifests/two  spaces.yaml' /root/`"
	r := rendertest.Live()
	r.Findings[0].Advice = []string{"Move the file out of the directory with " + command + ", on one node at a time."}
	if got := text(t, r, Options{Width: 20}); !strings.Contains(got, command) {
		t.Errorf("the command was broken:\n%s", got)
	}
}

func TestOnlyRepeatedLogLinesAreAbridged(t *testing.T) {
	r := rendertest.Live()
	f := &r.Findings[0]
	for i := range 4 {
		f.Evidence = append(f.Evidence,
			model.Evidence{Time: r.Time, Source: "0.log", Line: i + 1, Text: fmt.Sprint("logged ", i)},
			model.Evidence{Time: r.Time, Source: "apiserver", Text: fmt.Sprint("probed ", i)})
	}
	got := text(t, r, Options{})
	if strings.Count(got, "probed") != 4 || strings.Count(got, "logged") != 2 || !strings.Contains(got, "logged 3") || !strings.Contains(got, "2 lines between") {
		t.Errorf("want the first and last logged lines, and all that was probed:\n%s", got)
	}
}

func TestShortTimelineKeepsLandmarks(t *testing.T) {
	r := rendertest.Analysis()
	for i := range 500 {
		r.Events = append(r.Events, model.TimelineEvent{Time: r.Input.From.Add(time.Duration(i)), Kind: model.Started, Summary: "a pod started"})
	}
	_, got, _ := strings.Cut(text(t, r, Options{}), "\nTimeline\n")
	if strings.Count(got, "\n") > 50 || strings.Count(got, "EtcdMemberDown") != 4 || !strings.Contains(got, "boot") {
		t.Errorf("want a short timeline with the boot and both members' ends:\n%s", got)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	if err := Text(writer, new(rendertest.Live()), Options{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestWords(t *testing.T) {
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range [][2]string{
		{Duration(-time.Hour), "0s"},
		{Duration(59 * time.Second), "59s"},
		{Duration(time.Hour + 59*time.Second), "1h"},
		{Duration(49 * time.Hour), "2d1h"},
		{model.Count(1, "file"), "1 file"},
		{model.Count(1234567, "line"), "1,234,567 lines"},
		{Clock(noon.In(time.FixedZone("", 13*3600)), noon), "12:00:00"},
		{Clock(noon.AddDate(-1, 0, 0), noon), "2025-03-01 12:00:00"},
		{Clock(time.Time{}, noon), "unknown"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func BenchmarkText(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		r := rendertest.Crowded(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if err := Text(io.Discard, &r, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAnOutageInGraceAndMaintenanceAreSaid(t *testing.T) {
	now := time.Date(2026, 3, 1, 10, 0, 40, 0, time.UTC)
	v := Judge(&model.Report{
		Node: "master-0", Time: now, Sources: []model.SourceStatus{{Name: "journal", State: model.SourceOK}},
		Downtime:    []model.Downtime{{Component: model.Etcd}, {Component: model.APIServer, DownSince: now.Add(-40 * time.Second)}},
		Maintenance: &model.Maintenance{Reason: "the settings say so"},
	}, nil)
	want := []string{
		"kube-apiserver has been out of service for 40s, since 10:00:00.",
		"The node is under maintenance and pages nobody, because the settings say so.",
	}
	if v.Level != Unsettled || v.Headline != "out of service on master-0: kube-apiserver" || !slices.Equal(v.Notices, want) {
		t.Errorf("got %+v", v)
	}
}
