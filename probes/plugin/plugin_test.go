package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/probes"
)

const shell = "/bin/sh"

func checkOf(listed string, timeout time.Duration, command ...string) probes.Check {
	declared := model.Check{Name: "mine", Problem: "Mine", Command: command, Timeout: timeout}
	return NewRunner([]string{listed}, "node-a").Spec(declared).New(&probes.Env{})
}

func describe(seen probes.Outcome) string {
	switch {
	case seen.Blind != nil:
		return "unknown: " + seen.Blind.Error()
	case seen.Absent:
		return "waiting"
	case len(seen.Snapshots[0].Symptoms) > 0:
		return "fault: " + seen.Snapshots[0].Symptoms[0].Summary
	}
	return "ok"
}

func TestTheExitStatusAndOneLineDecide(t *testing.T) {
	t.Setenv("NOTIFY_SOCKET", "/run/notify")
	for script, want := range map[string]string{
		"echo fine": "ok",
		"echo; echo ntp is down on $NODE_NAME$NOTIFY_SOCKET; echo more; echo noise >&2; exit 1": "fault: The plugin sh reports a fault: ntp is down on node-a",
		"exit 1":                          "fault: The plugin sh reports a fault",
		"echo --password=hunter2; exit 1": "fault: The plugin sh reports a fault: --password=[redacted]",
		"yes x | tr -d '\\n' | head -c 9000000; exit 1": "fault: The plugin sh reports a fault: " + safetext.Truncate(strings.Repeat("x", 999), maxLine),
		"echo no nslookup; exit 2":                      "unknown: /bin/sh exits with the status 2, which means that it cannot tell: no nslookup",
		"kill -SEGV $$":                                 "unknown: /bin/sh ended with signal: segmentation fault",
	} {
		check := checkOf(shell, time.Minute, shell, "-c", "ulimit -c 0; "+script)
		got := "waiting"
		for got == "waiting" {
			got = describe(check.Check(t.Context()))
		}
		if safetext.Full(got) != want || strings.Contains(safetext.Public(got), "ntp") {
			t.Errorf("%s:\n got %q\nwant %q", script, got, want)
		}
	}
}

func TestOnlyAListedProgramIsRunAndOnlyWhenDue(t *testing.T) {
	runs := filepath.Join(t.TempDir(), "runs")
	for listed, want := range map[string]string{"/bin/other": "", shell: "ran\n"} {
		_ = os.Remove(runs)
		check := checkOf(listed, time.Minute, shell, "-c", `echo ran >>"$0"`, runs)
		check.Check(t.Context())
		said := describe(check.Check(t.Context()))
		if got, _ := os.ReadFile(runs); string(got) != want || (want == "") != strings.Contains(said, "lacks the flag --plugin=/bin/sh") {
			t.Errorf("with %s listed it wrote %q, and says %s", listed, got, said)
		}
	}
	if got := describe(checkOf("/missing", time.Minute, "/missing").Check(t.Context())); !strings.Contains(got, "cannot be started: no such file") {
		t.Error(got)
	}
}

func TestNothingOutlivesARun(t *testing.T) {
	for script, want := range map[string]string{"wait": "was killed after", "exit 0": "ok"} {
		fifo := filepath.Join(t.TempDir(), "fifo")
		if err := syscall.Mkfifo(fifo, 0o600); err != nil {
			t.Fatal(err)
		}
		said := make(chan string, 1)
		go func() {
			said <- describe(checkOf(shell, 2*time.Second, shell, "-c", `exec 3>"$0"; sleep 3600 & `+script, fifo).Check(t.Context()))
		}()
		// The read ends once the last process that holds the pipe has.
		if _, err := os.ReadFile(fifo); err != nil {
			t.Fatal(err)
		}
		if got := <-said; !strings.Contains(got, want) {
			t.Errorf("%s: %s", script, got)
		}
	}
}
