package execproc

import (
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

var testID = strings.Repeat("ab12", 16)

func TestParseCgroup(t *testing.T) {
	slice := "kubepods-burstable-pod" + strings.ReplaceAll(testPodUID, "-", "_") + ".slice"
	other := strings.Repeat("0", 64)
	for _, test := range []struct{ content, id, uid string }{
		{"/kubepods.slice/kubepods-burstable.slice/" + slice + "/cri-containerd-" + testID + ".scope\n", testID, testPodUID},
		{"/kubepods.slice/" + slice + "/crio-" + testID + ".scope/container\n", testID, testPodUID},
		{"/../../" + slice + "/crio-" + testID + ".scope\n", testID, testPodUID},
		{"/\n/kubepods/besteffort/pod" + testPodUID + "/" + testID + "\n/\n", testID, testPodUID},
		{"/system.slice/containerd.service/" + slice + ":cri-containerd:" + testID + "\n", testID, testPodUID},
		{"/docker/" + other + "/kubepods/pod" + testPodUID + "/" + testID + "/docker/" + other + "\n", testID, testPodUID},
		{"/system.slice/docker-" + testID + ".scope\n", testID, ""},
		{"/kubepods.slice/" + slice + "/crio-conmon-" + testID + ".scope\n", "", ""},
		{"/system.slice/sshd.service\n", "", ""},
	} {
		if id, uid := parseCgroup(strings.Fields(test.content)); id != test.id || uid != test.uid {
			t.Errorf("%s: got %q and %q", test.content, id, uid)
		}
	}
}

func TestParseConmon(t *testing.T) {
	named := model.Container{Namespace: "shop", Pod: "web", Name: "app", UID: "u", ID: "ID"}
	for line, want := range map[string]conmonCall{
		"conmon -c ID -n k8s_app_web_shop_u_0 -r /usr/bin/crun -e --sync -T 5 --exec-process-spec /tmp/s": {"ID", named, true, 5 * time.Second},
		"conmon --cid=ID --name k8s_app_web_shop_u_3 --exec --timeout=7":                                  {"ID", named, true, 7 * time.Second},
		"conmon -c ID -n c --exit-command-arg --exec --runtime-arg -e -T -1":                              {"ID", model.Container{ID: "ID"}, false, 0},
		"conmon -c": {},
	} {
		if got := parseConmon(strings.Fields(line)); got != want {
			t.Errorf("%s: got %#v", line, got)
		}
	}
}

func TestMatcher(t *testing.T) {
	sh := func(script string) []string { return []string{"/bin/sh", "-c", script} }
	long := strings.Repeat("x", maxCommandBytes)
	for _, test := range []struct {
		probe []string
		// Arguments are separated by a bar.
		waited, detached, foreign []string
	}{
		{probe: []string{"sleep", "5"}, waited: []string{"sleep|5", "/bin/sleep|5"}, foreign: []string{"sleep|50", "sleep", "sleep|5|6", "sh"}},
		{probe: []string{"ping", "$(HOST):$(PORT)", "$$(X)"}, waited: []string{"ping|db:1|$(X)"}, foreign: []string{"ping|db|$(X)", "ping|db:1|y"}},
		{
			probe:   []string{"/health.sh", "live"},
			waited:  []string{"/bin/bash|/health.sh|live", "/bin/sh|-e|/health.sh|live", "python3.12|/health.sh|live"},
			foreign: []string{"vi|/health.sh|live", "/bin/bash", "/bin/bash|/health.sh"},
		},
		{
			probe:   sh(`cd /; exec pg_isready $FLAGS -U "${USER}" -d 'a b'`),
			waited:  []string{"pg_isready|-U|me|-d|a b", "pg_isready|-q|-h|x|-U||-d|a b"},
			foreign: []string{"pg_isready", "/bin/sh", "/bin/sh|-c|id"},
		},
		{probe: sh(`grep '$(WORD)' /var/*.log`), waited: []string{"grep|up|/var/a.log|/var/b.log"}, foreign: []string{"grep|up|/etc/passwd"}},
		{probe: sh(`r=$(timeout -s KILL $T env A=b redis-cli ping) && [ "$r" = PONG ]`), waited: []string{"redis-cli|ping"}, foreign: []string{"ping", "redis-cli"}},
		{probe: []string{"bash", "-eo", "pipefail", "-c", "curl -s x | grep \\\n ok"}, waited: []string{"curl|-s|x", "grep|ok"}},
		{probe: sh(`(warm cache; nohup tail -f x) & check`), waited: []string{"check"}, detached: []string{"warm|cache", "tail|-f|x"}},
		{probe: sh(`exec $CMD "$@"`), foreign: []string{"bash", "top|-b"}},
		{probe: sh(`if (`), waited: []string{"sh|-c|if ("}},
		{probe: sh("echo " + long), waited: []string{("/bin/sh|-c|echo " + long)[:maxCommandBytes]}},
	} {
		m := newMatcher(&probeSpec{command: test.probe})
		check := func(lines []string, waited, detached bool) {
			for _, line := range lines {
				argv := strings.Split(line, "|")
				if w, d := matchesAny(m.waited, argv), matchesAny(m.detached, argv); w != waited || d != detached {
					t.Errorf("probe %.60q, process %.60q: waited %t, detached %t", test.probe, argv, w, d)
				}
			}
		}
		check(test.waited, true, false)
		check(test.detached, false, true)
		check(test.foreign, false, false)
	}
}

func FuzzProcFiles(f *testing.F) {
	f.Add("/kubepods/pod" + testPodUID + "/" + testID + "\n")
	f.Add("conmon\x00-c\x00ID\x00-e\x00-T\x005\x00")
	f.Add("runc\x00exec\x00-d\x00" + testID)
	f.Add("web_shop_app-" + testID + ".log")
	f.Fuzz(func(t *testing.T, content string) {
		argv := limitCommand(strings.Split(content, "\x00"))
		if call := parseConmon(argv); call.timeout < 0 {
			t.Errorf("timeout %s", call.timeout)
		}
		cgroupID, _ := parseCgroup([]string{content})
		runtime, _ := parseRuntime(argv)
		for _, id := range []string{cgroupID, runtime.id, parseLogLink(content).ID} {
			if id != "" && !isContainerID(id) {
				t.Errorf("ID %q", id)
			}
		}
	})
}

func FuzzMatcher(f *testing.F) {
	f.Add("timeout $T sh -c 'a | b &' \"$(c)\"")
	f.Add("exec env A=$(B) x\\ y *")
	f.Fuzz(func(t *testing.T, script string) {
		if strings.Contains(script, "\x00") || len(script) > maxCommandBytes/2 {
			t.Skip("no process has such an argument")
		}
		m := newMatcher(&probeSpec{command: []string{"sh", "-c", script}})
		if len(m.waited) > maxPatterns || len(m.detached) > maxPatterns {
			t.Errorf("%d and %d patterns", len(m.waited), len(m.detached))
		}
		if expanded := strings.ReplaceAll(expandReferences(script), wildcard, "value"); !matchesAny(m.waited, []string{"sh", "-c", expanded}) {
			t.Errorf("%q does not match its own shell", script)
		}
	})
}
