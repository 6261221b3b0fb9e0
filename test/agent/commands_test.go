package agent

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

const conntrackLine = "Mar 01 10:00:00 node-a kernel: nf_conntrack: nf_conntrack: table full, dropping packet\n"

func TestAStrayIsReportedUntilItGoesAndSIGTERMStopsCleanly(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	a := n.start()
	status := func() result { return nodediag(t, "", "status", "--debug.socket", n.Socket()) }
	status().expect(t, 0, "node-a")

	n.addStray()
	stray := a.await("StaticPodStrayFile")
	if stray.Subject != strayPath || !stray.IsRoot() || a.metric(`nodediag_findings_active{problem="StaticPodDuplicate"}`) != 1 {
		t.Errorf("finding: %+v", stray)
	}
	if shown := status().expect(t, 1, "--mode=old"); strings.Contains(shown.stdout, "s3cr3t") {
		t.Errorf("a token is shown:\n%s", shown.stdout)
	}
	must(t, os.Remove(n.Path(strayPath)))
	a.awaitQuiet()
	testenv.Eventually(t, "a line for the end", func() bool { return strings.Count(a.Log(), `"Finding ended"`) == 2 })
	if timeline, err := a.Get("/debug/timeline?since=1h"); err != nil || !strings.Contains(timeline, "StaticPodStrayFile") {
		t.Errorf("the timeline lacks it: %v\n%s", err, timeline)
	}

	if state := a.Stop(syscall.SIGTERM); !state.Success() {
		t.Errorf("it ended with %s", state)
	}
	if _, err := os.Stat(n.Socket()); err == nil {
		t.Error("the socket is left behind")
	}
	status().expect(t, 2, "no agent is listening")
}

func TestWhatCannotBeDoneGivesOneLineAndExit2(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	n.configure("ignor: []\n")
	run := func(flags ...string) []string {
		return append([]string{"run", "--path.rootfs", n.Root, "--state.dir", n.StateDir(), "--debug.socket", n.Socket(), "--debug.listen-address="}, flags...)
	}
	for want, args := range map[string][]string{
		"--no-such-flag":            {"run", "--no-such-flag"},
		"frobnicate":                {"frobnicate"},
		"address already in use":    run("--web.listen-address", taken.Addr().String()),
		"is not HOST:PORT":          run("--apiserver.address=6443"),
		"sdjournal":                 run("--journal.reader=libsystemd"),
		"--kubeconfig":              run("--config.check", "--kubeconfig", n.Path("none")),
		"--web.config.file":         run("--web.config.file", n.Path("none")),
		"invalid port":              run("--config.check", "--web.listen-address=127.0.0.1:99999"),
		"HTTP configuration":        run("--config.check", "--alertmanager.url=http://127.0.0.1:1", "--alertmanager.http-config.file", n.Path("none")),
		"needs access to the API":   run("--node-conditions"),
		`yaml:2: unknown key`:       run("--config.check", "--config.file", n.configFile()),
		"--path.rootfs":             {"check", "--path.rootfs", n.Path("none")},
		"did you mean EtcdNoLeader": {"explain", "noleader"},
		"found no logs":             {"analyze", "-"},
		"--year: 1970":              {"analyze", "--year=1970", "-"},
		"--since":                   {"analyze", "--since=soon", "-"},
		`--output: "yaml"`:          {"status", "--output=yaml"},
	} {
		if r := nodediag(t, "", args...).expect(t, 2, want); strings.Count(r.stderr, "\n") != 1 || r.stdout != "" {
			t.Errorf("%v is not one line:\n%s%s", args, r.stdout, r.stderr)
		}
	}
}

func TestAlertmanagersHTTPConfigurationIsNotNeededWithoutAURL(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	if log := n.start("--alertmanager.http-config.file", n.Path("none")).Log(); !strings.Contains(log, "there is no --alertmanager.url") {
		t.Errorf("there is no warning:\n%s", log)
	}
}

func TestCheckConfirmsARefusedPortAndWritesNothing(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	before, _ := os.ReadDir(n.Root)
	check := []string{"check", "--output=json", "--path.rootfs", n.Root, "--config.file", n.configFile()}
	nodediag(t, "", check...).expect(t, 0, `"findings": []`)

	closed, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, errors.Join(err, closed.Close()))
	n.configure("thresholds: {APIServerRefused: {hold: 1s}}\n")
	r := nodediag(t, "", append(check, "--apiserver.address", closed.Addr().String())...).expect(t, 1, "").report(t)
	if len(r.Findings) != 1 || r.Findings[0].Problem != "APIServerRefused" {
		t.Errorf("findings: %+v", r.Findings)
	}
	if entries, _ := os.ReadDir(n.Root); len(entries) != len(before) {
		t.Errorf("the node now has %v", entries)
	}
}

func TestABundleGivesTheFindingsThatTheAgentHad(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	n.addStray()
	a := n.start()
	a.await("StaticPodStrayFile")
	had := a.report()
	bundle := []string{"bundle", "--debug.socket", n.Socket(), "--path.rootfs", n.Root, "--config.file", n.configFile(), "--node-name=node-a"}
	file := filepath.Join(n.Dir, "b.tar.gz")
	nodediag(t, "", append(bundle, file)...).expect(t, 0, file)
	nodediag(t, "", append(bundle, file)...).expect(t, 2, "exists")
	a.Stop(syscall.SIGTERM)
	withoutAgent := nodediag(t, "", append(bundle, "-")...).expect(t, 0, "No agent is running").stdout

	essence := cmp.Transformer("", func(f model.Finding) []string { return []string{f.ID, f.Summary, f.Severity.String()} })
	for _, analysis := range []result{nodediag(t, "", "analyze", "-o", "json", file), nodediag(t, withoutAgent, "analyze", "-o", "json", "-")} {
		if diff := cmp.Diff(had.Findings, analysis.expect(t, 1, "").report(t).Findings, essence); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAnalyzeWritesTextAndAPage(t *testing.T) {
	t.Parallel()
	nodediag(t, conntrackLine, "analyze", "-").expect(t, 1, "ConntrackFull")
	nodediag(t, conntrackLine, "analyze", "--output", "html", "-").expect(t, 1, "Content-Security-Policy")
	nodediag(t, conntrackLine, "analyze", "-o", "json", "--year=2024", "--timezone=+02:00", "-").expect(t, 1, "2024-03-01T08:00:00Z")
}

func TestAnIncompleteAnalysisExits3AndNamesTheFileFirst(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	must(t, n.Write("in/kernel.log", []byte("Mar 01 10:00:00 node-a kernel: eth0: link up\n")))
	nodediag(t, "", "analyze", n.Path("in")).expect(t, 0, "OK")
	must(t, n.Write("in/cut.log.gz", []byte("\x1f\x8b\x08")))
	for format, next := range map[string]string{"text": "\n\n", "json": `"findings"`, "html": "</header>"} {
		for code, stdin := range map[int]string{3: "", 1: conntrackLine} {
			shown := nodediag(t, stdin, "analyze", "--output", format, n.Path("in"), "-").expect(t, code, "").stdout
			if top, _, _ := strings.Cut(shown, next); !strings.Contains(top, "cut.log.gz") {
				t.Errorf("%s with status %d begins:\n%s", format, code, top)
			}
		}
	}
}

func TestStatusAndCheckExit3WhenTheyCannotSee(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	empty := []string{"check", "--path.rootfs", t.TempDir(), "--config.file", n.configFile()}
	nodediag(t, "", empty...).expect(t, 3, "INCOMPLETE")
	nodediag(t, "", append(empty, "--output=json")...).expect(t, 3, `"verdict": "incomplete"`)

	// The source fails at once, and the finding about it is held back.
	n.configure("log_files: [/var/log/san.log]\nthresholds: {SourceFailing: {hold: 1h}}\n")
	must(t, os.MkdirAll(n.Path("/var/log/san.log"), 0o700))
	n.start().awaitSource("logfile", model.SourceFailing, "")
	for _, format := range []string{"text", "json"} {
		nodediag(t, "", "status", "--debug.socket", n.Socket(), "--output", format).expect(t, 3, "the source logfile")
	}
}

func TestColourIsForTerminalsThatWantIt(t *testing.T) {
	t.Parallel()
	script, n := testenv.Tool(t, "script"), newNode(t, "")
	must(t, n.Write("kernel.log", []byte(conntrackLine)))
	for noColor, want := range map[string]bool{"": true, "1": false} {
		cmd := exec.Command(script, "-qc", binary+" analyze "+n.Path("kernel.log"), "/dev/null")
		cmd.Env = append(os.Environ(), "TERM=xterm", "NO_COLOR="+noColor)
		out, _ := cmd.Output() // it exits 1 for the finding
		if !strings.Contains(string(out), "ConntrackFull") || strings.Contains(string(out), "\x1b[0m") != want {
			t.Errorf("NO_COLOR=%s: %q", noColor, out)
		}
	}
}

func TestExplainTakesAnAlertsNameAndTheManualIsCurrent(t *testing.T) {
	t.Parallel()
	nodediag(t, "", "explain").expect(t, 0, "SourceFailing")
	nodediag(t, "", "explain", "NodediagLoopbackBroken").expect(t, 0, "ip link set lo up")
	manual, err := os.ReadFile("../../docs/problems.md")
	must(t, err)
	if diff := cmp.Diff(string(manual), nodediag(t, "", "explain", "--output=markdown").stdout); diff != "" {
		t.Errorf("run make generate:\n%s", diff)
	}
}

func TestAUsersProblemWorksLiveAndOfflineAndABadReloadKeepsIt(t *testing.T) {
	t.Parallel()
	const (
		line     = "mpatha: remaining active paths: 0\n"
		reloaded = "nodediag_config_last_reload_successful"
		settings = `log_files: [/var/log/san.log]
problems: [{name: PathsDown, severity: critical, title: No path left}]
signatures: [{name: no-paths, problem: PathsDown, literals: ["active paths: 0"], examples: ["active paths: 0"]}]
`
	)
	n := newNode(t, "")
	must(t, n.Write("/var/log/san.log", nil))
	a := n.start()
	n.configure(settings)
	a.awaitSource("logfile", model.SourceOK, "")
	must(t, n.Write("/var/log/san.log", []byte(line)))
	a.await("PathsDown")
	nodediag(t, "Mar 01 10:00:00 node-a kernel: "+line, "analyze", "--config.file", n.configFile(), "-").expect(t, 1, "PathsDown")

	n.configure(settings + "bad: key\n")
	must(t, a.Process.Signal(syscall.SIGHUP))
	testenv.Eventually(t, "the failed reload", func() bool { return a.metric(reloaded) == 0 })
	if a.metric(`nodediag_findings_active{problem="PathsDown"}`) != 1 {
		t.Error("the old settings were dropped")
	}
	n.configure(settings + "ignore: [{problem: PathsDown}]\n")
	a.awaitQuiet()
	if a.metric(reloaded) != 1 {
		t.Error("the good reload does not show")
	}
}

func TestTheDemoShowsBothFaults(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	demo := exec.Command("go", "run", "../demo")
	demo.Env = append(os.Environ(), "TMPDIR="+scratch)
	out, err := demo.CombinedOutput()
	for _, want := range []string{"Root cause  StaticPodStrayFile", "Root cause  APIServerTimeout", `role="root"`} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("%v; want %q in:\n%s", err, want, out)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) != 0 {
		t.Errorf("it left %v", left)
	}
}
