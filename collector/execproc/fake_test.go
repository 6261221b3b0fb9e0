package execproc

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testPodUID = "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0"

// fakeProcess is a process of a fakeNode.
type fakeProcess struct {
	stat
	argv   []string
	cgroup string
	// reaper adopts its children.
	reaper *fakeProcess
}

// fakeNode is a /proc in memory, on the clock of a synctest bubble.
type fakeNode struct {
	t    *testing.T
	boot time.Time
	sink sinktest.Sink
	pods *Pods
	root hostfs.Root

	mu        sync.Mutex
	processes map[int]*fakeProcess
	// counter is the last PID that was given out, and reads counts the files that were read.
	counter, reads int
	// onRead, if set, can fail or block the reading of a file.
	onRead func(name string) error
	view   []model.ExecProcess
	system *fakeProcess
	shim   *fakeProcess
}

func onNode(t *testing.T, test func(*testing.T, *fakeNode)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		n := &fakeNode{t: t, boot: time.Now().Add(-time.Hour), processes: map[int]*fakeProcess{}, root: hostfs.Root(t.TempDir())}
		n.pods = &Pods{cache: newPodCache()}
		n.system = n.spawn(&fakeProcess{cgroup: "/init.scope"}, "/sbin/init")
		n.shim = n.spawn(n.system, "/usr/bin/containerd-shim-runc-v2", "-namespace", "k8s.io")
		test(t, n)
	})
}

func (n *fakeNode) watch() {
	publish := func(view []model.ExecProcess) { n.change(func() { n.view = view }) }
	n.sink.Start(n.t, newSource(Config{Procfs: "/proc", Root: n.root, Pods: n.pods, Publish: publish}, n))
	synctest.Wait()
}

func (n *fakeNode) change(do func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	do()
}

func (n *fakeNode) uptime() (time.Duration, error) { return time.Since(n.boot).Truncate(tick), nil }
func (n *fakeNode) ownPID() int                    { return 0 }

func (n *fakeNode) pids() (pids []int, _ error) {
	n.change(func() { pids = slices.Collect(maps.Keys(n.processes)) })
	return pids, nil
}

// newPIDs never shows that a process has ended.
func (n *fakeNode) newPIDs() ([]int, bool) {
	pids, _ := n.pids()
	return pids, true
}

// read returns a copy of the process whose file is asked for.
func (n *fakeNode) read(pid int, file string) (fakeProcess, error) {
	var onRead func(string) error
	if n.change(func() { onRead = n.onRead }); onRead != nil {
		if err := onRead(fmt.Sprint(pid, "/", file)); err != nil {
			return fakeProcess{}, err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.reads++
	if p := n.processes[pid]; p != nil && (file == "stat" || !p.isZombie()) {
		return *p, nil
	}
	return fakeProcess{}, fs.ErrNotExist
}

func (n *fakeNode) stat(pid int) (stat, error) {
	p, err := n.read(pid, "stat")
	p.started = p.started.Truncate(tick)
	return p.stat, err
}

func (n *fakeNode) commandLine(pid int) []string {
	p, _ := n.read(pid, "cmdline")
	return limitCommand(p.argv)
}

func (n *fakeNode) cgroups(pid int) []string {
	p, _ := n.read(pid, "cgroup")
	return []string{p.cgroup}
}

func (n *fakeNode) spawn(parent *fakeProcess, argv ...string) *fakeProcess {
	n.mu.Lock()
	defer n.mu.Unlock()
	for n.counter++; n.processes[n.counter] != nil; {
		n.counter++
	}
	comm := argv[0][strings.LastIndexByte(argv[0], '/')+1:]
	p := &fakeProcess{
		stat: stat{pid: n.counter, ppid: parent.pid, session: parent.session, state: 'S', comm: comm[:min(len(comm), 15)], started: time.Since(n.boot)},
		argv: argv, cgroup: parent.cgroup, reaper: parent.reaper,
	}
	n.processes[p.pid] = p
	return p
}

// enter starts a session in the container of init.
func (n *fakeNode) enter(parent, init *fakeProcess, argv ...string) *fakeProcess {
	p := n.spawn(parent, argv...)
	n.change(func() { p.session, p.cgroup, p.reaper = p.pid, init.cgroup, init.reaper })
	return p
}

func (n *fakeNode) exit(processes ...*fakeProcess) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range processes {
		delete(n.processes, p.pid)
		for _, child := range n.processes {
			if child.ppid == p.pid && p.reaper != nil {
				child.ppid = p.reaper.pid
			}
		}
	}
}

func (n *fakeNode) setState(p *fakeProcess, state byte) { n.change(func() { p.state = state }) }

// fakeContainer is a container of the pod shop/web.
type fakeContainer struct {
	*fakeNode
	names model.Container
	init  *fakeProcess
}

func (n *fakeNode) container(name string, probes ...probeSpec) *fakeContainer {
	id := fmt.Sprintf("%064x", n.counter)
	c := &fakeContainer{fakeNode: n, names: model.Container{Namespace: "shop", Pod: "web", Name: name, UID: testPodUID, ID: id}}
	cgroup := "/kubepods.slice/kubepods-pod" + strings.ReplaceAll(testPodUID, "-", "_") + ".slice/cri-containerd-" + id + ".scope"
	c.init = n.enter(n.shim, &fakeProcess{cgroup: cgroup}, "/app/server")
	n.change(func() { c.init.reaper = c.init })
	if n.pods != nil {
		key := podKey{"shop", "web"}
		others := slices.DeleteFunc(slices.Clone(n.pods.cache.byPod[key]), func(s *containerSpec) bool { return s.names.Name == name })
		n.pods.store(key, append(others, &containerSpec{names: c.names, probes: probes}))
	}
	return c
}

func (c *fakeContainer) exec(argv ...string) *fakeProcess { return c.enter(c.shim, c.init, argv...) }

// conmon starts an exec conmon as CRI-O does.
func (c *fakeContainer) conmon(flags ...string) *fakeProcess {
	name := fmt.Sprintf("k8s_%s_web_shop_%s_0", c.names.Name, testPodUID)
	return c.spawn(c.system, append([]string{"/usr/bin/conmon", "-c", c.names.ID, "-n", name, "-r", "/usr/bin/crun", "-e"}, flags...)...)
}

func liveness(timeout time.Duration, command ...string) probeSpec {
	return probeSpec{kind: livenessProbe, command: command, timeout: timeout, period: 10 * time.Second}
}

// every calls do at the start of count periods.
func every(period time.Duration, count int, do func()) {
	for range count {
		next := time.Now().Add(period)
		do()
		time.Sleep(time.Until(next))
	}
}

// span is an unbroken series of snapshots with one finding.
type span struct {
	from, to time.Time
	ended    bool
	first    model.Symptom
	last     model.Symptom
}

func spans(sink *sinktest.Sink, problem model.ProblemName) []span {
	var all []span
	for _, snapshot := range sinktest.All[model.Snapshot](sink) {
		i := slices.IndexFunc(snapshot.Symptoms, func(s model.Symptom) bool { return s.Problem == problem })
		if i >= 0 && (len(all) == 0 || all[len(all)-1].ended) {
			all = append(all, span{from: snapshot.Time, first: snapshot.Symptoms[i]})
		}
		if last := len(all) - 1; i >= 0 {
			all[last].last = snapshot.Symptoms[i]
		} else if last >= 0 && !all[last].ended {
			all[last].to, all[last].ended = snapshot.Time, true
		}
	}
	return all
}

// finding requires that problem was found once, without flapping, and says
// all of words.
func (n *fakeNode) finding(problem model.ProblemName, words ...string) span {
	n.t.Helper()
	found := spans(&n.sink, problem)
	if len(found) != 1 {
		n.t.Fatalf("%s was found %d times, want once: %+v", problem, len(found), found)
	}
	for _, word := range words {
		if !strings.Contains(found[0].last.Summary, word) {
			n.t.Errorf("%q is not in the summary: %s", word, found[0].last.Summary)
		}
	}
	return found[0]
}

func (n *fakeNode) wantNo(problems ...model.ProblemName) {
	n.t.Helper()
	if len(sinktest.All[model.Snapshot](&n.sink)) < 2 {
		n.t.Fatalf("the source did not scan: %+v", n.sink.LastStatus())
	}
	for _, problem := range problems {
		if found := spans(&n.sink, problem); len(found) > 0 {
			n.t.Errorf("false alarm: %s", found[0].first.Summary)
		}
	}
}

func (n *fakeNode) kindOf(p *fakeProcess) (kind string) {
	n.change(func() {
		if i := slices.IndexFunc(n.view, func(e model.ExecProcess) bool { return e.PID == p.pid }); i >= 0 {
			kind = n.view[i].Kind
		}
	})
	return kind
}
