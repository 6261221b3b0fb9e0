package manifest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/nodediag/nodediag/internal/model"
)

// firstScriptLine is the line of scriptPod's text on which the script begins.
const firstScriptLine = 14

func scriptPod(script string) string {
	return podText("openshift-etcd", "etcd", "command:\n- /bin/sh\n- -c\n- |\n  "+strings.ReplaceAll(script, "\n", "\n  "))
}

// listPod has one element on each line, from line 11.
func listPod(words ...string) string {
	body := "command:\n"
	for _, word := range words {
		quoted, _ := json.Marshal(word)
		body += "- " + string(quoted) + "\n"
	}
	return podText("kube-system", "etcd", body)
}

const etcdScript = `set -euo pipefail
etcdctl member list || true
export CLUSTER=$(discover --endpoints="${ALL}" \
  --name "$(hostname)")
exec nice -n -19 ionice -c2 -n0 etcd \
  --name node-1 \
  --cert-file="/etc/ssl/${NAME}.crt" \
  --client-cert-auth \
  --listen-metrics-urls=https://0.0.0.0:9978 || mv /a /b`

func TestSoundCommandsPass(t *testing.T) {
	for name, text := range map[string]string{
		"value as the next element":   listPod("etcd", "--name", "n1", "-data-dir", "/var/lib/etcd", "--quota-backend-bytes", "-1"),
		"flag of a future release":    listPod("kube-apiserver", "--not-invented-yet=1", "--nor-this", "value", "-v=2", "-v", "4"),
		"empty value and element":     listPod("kube-scheduler", "--master=", "--config", "", ""),
		"spaces inside a value":       listPod("kube-apiserver", "--oidc-required-claim=team=Site Reliability", "--feature-gates= A=true"),
		"subcommand":                  listPod("etcd", "grpc-proxy", "start", "--endpoints", "https://a:9978"),
		"variable as an element":      listPod("kube-apiserver", "--a=b", "$(EXTRA)"),
		"another program":             listPod("/kube-vip", "manager", "--a=b", "word", "--separator", "=", "--match", "=exact", "--opts", "--x y"),
		"script file":                 listPod("/bin/bash", "/run.sh", "--a=b", "word"),
		"arguments for the script":    listPod("sh", "-c", `exec etcd "$@"`, "--", "--name=a"),
		"unknown entry point":         podText("kube-system", "etcd", "args: [--a=b, word]"),
		"wrappers and substitutions":  scriptPod(etcdScript),
		"backslash on the last line":  scriptPod("exec etcd \\\n  --name=a \\"),
		"backslash before nothing":    scriptPod("exec etcd \\\n  --name=a \\\n\necho done"),
		"expansions":                  scriptPod(`etcd ${FLAGS} word --a=$(cut -d " " --x) "${MORE[@]}" --b=$$(date --utc) $X`),
		"redirections":                scriptPod("exec /usr/local/bin/kube-apiserver --a=b 1>>/var/log/a.log 2>&1 &\nwait"),
		"option parser":               scriptPod("case $1 in\n  --help) echo --a =/b ;;\nesac\ncat <<E\n--not-a-command\nE\nA=(\n --x=1\n)"),
		"etcd as an argument":         scriptPod("timeout 5 pgrep etcd --a=b word\ncommand -v etcd kube-apiserver\nchown etcd /var/lib/etcd"),
		"open here-document":          scriptPod("cat <<E\ntext"),
		"commented last flag":         scriptPod("etcd --a=b \\\n  # --c=d \\\necho"),
		"comment inside backquotes":   scriptPod("etcd --a=b \\\n  `# why` \\\n  --c=d"),
		"variables in values":         listPod("kube-apiserver", "--etcd-servers=https://$(IP):2379", "-v$(LEVEL)", "--feature-gates= $(GATES)", "--master=", "$(MORE)"),
		"empty before a variable":     scriptPod("kube-apiserver --a= ${EXTRA_ARGS} --b=\"\" ${X} --c= \\\n  ${Y} --d= \"$@\" --e= ${Z:+--z}"),
		"unindented continuation":     scriptPod("exec etcd \\\n--a=1 \\\n--b=x,\\\ny --c=\"$(f \\\n--d)\""),
		"end of flags":                scriptPod("etcd --a=1 --\nrm -- --file\netcd version\netcd gateway start"),
		"etcd by another name":        scriptPod("etcd() { true; }\netcd start\nexec -a etcd mine run"),
		"stray fi that is never read": scriptPod("exec etcd --a=1 || true\nfi"),
		"deep nesting":                scriptPod(strings.Repeat("$(", 30_000)),
	} {
		if d := Decode([]byte(text)); !d.IsPod() || len(d.commands.faults) > 0 {
			t.Errorf("%s: rejection %q, faults %+v", name, d.Rejection, d.commands.faults)
		}
	}
}

func TestBrokenCommands(t *testing.T) {
	const list, script = 11, firstScriptLine
	for _, test := range []struct {
		text string
		line int
		want string
	}{
		{listPod("etcd", "--name=a", "--listen-metrics-urls", "=http://127.0.0.1:2381"), list + 2, "--listen-metrics-urls is split"},
		{listPod("etcd", "--name =a"), list + 1, "--name is split"},
		{listPod("etcd", "--name a"), list + 1, "--name is split"},
		{listPod("etcd", "--name=", "a"), list + 1, "--name is split"},
		{listPod("etcd", "--data-dir= /var/lib/etcd"), list + 1, "--data-dir is split"},
		{listPod("kube-apiserver", "--anonymous-auth", "false"), list + 1, "--anonymous-auth is split"},
		{listPod("/kube-vip", "manager", "--address", "=10.0.0.1"), list + 2, "--address is split"},
		{listPod("/kube-vip", "--address =10.0.0.1"), list + 1, "--address is split"},
		{listPod("/hyperkube", "apiserver", "--a=b", "c=d"), list + 3, "a stray word follows --a, and kube-apiserver"},
		{listPod("/go-runner", "--log-file=/a", "/usr/local/bin/kube-scheduler", "--a", "b", "c"), list + 5, "a stray word follows --a"},
		{listPod("etcd", "etcd", "--a=b"), list + 1, "a stray word follows etcd"},
		{listPod("etcd", "--listen-peer-urls=https://a:2380 typo"), list + 1, "a stray word follows the value"},
		{listPod("kube-apiserver", "--a=b", "\u2013profiling=false"), list + 2, "typographic dash"},
		{listPod("kube-apiserver", "-profiling=false"), list + 1, "does not begin with two dashes"},
		{listPod("kube-apiserver", `--a=b \`), list + 1, "backslash"},
		{listPod("--a=b"), list, "not with a program"},
		{listPod("etcd --a=b"), list, "one list element"},
		{listPod("sh", "-c", "etcd", "--a=b"), list + 3, "after the shell script"},
		{podText("kube-system", "etcd", "command:\n- etcd\n- --a=b\n  - --c=d"), list + 1, "run together"},
		{podText("kube-system", "etcd", "command: [etcd]\nargs:\n- --a=b\n- word"), list + 2, "a stray word"},
		{podText("kube-system", "etcd", "command: [bash, -euo, pipefail, -c]\nargs:\n- >-\n  etcd\n  --a=b\n  --a =c"), list + 4, "--a is split"},
		{podText("kube-system", "etcd", "command: [bash, -ec]\nargs:\n- >\n  etcd --a=b \\\n  --c=d"), list + 3, "broken by a space"},
		{scriptPod(strings.Replace(etcdScript, "urls=", "urls =", 1)), script + 8, "--listen-metrics-urls is split"},
		{scriptPod(strings.Replace(etcdScript, "urls=", "urls typo =", 1)), script + 8, "--listen-metrics-urls is split"},
		{scriptPod(strings.Replace(etcdScript, "node-1 \\", "node-1", 1)), script + 5, "continuation is lost before --cert-file"},
		{scriptPod(strings.Replace(etcdScript, "node-1 \\", "node-1 \\ ", 1)), script + 5, "after --name is broken by a space"},
		{scriptPod(strings.Replace(etcdScript, "node-1 \\", "node-1 \\\n", 1)), script + 5, "continuation is lost"},
		{scriptPod(strings.Replace(etcdScript, "--cert-file", "# --cert-file", 1)), script + 5, "lost before --client-cert-auth"},
		{scriptPod(strings.Replace(etcdScript, "node-1 \\", "node-1 oops \\", 1)), script + 5, "a stray word follows --name"},
		{scriptPod("watch-termination --log=/a ${X} -- hyperkube kube-apiserver --a=b c"), script, "kube-apiserver takes only flags"},
		{scriptPod("etcd --a=$(hostname) \\\n  --b=c\n  --d=e"), script + 1, "continuation is lost before --d"},
		{scriptPod("my-proxy --a=b\n  --c=d"), script, "continuation is lost before --c"},
		{scriptPod("true\nflock /lock sh -c 'etcd --a =b'"), script + 1, "--a is split"},
		{listPod("etcd", "--listen-peer-urls =https://$(POD_IP):2380"), list + 1, "--listen-peer-urls is split"},
		{listPod("etcd", "oops", "--name=a"), list + 1, "a stray word follows etcd"},
		{listPod("etcd", "--name= a"), list + 1, "--name is split"},
		{listPod("kube-apiserver", "--authorization-mode= Node,RBAC"), list + 1, "--authorization-mode is split"},
		{listPod("kube-apiserver", "--a=1", "--", "--b=2"), list + 2, "a lone -- ends the flags before --b"},
		{scriptPod("exec etcd \\\n  --name= ${NAME} \\\n  --b=2"), script + 1, "--name is split"},
		{scriptPod("exec etcd \"--name =$(uname -n)\""), script, "--name is split"},
		{scriptPod("exec etcd \\\n  --a=1\\\n--b=2"), script + 1, "--a and the next flag have run together"},
		{scriptPod("exec etcd\\\n--a=/b"), script, "its first flag have run together"},
		{scriptPod("exec kube-apiserver --a=1\n  -v=2"), script, "lost before -v"},
		{scriptPod("if true; then x; fi; fi\nexec etcd --a=1"), script, "misplaced `fi`"},
		{scriptPod("true\n  && exec etcd --a=1"), script + 1, "misplaced `&&`"},
		{scriptPod("true\nexec etcd --name=\"a"), script + 1, "never closed"},
	} {
		d := Decode([]byte(test.text))
		if faults := d.commands.faults; len(faults) != 1 || faults[0].line != test.line || !strings.Contains(faults[0].what, test.want) {
			t.Errorf("want one fault, %q on line %d, got %+v %s in\n%s", test.want, test.line, faults, d.Rejection, test.text)
		}
	}
}

func TestASyntaxErrorHidesNoOtherFault(t *testing.T) {
	if faults := Decode([]byte(scriptPod("true\ndone\nexec etcd --a =b"))).commands.faults; len(faults) != 2 {
		t.Errorf("the faults are %+v", faults)
	}
	// Only a shell's run could tell whether this expansion matters.
	result := examine(texts{"etcd.yaml": scriptPod("etcd --a =b\necho ${a b}")})
	if detail := result.Inventory.Files[0].Detail; len(result.Symptoms) != 1 || !strings.Contains(detail, "cannot be parsed at line 15") {
		t.Errorf("got %q and the detail %q", outline(result), detail)
	}
}

func TestFlagsInsideAScript(t *testing.T) {
	want := []model.Flag{
		{Program: "discover", Name: "endpoints", Value: "${ALL}", Line: 2},
		{Program: "discover", Name: "name", Value: "$(hostname)", Line: 3},
		{Program: "etcd", Name: "name", Value: "node-1", Line: 5},
		{Program: "etcd", Name: "cert-file", Value: "/etc/ssl/${NAME}.crt", Line: 6},
		{Program: "etcd", Name: "client-cert-auth", Line: 7},
		{Program: "etcd", Name: "listen-metrics-urls", Value: "https://0.0.0.0:9978", Line: 8},
	}
	for i := range want {
		want[i].Container, want[i].Line = "main", want[i].Line+firstScriptLine
	}
	if diff := cmp.Diff(want, Decode([]byte(scriptPod(etcdScript))).commands.flags); diff != "" {
		t.Error(diff)
	}
	// An installer writes the same pod as one line.
	oneLine, err := yaml.YAMLToJSON([]byte(scriptPod(etcdScript)))
	if err != nil {
		t.Fatal(err)
	}
	for i := range want {
		want[i].Line = 1
	}
	if diff := cmp.Diff(want, Decode(oneLine).commands.flags); diff != "" {
		t.Error(diff)
	}
}

func TestEnvironmentAndMounts(t *testing.T) {
	text := podText("kube-system", "etcd", `env:
- {name: ETCD_NAME, value: n1}
- {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
volumeMounts:
- {name: pki, mountPath: /certs/, subPath: etcd}
- {name: scratch, mountPath: /tmp}`) + "  volumes:\n  - {name: pki, hostPath: {path: /etc/kubernetes/pki/}}\n  - {name: scratch, emptyDir: {}}\n"
	pod := Examine("/m", []File{{Name: "etcd.yaml", Document: Decode([]byte(text))}}).Pods[0]
	if want := []model.Variable{{Container: "main", Name: "ETCD_NAME", Value: "n1"}}; !slices.Equal(pod.Env, want) {
		t.Errorf("the environment is %+v", pod.Env)
	}
	if want := []model.Mount{{Container: "main", HostPath: "/etc/kubernetes/pki/etcd", MountPath: "/certs"}}; !slices.Equal(pod.Mounts, want) {
		t.Errorf("the mounts are %+v", pod.Mounts)
	}
}

func FuzzScript(f *testing.F) {
	for _, script := range []string{etcdScript, "etcd --a=b \\\n # c \\\n --d", "sh -c 'etcd --a = b' `x`"} {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		r := reader{locator: &locator{lines: strings.Split(script, "\n")}}
		r.readScript(&word{text: script, verbatim: true})
		for _, fault := range r.faults {
			if fault.line < 0 || fault.line > len(r.lines) || strings.Contains(fault.what, "\n") {
				t.Errorf("the fault %+v is out of place", fault)
			}
		}
	})
}
