package execproc

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

const (
	hang = "ExecProbeHang"
	leak = "ExecProcessLeak"

	period  = 10 * time.Second
	timeout = 5 * time.Second
)

// killAfter does what containerd does at a timeout: it kills one process.
func (c *fakeContainer) killAfter(limit time.Duration, p *fakeProcess) {
	time.Sleep(limit + 20*time.Millisecond)
	c.exit(p)
}

func TestProbeKilledAtEveryTimeout(t *testing.T) {
	onNode(t, func(t *testing.T, n *fakeNode) {
		c := n.container("app", liveness(timeout, "check", "--password=hunter2"))
		n.watch()
		began := time.Now()
		every(period, 30, func() { c.killAfter(timeout, c.exec("check", "--password=hunter2")) })
		healed := time.Now()
		every(period, 12, func() { c.killAfter(time.Second, c.exec("check", "--password=hunter2")) })

		found := n.finding(hang, "liveness probe of shop/web/app", "check (PID ", "timeout of 5s")
		if delay := found.from.Sub(began); delay > 30*time.Second {
			t.Errorf("found after %s", delay)
		}
		if !found.ended || found.to.Before(healed) {
			t.Errorf("ended: %t at %s, but the probe healed at %s", found.ended, found.to, healed)
		}
		s := found.last
		if s.Weight != model.Proof || s.Severity != model.Warning || s.Container != c.names || s.Since.Sub(began.Add(timeout)).Abs() > time.Second {
			t.Errorf("got %+v", s)
		}
		commands := 0
		for _, e := range append(s.Evidence, model.Evidence{Text: s.Summary}) {
			if strings.Contains(e.Text, "hunter2") != (e.Kind == model.CommandEvidence) {
				t.Errorf("evidence of kind %q: %s", e.Kind, e.Text)
			}
			if e.Kind == model.CommandEvidence {
				commands++
			}
		}
		if commands == 0 {
			t.Error("no evidence gives the command")
		}
		n.wantNo(leak)
	})
}

func TestTimeoutShorterThanAScan(t *testing.T) {
	onNode(t, func(_ *testing.T, n *fakeNode) {
		c := n.container("app", liveness(time.Second, "check"))
		n.watch()
		every(period, 200, func() { c.killAfter(time.Second, c.exec("check")) })
		n.finding(hang, "timeout of 1s")
	})
}

func TestProbeThatLeavesItsChild(t *testing.T) {
	for name, gap := range map[string]time.Duration{"leaking": period, "holding the pipes": timeout + kubeletPatience} {
		t.Run(name, func(t *testing.T) {
			onNode(t, func(t *testing.T, n *fakeNode) {
				c := n.container("app", liveness(timeout, "/health.sh"))
				n.watch()
				began, processes := time.Now(), []*fakeProcess{c.init}
				every(gap, 10, func() {
					shell := c.exec("/bin/sh", "/health.sh")
					processes = append(processes, c.spawn(shell, "curl", "localhost"))
					c.killAfter(timeout, shell)
				})
				if kind := n.kindOf(processes[1]); kind != kindOrphan {
					t.Errorf("the child is listed as %q", kind)
				}
				n.exit(processes...)
				n.pods.store(podKey{"shop", "web"}, nil)
				time.Sleep(2 * scanInterval)

				hung, leaked := n.finding(hang, "shop/web/app", "curl (PID "), n.finding(leak, "shop/web/app", "processes", "curl (PID ")
				if delay := hung.from.Sub(began); delay > 15*time.Second {
					t.Errorf("found after %s", delay)
				}
				if leaked.from.Before(hung.from) || leaked.first.Since.Before(hung.last.Since) {
					t.Error("the leak came before its cause")
				}
				if !hung.ended || !leaked.ended {
					t.Error("a finding outlived the pod")
				}
				var disproved []model.Key
				for _, snapshot := range sinktest.All[model.Snapshot](&n.sink) {
					disproved = append(disproved, snapshot.Disproves...)
				}
				if len(disproved) != 1 || disproved[0] != (model.Key{Problem: hang, Subject: "shop/web/app"}) {
					t.Errorf("disproved: %v", disproved)
				}
			})
		})
	}
}

func TestHangThatBeganBeforeTheAgent(t *testing.T) {
	onNode(t, func(_ *testing.T, n *fakeNode) {
		c := n.container("app", liveness(timeout, "sh", "-c", "nc $HOST 80; echo ok"))
		shell := c.exec("sh", "-c", "nc $HOST 80; echo ok")
		c.spawn(shell, "nc", "db", "80")
		c.killAfter(timeout, shell)
		time.Sleep(time.Minute)
		n.watch()
		n.finding(hang, "nc (PID 5) still ran after 1m5s")
	})
}

func TestHangLastsThroughARestart(t *testing.T) {
	onNode(t, func(_ *testing.T, n *fakeNode) {
		n.watch()
		for range 4 {
			c := n.container("app", liveness(timeout, "check"))
			every(period, 3, func() { c.killAfter(timeout, c.exec("check")) })
			n.exit(c.init)
			time.Sleep(period)
		}
		n.finding(hang, "shop/web/app")
	})
}

func TestProbeThatOutlivesItsTimeout(t *testing.T) {
	const runc = "/usr/sbin/runc"
	for name, test := range map[string]struct {
		fault func(*fakeContainer)
		want  string
	}{
		"blocked in the kernel": {func(c *fakeContainer) { c.setState(c.exec("check"), 'D') }, "could not be killed"},
		"never killed":          {func(c *fakeContainer) { every(period, 3, func() { c.exec("check") }) }, "3 runs had piled up"},
		"stopped shim":          {func(c *fakeContainer) { c.setState(c.shim, 'T') }, "containerd-shim (PID 2) was stopped"},
		"stuck runc": {func(c *fakeContainer) {
			c.spawn(c.spawn(c.shim, runc, "--root", "/run/containerd/runc/k8s.io", "exec", "--process", "/tmp/p", "--detach", c.names.ID), runc, "init")
		}, "runc (PID 4) had been starting a command"},
		"stuck crun under conmon-rs": {func(c *fakeContainer) {
			c.spawn(c.spawn(c.system, "/usr/bin/conmonrs"), "/usr/bin/crun", "--root=/run/crun", "exec", "-d", "--pid-file=/tmp/p", c.names.ID, "check")
		}, "crun (PID 5) had been starting a command"},
		"killed by conmon-rs": {func(c *fakeContainer) {
			monitor := c.spawn(c.system, "/usr/bin/conmonrs")
			every(period, 3, func() { c.killAfter(timeout, c.enter(monitor, c.init, "check")) })
		}, "like 2 runs before it"},
		"conmon waiting for crun": {func(c *fakeContainer) {
			c.spawn(c.conmon("-T", "5"), "/usr/bin/crun", "exec", "--detach", c.names.ID)
		}, "crun (PID 5) had not started the command"},
		"conmons piling up": {func(c *fakeContainer) {
			every(time.Second, 4, func() { c.enter(c.conmon("--timeout=3600"), c.init, "check") })
		}, "4 runs had piled up"},
	} {
		t.Run(name, func(t *testing.T) {
			onNode(t, func(_ *testing.T, n *fakeNode) {
				c := n.container("app", liveness(timeout, "check"))
				n.watch()
				test.fault(c)
				time.Sleep(time.Minute)
				n.finding(hang, "shop/web/app", test.want)
			})
		})
	}
}

func TestConmonNeedsNoAPI(t *testing.T) {
	onNode(t, func(t *testing.T, n *fakeNode) {
		n.pods = nil
		c := n.container("app")
		n.watch()
		every(period, 20, func() {
			conmon := c.conmon("-T", "5")
			const earliest = timeout - 250*time.Millisecond
			c.killAfter(earliest, c.enter(conmon, c.init, "check"))
			n.exit(conmon)
		})
		if got := n.finding(hang, "An exec probe of shop/web/app").last.Container; got != c.names {
			t.Errorf("got %#v", got)
		}
	})
}

func TestZombiesOfAQuickProbe(t *testing.T) {
	onNode(t, func(_ *testing.T, n *fakeNode) {
		c := n.container("app", liveness(timeout, "/health.sh"))
		every(period, 8, func() {
			shell := c.exec("/bin/sh", "/health.sh")
			c.setState(c.spawn(shell, "timeout"), 'Z')
			c.exit(shell)
		})
		n.watch()
		time.Sleep(period)
		n.finding(leak, "shop/web/app", "8 zombies", "timeout (PID 5)")
		n.wantNo(hang)
	})
}

func TestZombieConmons(t *testing.T) {
	onNode(t, func(t *testing.T, n *fakeNode) {
		crio := n.spawn(n.system, "/usr/bin/crio")
		n.watch()
		every(period, 20, func() { n.setState(n.spawn(crio, "/usr/bin/conmon"), 'Z') })
		if s := n.finding(leak, "crio has not collected", "zombies", "conmon (PID 4)").last; s.Subject != "crio" || s.Component != model.Runtime {
			t.Errorf("got %+v", s)
		}
	})
}

func TestHealthyNodeIsQuiet(t *testing.T) {
	script := []string{"sh", "-c", "check && sleep $DELAY"}
	daemonize := func(c *fakeContainer, state byte) {
		starter := c.enter(c.init, c.init, "worker")
		c.setState(c.spawn(starter, "worker"), state)
		c.exit(starter)
	}
	for name, activity := range map[string]func(*testing.T, *fakeContainer){
		"slow probes": func(_ *testing.T, c *fakeContainer) {
			every(period, 30, func() { c.killAfter(timeout-200*time.Millisecond, c.exec(script...)) })
		},
		"a timeout now and then": func(_ *testing.T, c *fakeContainer) {
			every(time.Minute, 10, func() { c.killAfter(timeout, c.exec(script...)) })
		},
		"sessions": func(t *testing.T, c *fakeContainer) {
			var session *fakeProcess
			every(period, 10, func() { session = c.exec("tail", "-f", "/log") })
			if kind := c.kindOf(session); kind != kindSession {
				t.Errorf("listed as %q", kind)
			}
		},
		"a session or hook with the probe's command": func(t *testing.T, c *fakeContainer) {
			every(time.Minute, 5, func() { c.killAfter(40*time.Second, c.exec(script...)) })
			session := c.exec(script...)
			time.Sleep(time.Minute)
			if kind := c.kindOf(session); kind != kindSession {
				t.Errorf("listed as %q", kind)
			}
		},
		"sessions that fit one of the probe's commands": func(_ *testing.T, c *fakeContainer) {
			for _, gap := range []time.Duration{period, 3 * period, 2 * period, period} {
				every(gap, 1, func() { c.exec("sleep", "3600") })
			}
		},
		"terminals with the probe's command": func(_ *testing.T, c *fakeContainer) {
			every(period, 10, func() { p := c.exec(script...); c.change(func() { p.hasTerminal = true }) })
		},
		"sessions that leave processes": func(_ *testing.T, c *fakeContainer) {
			every(period, 10, func() { shell := c.exec("bash"); c.spawn(shell, "top"); c.killAfter(timeout, shell) })
		},
		"a session under CRI-O": func(t *testing.T, c *fakeContainer) {
			runtime := c.spawn(c.spawn(c.system, "/usr/bin/crio"), "/usr/bin/crun", "--root", "/run/crun", "exec", "--process", "/tmp/p", c.names.ID)
			session := c.enter(runtime, c.init, "bash")
			time.Sleep(time.Minute)
			if kind := c.kindOf(session); kind != kindSession {
				t.Errorf("listed as %q", kind)
			}
		},
		"a hook under CRI-O, and its daemons": func(t *testing.T, c *fakeContainer) {
			conmon := c.conmon()
			hook := c.enter(conmon, c.init, script...)
			every(period, 10, func() { c.spawn(hook, "check") })
			if kind := c.kindOf(hook); kind != kindHook {
				t.Errorf("listed as %q", kind)
			}
			c.exit(hook, conmon)
		},
		"a quick hook's daemons": func(_ *testing.T, c *fakeContainer) {
			hook := c.exec("/start.sh")
			every(0, 10, func() { c.spawn(hook, "daemon") })
			c.exit(hook)
		},
		"init's children with the probe's command": func(_ *testing.T, c *fakeContainer) {
			every(period, 10, func() { c.spawn(c.init, "check") })
		},
		"init's children in their own sessions": func(_ *testing.T, c *fakeContainer) {
			every(period, 10, func() { c.enter(c.init, c.init, "postgres") })
		},
		"init's own zombies": func(_ *testing.T, c *fakeContainer) {
			every(period, 10, func() { c.setState(c.spawn(c.init, "worker"), 'Z') })
		},
		"init's daemons":         func(_ *testing.T, c *fakeContainer) { every(time.Second, 100, func() { daemonize(c, 'S') }) },
		"zombies of cron's jobs": func(_ *testing.T, c *fakeContainer) { every(time.Minute, 20, func() { daemonize(c, 'Z') }) },
		"a probe's short-lived helpers": func(_ *testing.T, c *fakeContainer) {
			var helpers []*fakeProcess
			every(period, 30, func() {
				shell := c.exec(script...)
				if helpers = append(helpers, c.spawn(shell, "watchdog")); len(helpers) > 2 {
					c.exit(helpers[len(helpers)-3])
				}
				c.killAfter(time.Second, shell)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			onNode(t, func(t *testing.T, n *fakeNode) {
				c := n.container("app", liveness(timeout, script...))
				n.watch()
				activity(t, c)
				time.Sleep(10 * time.Minute)
				n.wantNo(hang, leak)
			})
		})
	}
}

func TestViewIsBounded(t *testing.T) {
	onNode(t, func(t *testing.T, n *fakeNode) {
		for i := range 40 {
			c := n.container(fmt.Sprint("c", i))
			every(0, 30, func() { c.exec("bash") })
		}
		last := n.container("last")
		conmon := last.conmon("-T", "1")
		time.Sleep(time.Minute)
		n.watch()
		if len(n.view) != maxViewed || n.view[0].PID != conmon.pid || !n.view[0].Hung || n.view[0].TimeoutSeconds != 1 {
			t.Errorf("%d processes, the first is %+v", len(n.view), n.view[0])
		}
	})
}

func TestAHangIsRememberedAfterItsProcessesEnd(t *testing.T) {
	onNode(t, func(_ *testing.T, n *fakeNode) {
		c := n.container("app", liveness(timeout, "check"))
		n.watch()
		conmon := c.conmon("-T", "5")
		p := c.enter(conmon, c.init, "check")
		time.Sleep(time.Minute)
		n.finding(hang, "hung: check")
		c.exit(p)
		n.exit(conmon)
		time.Sleep(2 * period)
		n.finding(hang, "hung: check")
	})
}

func TestAChildThatEndedIsNotSaidToRunOn(t *testing.T) {
	// It ends just before it would count, at several distances from a scan.
	for wait := range time.Duration(4) {
		onNode(t, func(_ *testing.T, n *fakeNode) {
			c := n.container("app", probeSpec{kind: startupProbe, command: []string{"/health.sh"}, timeout: 10 * time.Second, period: time.Minute})
			time.Sleep(time.Minute)
			n.watch()
			time.Sleep(wait * scanInterval / 4)
			shell := c.exec("/bin/sh", "/health.sh")
			child := c.enter(shell, c.init, "worker")
			c.killAfter(10*time.Second, shell)
			time.Sleep(killSlack - time.Second/2)
			c.exit(child)
			time.Sleep(time.Minute)
			n.wantNo(hang)
		})
	}
}
