package allowlist

import (
	"fmt"
	"strings"
	"testing"
)

// In these texts, what stands between « and » must go and all else must stay.
var (
	manifests = []string{
		// Environments, sound and malformed.
		"env:\n- name: A\n  value: «two words» # «and more»\n- name: B\n",
		"- name: A\r\n  value: «x»\r\n",
		"- name: A\n  value: \"«say \\\"x\\\\»\"\n",
		"- name: A\n  value: '«it''s»'\n",
		"- name: A\n  value: |\n    «first»\n\n    «name: second»\n- name: B\n",
		"- name: A\n  value: «folded»\n    «over lines»\n  image: x\n",
		"- name: ETCD_NAME\n- value: «belongs-to-the-next»\n  name: A\n",
		"- name: ETCD_NAME\n  value: one\n  value: «whose-name-was-lost»\n",
		"env: [{name: A, value: «x»}, {name: ETCD_NAME, value: one}]",
		"env:\n- DB_LOGIN=«swordfish»\n- «swordfish»\n- DB_LOGIN: «swordfish»\n- name: DB_LOGIN=«swordfish»\n- {name: A, valeu: «x»}\n",
		"env:\n  DB_LOGIN: «swordfish»\n  host: «swordfish»\n",
		"env:\n  DB:\n    host: «swordfish»\n- name: A\n  value: {name: «x»}\n- name: B\n  valueFrom:\n    secretKeyRef: {name: db, key: login}\nimage: x\n",
		"env: DB_LOGIN=«swordfish»\n",
		"env:\n- name: A\n\tvalue: «x»\n- name: B\n  «value:x»\n- name: C\nvalue: «x»\n",
		"env:\n- name: A\n  value: \"«never closed»\n«image: x»\n",
		"#   «value: commented out»\n",
		"- name: ETCD_ROOT_PASSWORD\n  value: «x»\n- name: ETCD_WHATEVER\n  value: «x»\n- name: ETCDCTL_USER\n  value: «root:x»\n",
		"- name: HTTPS_PROXY\n  value: «user:x@proxy»\n- name: PIN\n  value: \"«471»\"\n- name: CODE\n  value: «4711»\n",
		"- name: HTTPS_PROXY\n  value: http://«svc:2024/x»@proxy:3128\n- name: HTTP_PROXY\n  value: http://proxy:3128/\n",
		"- name: NO_PROXY\n  value: .cluster.local,10.0.0.0/8,localhost\n- name: ETCD_HEARTBEAT_INTERVAL\n  value: \"1000\"\n",
		"- name: ETCD_INITIAL_CLUSTER\n  value: a=https://10.0.0.1:2380,b=https://10.0.0.2:2380\n",
		"- name: CA\n  value: /etc/ssl/ca.pem\n- name: DEBUG\n  value: \"true\"\n- name: NODE\n  valueFrom: {}\n",
		// Arguments.
		"args: [manager, --bgppeers=«10.0.0.1:65000:x:false», --peerPass=«x», --basic-auth=«admin:x», --port=6443, --interface=eth0]",
		"command:\n- my-program\n- «swordfish»\n- -p«swordfish»\n- --login\n- «swordfish»\n- «user: x»\n- --code=«12345678»\n",
		"args:\n- «swordfish»\n- «c2VjcmV0MQ==»\n- «-----BEGIN»\n- --phrase=«correct if staple»\n- --key=«/x7/Kq»\n- -a\n- «admin»\n",
		"args:\n- --hook=https://chat.example.com/«hooks/x»\n- --dsn=postgres://«db/app?sslkey=x»\n- --url=https://«x@y@z»\n",
		"command:\n- etcd\n- --name\n- master-0\n- --client-cert-auth\n- «lost-its-flag»\n- --listen-metrics-urls =https://0.0.0.0:9978\n- –data-dir=/var/lib/etcd\n",
		"command:\n- kube-apiserver\n- --etcd-servers=https://«root:x»@10.0.0.1:2379\n- --oidc-client-secret=«x»\n- --invented=«x»\n",
		"command:\n- kube-apiserver\n- --authorization-mode=Node,RBAC\n- --service-account-issuer=https://kubernetes.default.svc.cluster.local\n" +
			"- --feature-gates=A=true,B=false\n- --service-cluster-ip-range=10.96.0.0/12,fd00::/108\n- --event-ttl=1h30m\n- --bind-address=::1\n- --controllers=*,-ttl\n",
		"args: [--auth-token=«x», --config=«login=x», --address=«admin:x», --address=10.0.0.1:80, --config=/etc/a.yaml]",
		// Scripts.
		`command: [sh, -c, "echo '«stats auth admin:x»' >> «/h.cfg»; exec haproxy -f /etc/h.cfg"]`,
		"args:\n- |\n  #!/bin/sh\n  set -euo pipefail\n  TOKEN=$(cat /run/token) LOGIN=«x»\n  cat <<«EOF» 2>/dev/null\n  «name: x»\n" +
			"  exec etcd \\\n    --cert-file=/etc/ssl/system:etcd:${NAME}.crt \\\n    --advertise-client-urls=https://${IP}:2379 --x=$(POD_IP) \"$@\"\nimage: x\n",
		`{"command":["sh","-c","«login x»\nexec etcd --name=a --x=\"«y»\""],"name":"c"}`,
		// The rest of a pod.
		"livenessProbe:\n  exec:\n    command: [/bin/check, «swordfish»]\n  httpGet:\n    path: «/health?key=x»\n    httpHeaders:\n    - name: X-Probe\n      value: «x»\n",
		"httpGet: {path: /livez, port: 2381, host: 127.0.0.1, scheme: HTTP}\n",
		"annotations:\n  note: «x»\n  name: «x»\n  kubeadm.kubernetes.io/etcd.advertise-client-urls: https://10.0.0.1:2379\n" +
			"  kubectl.kubernetes.io/last-applied-configuration: '«{\"args\":[\"x\"]}»'\n",
		"# «the login is x»\nimage: «user:x@registry/app»\nkey: «x»\ntolerations:\n- key: dedicated\n  operator: Exists\n",
		"volumes:\n- name: v\n  flexVolume:\n    options:\n      login: «x»\ncapabilities:\n  add: [NET_ADMIN]\n",
		"«hunter22: x»\n- --name=«mas...ter22»\n",
	}
	diffs = []string{
		"--- /a\n+++ /b\n@@ -9,2 +9,2 @@\n     - name: A\n-      value: |\n-        «old»\n+      value: «new»\n     - name: B\n",
		"@@ -1,2 +1,2 @@\n-  - name: A\n+  - name: ETCD_NAME\n-    value: «old»\n+    value: new\n\\ No newline at end of file\n",
		"@@ -1,2 +1,2 @@\n-  - name: A\n+  - name: ETCD_NAME\n     value: «same»\n",
		"@@ -1,2 +1,2 @@\n     - name: ETCD_NAME\n@@ -9,2 +9,2 @@\n       value: «x»\n-    - --peer=«x»\n+    - --snapshot-count=10000\n",
		"only redacted values differ",
	}
	commands = []string{
		"/opt/check.sh «swordfish» --port 6379 -a «x»",
		"sh -c 'curl -sf http://localhost:8080/healthz -H «X-Key: x»'",
		"probe2 --level=info «[a]b»",
	}
	logs = []string{
		`metadata.name: Invalid value: "Etcd": must be lower case; see --help`,
		"EnvVar{Name:A,Value:«x,y»,ValueFrom:nil,},EnvVar{Name:B,Value:,ValueFrom:nil,}",
		`{\"name\":\"A\",\"value\":\"«x\\\"y»\"}`,
		"container &Container{Name:c,Command:[sh -c «login x»\nexec etcd],Args:[«x» --name=a],WorkingDir:,Env:[]EnvVar{},}",
		`"ExecSync cmd from runtime service failed" cmd=["/bin/check","«x»"] err="timeout"`,
		`{"msg":"Running: ","args":["etcd","--name=a","--login=«x»"],"env":["LOGIN=«x»"]}`,
		`output="command \"/bin/check «x»\" timed out" pod="a/b"`,
		"ExecSync 3c7a '/bin/check «x»' from runtime service failed",
		"Exec lifecycle hook ([/bin/stop «x»]) for Container",
		`v1.Container{Command:[]string{"check", "«x»"}, Name:"c"}`,
		"FLAG: --login=\"«two words»\"\nFLAG: --etcd-servers=\"[https://127.0.0.1:2379]\"\nFLAG: --profiling=\"true\" and --x=«y».",
		"cut short: cmd=[check «x»\nthe next line",
	}
)

func variants(marked string) (text, cleaned string) {
	text = strings.NewReplacer("«", "", "»", "").Replace(marked)
	for rest, found := marked, true; found; {
		var before string
		before, rest, found = strings.Cut(rest, "«")
		if cleaned += before; found {
			_, rest, _ = strings.Cut(rest, "»")
			cleaned += mark
		}
	}
	return text, cleaned
}

var cleaners = []struct {
	clean    func(*Filter, string) string
	examples []string
}{
	{(*Filter).Manifest, manifests}, {(*Filter).Diff, diffs}, {(*Filter).Command, commands}, {(*Filter).Log, logs},
}

func TestOnlyWhatIsHarmlessStays(t *testing.T) {
	for _, c := range cleaners {
		for _, marked := range c.examples {
			text, want := variants(marked)
			if got := c.clean(&Filter{}, text); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		}
	}
}

func TestLearnedValuesGoWhereverTheyTurnUp(t *testing.T) {
	long := strings.Repeat("x7Kq", 40)
	var f Filter
	f.Keep("master-0")
	f.LearnManifest(`metadata: {name: balancer}
args:
- --peers=10.0.0.1:65000:swordfish:false
- --id=master-0
- --role=balancer
- --mode=leader
- --peerPass=tiny
- -zbarracuda
- --phrase=to be or not
- "--quoted=a\"b<7&c"
- --long=` + long + `
- --blob=YWRtaW46b3BlbnNlc2FtZQ==
- |
  echo Waiting; htpasswd -b users admin marlin
  login --with x9Secret
env:
- LOGIN=svc:p@ss/w0rd!
`)
	for _, c := range []struct {
		clean  func(string) string
		marked string
	}{
		{f.Log, "peer 10.0.0.1 refused «swordfish», «tiny», «to be or not», «opensesame», key«x9Secret»s"},
		{f.Log, `«a"b<7&c», "«a\"b<7&c»", ?q=«a%22b%3C7%26c», «p@ss/w0rd!», «eDlTZWNyZXQ»=`},
		{f.Log, "«" + long + "» and, cut short, «" + long[:100] + "»"},
		{f.Log, "master-0 balancer «leader» leader-election destiny Waiting marlin"},
		{f.Log, "\x1b[31m«swordfish» and\\n«swordfish», «-zbarracuda», «barracuda»"},
		{f.ScriptLog, "«marlin»"},
		{f.Sentence, "etcd has no leader: «x9Secret», «tiny»"},
	} {
		text, want := variants(c.marked)
		if got := c.clean(text); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestLearningSaysWhenThereIsNoRoom(t *testing.T) {
	var f Filter
	var text strings.Builder
	for i := range maxKnown + 1 {
		fmt.Fprintf(&text, "- secret%d\n", i)
	}
	if !f.LearnManifest("- secret0\n") || f.LearnManifest(text.String()) || len(f.known.values) > maxKnown {
		t.Errorf("it holds %d values", len(f.known.values))
	}
}

func FuzzFilter(f *testing.F) {
	for _, c := range cleaners {
		for _, marked := range c.examples {
			text, _ := variants(marked)
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		var filter Filter
		filter.LearnManifest(text)
		filter.LearnDiff(text)
		filter.LearnCommand(text)
		for _, c := range cleaners {
			if got := c.clean(&filter, text); strings.Count(got, "\n") != strings.Count(text, "\n") {
				t.Errorf("%q became %q, with other lines", text, got)
			}
		}
	})
}

// However a manifest is damaged by the loss or the change of one character, its
// passwords stay out of it.
func TestDamageUncoversNoSecret(t *testing.T) {
	const sound = `kind: Pod
metadata:
  name: web
  annotations:
    note: hunter22
spec:
  containers:
  - name: c
    image: web
    command: ["sh", "-c", 'login hunter22']
    args:
    - --name=a
    - --login=hunter22
    - |
      echo hunter22
    env:
    - name: ETCD_NAME
      value: a
    - name: LOGIN
      value: hunter22
    - {name: LOGIN, value: "hunter22"}
`
	for i := range len(sound) {
		for _, replacement := range []string{"", " ", "\t", "\n", `"`, "'", "[", "{", ":", "#", "-", "|"} {
			for _, damaged := range []string{sound[:i] + replacement + sound[i+1:], sound[:i] + replacement + sound[i:]} {
				if got := new(Filter).Manifest(damaged); strings.Contains(got, "hunter22") {
					t.Fatalf("%s\nbecame\n%s", damaged, got)
				}
			}
		}
	}
}

// BenchmarkFilter shows whether some input takes more than linear time.
func BenchmarkFilter(b *testing.B) {
	for _, unit := range []string{"- --a=b1c2d3\n", "a", "a ", " ", "[", "{a: ", "\"", "a: b ", "cmd=[\n", "--a=\"", `command "`, "\\", "--", "$A", "- ", "'", ",", "|\n"} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				var f Filter
				f.LearnManifest(text)
				f.Manifest(text)
				f.Log(text)
			}
		})
	}
}
