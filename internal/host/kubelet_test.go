package host_test

import (
	"os"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/test/harness/nodetest"
)

func TestWhatShowsThatAKubeletBelongsHere(t *testing.T) {
	for _, c := range []struct {
		name, file    string
		running, want bool
		pids          string
	}{
		{name: "EKS configuration", file: "/etc/kubernetes/kubelet/config.json", want: true},
		{name: "a process on a machine", file: "/etc/passwd", running: true, pids: "77", want: true},
		{name: "a process and its own file", file: "/etc/own.yaml", running: true, pids: "77", want: true},
		{name: "a process in a container", file: "/etc/passwd", running: true, pids: "77\t5"},
		{name: "a process beside a scratch root", file: "/unrelated", running: true, pids: "77"},
		{name: "a machine alone", file: "/etc/passwd"},
	} {
		n := nodetest.NewNode(t)
		n.Write(c.file, "")
		if c.running {
			n.AddProcess(77, "kubelet", "T", "--config=/etc/own.yaml")
			n.Write("/proc/77/status", "NSpid:\t"+c.pids+"\n")
		}
		clock := time.Now()
		n.Config.Now = func() time.Time { return clock }
		view := host.New(n.Config)
		now := view.Kubelet(false).Installed
		clock = clock.Add(time.Hour)
		nodetest.OK(t, os.RemoveAll(n.Path("/proc/77")))
		if later := view.Kubelet(false).Installed; now != c.want || later != c.want {
			t.Errorf("%s: installed is %t, and %t after the process has gone", c.name, now, later)
		}
	}
}

func TestAnEditTakesEffectWhenTheKubeletRestarts(t *testing.T) {
	n, clock := nodetest.NewNode(t), time.Now()
	n.Config.Now = func() time.Time { return clock }
	view := host.New(n.Config)
	want := func(healthz, podLogs string) {
		t.Helper()
		clock = clock.Add(time.Hour)
		if got, dirs := view.Kubelet(false).Healthz, view.PodLogDirs(); got != healthz || dirs[0] != podLogs {
			t.Errorf("got %s and %s, want %s and %s", got, dirs, healthz, podLogs)
		}
	}
	n.Write("/etc/own.yaml", "healthzPort: 1\npodLogsDir: /first")
	n.AddProcess(77, "kubelet", "S", "--config=/etc/own.yaml")
	want("127.0.0.1:1", "/first")
	n.Write("/etc/own.yaml", "healthzPort: 2\npodLogsDir: /second")
	want("127.0.0.1:1", "/first")
	nodetest.OK(t, os.RemoveAll(n.Path("/proc/77")))
	n.AddProcess(78, "kubelet", "S", "--config=/etc/own.yaml")
	want("127.0.0.1:2", "/second")
}

func TestAKubeletThatAnswersWithNoProcessIsSoughtSeldom(t *testing.T) {
	for _, answers := range []bool{false, true} {
		n, clock := nodetest.NewNode(t), time.Now()
		n.Config.Now = func() time.Time { return clock }
		n.Write("/var/lib/kubelet/config.yaml", "")
		view := host.New(n.Config)
		view.NoteKubeletAnswers(answers)
		view.Kubelet(false)
		n.AddProcess(77, "kubelet", "S", "--v=2")
		clock = clock.Add(2 * time.Minute)
		if found := view.Kubelet(false).PID == 77; found == answers {
			t.Errorf("answers is %t, and found %t", answers, found)
		}
		if clock = clock.Add(4 * time.Minute); view.Kubelet(false).PID != 77 {
			t.Error("it is never found")
		}
	}
}
