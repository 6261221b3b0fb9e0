package agent

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestACorruptHistoryIsSetAsideAndTheAgentCarriesOn(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	n.addStray()
	a := n.start()
	a.await("StaticPodStrayFile")
	a.Stop(syscall.SIGTERM)
	must(t, filepath.WalkDir(n.StateDir(), func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.Truncate(path, 40)
	}))
	a = n.start()
	a.await("StaticPodStrayFile")
	a.awaitSource("history", model.SourceFailing, "history.json.unreadable")
}

func TestAFullOrReadOnlyStateDiskCostsOnlyTheHistory(t *testing.T) {
	t.Parallel()
	testenv.Root(t)
	unshare, nsenter := testenv.Tool(t, "unshare"), testenv.Tool(t, "nsenter")
	for cause, commands := range map[string][2]string{
		"no space left": {`head -c 1m /dev/zero >"$0/filler" 2>&-`, `rm "$0/filler"`},
		"read-only":     {`mount -o remount,ro "$0"`, `mount -o remount,rw "$0"`},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			n := newNode(t, "")
			must(t, os.Mkdir(n.StateDir(), 0o700))
			n.Wrapper = []string{unshare, "--mount", "sh", "-c", `mount -t tmpfs -o size=256k tmpfs "$0" || exit; ` + commands[0] + `; exec "$@"`, n.StateDir()}
			a := n.start()
			a.awaitSource("history", model.SourceFailing, cause)
			n.addStray()
			a.await("StaticPodStrayFile")
			must(t, exec.Command(nsenter, "--mount", "--target", fmt.Sprint(a.Process.Pid), "sh", "-c", commands[1], n.StateDir()).Run())
			a.awaitSource("history", model.SourceOK, "")
		})
	}
}

func TestWithoutInotifyAStrayIsStillFound(t *testing.T) {
	t.Parallel()
	testenv.Root(t)
	n := newNode(t, "")
	// The limit belongs to the new user namespace, and binds nothing else.
	n.Wrapper = []string{testenv.Tool(t, "unshare"), "--map-root-user", "sh", "-c", `echo 0 >/proc/sys/user/max_inotify_instances && exec "$@"`, "sh"}
	a := n.start()
	a.awaitSource("staticpod", model.SourceOK, "inotify")
	n.addStray()
	a.await("StaticPodStrayFile")
}

func TestDeniedPermissionIsBlindnessNotHealth(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	if os.Geteuid() == 0 {
		must(t, os.Chmod(n.Dir, 0o777))
		n.Wrapper = []string{testenv.Tool(t, "setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups"}
	}
	n.addStray()
	a := n.start()
	a.await("StaticPodStrayFile")
	must(t, os.Chmod(n.Path(harness.ManifestDir), 0))
	if blind := a.await("SourceFailing"); blind.Subject != "staticpod" || !strings.Contains(blind.Summary, "permission denied") {
		t.Errorf("finding: %+v", blind)
	}
	if _, kept := a.finding("StaticPodStrayFile"); !kept || a.metric(`nodediag_source_up{source="staticpod"}`) != 0 {
		t.Error("the blind source cleared its finding, or is said to be up")
	}
	must(t, errors.Join(os.Chmod(n.Path(harness.ManifestDir), 0o755), os.Remove(n.Path(strayPath))))
	a.awaitQuiet()
}

func TestClientsThatNeverReadHoldUpNobody(t *testing.T) {
	t.Parallel()
	const clients = 200
	n := newNode(t, "")
	a := n.start()
	for address, route := range map[string]string{a.MetricsAddress: "/metrics", a.DebugAddress: "/debug/problems?format=json"} {
		for range clients {
			conn, err := net.Dial("tcp", address)
			must(t, err)
			defer conn.Close()
			fmt.Fprint(conn, strings.Repeat("GET "+route+" HTTP/1.1\r\nHost: localhost\r\n\r\n", 5))
		}
	}
	n.addStray()
	a.await("StaticPodStrayFile")
	testenv.Eventually(t, "a scrape", func() bool { return fetch(a.MetricsAddress+"/metrics") == nil })
}

// The kernel's clocks cannot be faked for a stopped process, so this test takes
// the real minute.
func TestAFrozenAgentBlamesNobody(t *testing.T) {
	t.Parallel()
	const probes = `nodediag_probes_total{probe="apiserver"}`
	asked := make(chan chan struct{})
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		answer := make(chan struct{})
		select {
		case asked <- answer:
			<-answer
		default:
		}
		fmt.Fprint(w, "ok")
	}))
	defer server.Close()
	n := newNode(t, "")
	// With no hold, a single timeout laid at the server's door would show.
	n.configure("thresholds: {APIServerTimeout: {hold: 0s}, LoopbackBroken: {hold: 0s}, SourceFailing: {hold: 0s}}\n")
	a := n.start("--apiserver.address", server.Listener.Addr().String())
	a.awaitSource("apiserver", model.SourceOK, "")

	answer := <-asked
	must(t, a.Process.Signal(syscall.SIGSTOP))
	close(answer)
	time.Sleep(time.Minute)
	must(t, a.Process.Signal(syscall.SIGCONT))

	before := a.metric(probes)
	testenv.Eventually(t, "further probes", func() bool { return a.metric(probes) >= before+2 })
	if opened := a.metric("nodediag_findings_total") + a.metric("nodediag_source_restarts_total"); opened != 0 {
		t.Errorf("%g findings or restarts", opened)
	}
}
