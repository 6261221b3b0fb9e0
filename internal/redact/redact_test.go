package redact

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

// Each secret stands between « and ». The cases are made up; none is a real
// credential.
var secrets = []string{
	`Authorization: Bearer «abcdefgh»`,
	`curl -H "Authorization: Basic «dXNlcjpwYXNz»" https://localhost:6443/livez`,
	`headers map[Accept:[*/*] Authorization:[Bearer «f00dF00d»] User-Agent:[curl]]`,
	`{"Authorization":["Bearer «f00dF00d»"]}`,
	`sent bearer «0f9e8d7c6b5a» to the server`,
	`using «eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0.c2ln-_bmF0dXJl» for it`,
	`kubeadm join 10.0.0.1:6443 with abcdef.«0123456789abcdef».`,
	`kubeadm join --token «abcdef.0123456789abcdef» --discovery-token-ca-cert-hash sha256:12ab`,
	`kubeadm join --certificate-key «f8902e114ef118304e561c3ecd4d0b54» --control-plane`,
	`oc login with «sha256~0123456789abcdefghijABCDEFGHIJ0123456789abc»`,
	`joining with K10aaaabbbbccccddddeeee1111::«server:0f0f0f» now`,
	`id «AKIA` + `AAAABBBBCCCCDDDD» and «ghp_` + `aaaabbbbccccdddd11112222»`,
	`AWS_SECRET_ACCESS_KEY=«/aB3/dEf+ghi» aws s3 ls`,
	`client-key-data: «LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQo=»`,
	"-----BEGIN EC PRIVATE KEY-----\n«MHcCAQ»\n«AwEH==»\n-----END EC PRIVATE KEY-----\nafter",
	"+  -----BEGIN PRIVATE KEY-----\n+  «MHcCAQ»\n+  -----END PRIVATE KEY-----\n",
	`{"pem":"-----BEGIN RSA PRIVATE KEY-----«\nMIIE\n»-----END RSA PRIVATE KEY-----\n"}`,
	"cut short: -----BEGIN OPENSSH PRIVATE KEY-----\n«b3BlbnNzaC1r»",
	"@@ -9,2 +9,2 @@\n   «" + strings.Repeat("aB3/", 16) + "»\n   «Zm9v»\n   -----END PRIVATE KEY-----\n",
	`dial postgres://app:«p@ss/w0rd»@db:5432/app failed`,
	`redis://:«hunter2»@cache:6379`,
	`https://«0123456789abcdef0123»@git.example.com/x.git`,
	`--datastore-endpoint=mysql://k3s:«hunter2»@tcp(db:3306)/k3s`,
	`dsn root:«hunter2»@tcp(db:3306)/app`,
	`GET /hook?token=«abc»&watch=true`,
	`etcd --password=«hunter2» --name=a`,
	`etcd --password «hunter2» --name a`,
	`etcd --password =«hunter2» --name a`,
	`app --client-secret='«two words»' -v`,
	`app -Ddb.password=«hunter2» -jar x`,
	`["app","--token","«abc»","-v"]`,
	`["app" "--api-key=«two words»" "-v"]`,
	`cmd=[app --token «abc»]`,
	"app --token \\\n  «abc» \\\n  -v",
	"    - --oidc-client-secret=«two words»\n    - --v=2",
	"    - --password\n    - «two words»\n    - --v=2",
	"     - --password\n-    - «old»\n+    - «new»\n     - kept",
	`PGPASSWORD=«it's» psql -c 'select 1'`,
	`export ADMIN_PASSWORD_NEW="«a \" b»"; run`,
	`kubectl create secret generic x --from-literal=password=«hunter2»`,
	`password = «hunter2»`,
	"DBPASS=«hunter2»\x00HOME=/root",
	"-password: «old»\n+password: «new»\n",
	"stringData:\n  password: «two words»\n  user: app",
	"  token: |\n    «line one»\n    «line two»\n  user: app",
	`login failed for password: «hunter»`,
	`refreshing token: «9f8e7d6c5b» failed`,
	`config {User:app Password:«hunter» Port:1}`,
	`{"user":"app","password":"«a\"b»","port":1}`,
	`{"auths":{"quay.io":{"auth":"«dXNlcjpwYXNz»"}}}`,
	`msg="got {\"apiKey\":\"«a\\\"b»\",\"port\":1}"`,
	"    - name: DB_PASSWORD\n      value: «two words»\n    - name: PORT\n      value: \"1\"",
	"    - name: \"API_TOKEN\"\r\n      value: '«it''s»'\r\n",
	"     - name: DB_PASSWORD\n-      value: «old»\n+      value: \"«new»\"\n     - name: PORT\n       value: kept",
	"-    - name: DB_PASSWORD\n+    - name: DB_LOGIN\n       value: «abc»\n",
	"    - name: SIGNING_KEY\n      value: >-\n        «abc»\n    image: x",
	"    - value: «two words»\n      name: DB_PASSWORD\n",
	"@@ -20,4 +20,4 @@\n       value: «abc»\n     - name: PORT\n-      value: one\n+      value: two\n",
	"{\n  \"name\": \"DB_PASSWORD\",\n  \"value\": \"«abc»\"\n}",
	`[{"name":"DB_PASSWORD","value":"«abc»"},{"name":"PORT","value":"1"}]`,
	`[{"value":"«abc»","name":"DB_PASSWORD"},{"value":"1","name":"PORT"}]`,
	`{\"name\":\"DB_PASSWORD\",\"value\":\"«abc»\"}`,
	`env: [{name: DB_PASSWORD, value: «abc»}]`,
	`Env:[]EnvVar{EnvVar{Name:DB_PASSWORD,Value:«a, b»,ValueFrom:nil,},EnvVar{Name:PORT,Value:1,ValueFrom:nil,},}`,
	`Env:[{Name:DB_PASSWORD Value:«abc» ValueFrom:nil}]`,
	`mysqladmin ping -uroot -p«hunter2!» -h db`,
	`sh -c "mysql -p'«two words»' -e 'select 1'"`,
	`/usr/bin/redis-cli -h cache -a «hunter2» ping`,
	`cmd=["redis-cli","-a","«hunter2»","ping"]`,
	"      - redis-cli\n      - -a\n      - «hunter2»\n      - ping",
	`curl -sf -u admin:«hunter2» http://localhost/health`,
	`etcdctl --user=root:«hunter2» endpoint health`,
	`HTTPS_PROXY=user:«hunter2»@proxy:3128 http_proxy=user:«hunter2»@proxy`,
	"    - name: HTTPS_PROXY\n      value: user:«hunter2»@10.0.0.1:3128\n",
	`curl -H 'Authorization: Token «abc»' -H "Authorization: SSWS «0f9e8d7c6b»" x`,
	"    - --root-password=\n    - «hunter»\n    - --token=\n    - --v=2",
	`["app","--root-password=","«hunter»","-v"]`,
	"app --token= \\\n  «abc» \\\n  -v",
	`--webhook=https://hooks.slack.com/«services/T0/B0/abc» --v=2`,
	`backup --user=root:«hunter» ETCDCTL_USER=«root:hunter»`,
	"authentication {\n  auth_type PASS\n  auth_pass «hunter»\n}",
	`yaml: unknown anchor '«hunter»' referenced`,
	`mongosh -u root -p «hunter2» --eval 1`,
	`agent --key=«hunter» --unseal-key=«Zm9v/YmFy+0» --gossip-key «9f8e7d6c5b» --key = «9f8e7d6c5b» -v`,
	`["agent","--key","«9f8e7d6c5b»","--key=«9f8e7d6c5b»"]`,
	"    - --key\n    - «9f8e7d6c5b»\n    - --v=2",
	`echo «hunter» | docker login -u app --password-stdin quay.io`,
	`["sh","-c","echo -n \"«a;b|c»\" | base64 -d | helm registry login --password-stdin quay.io"]`,
	"printf '%s\\n' '«two words»' \\\n  | podman login \\\n  --password-stdin quay.io",
	`echo starting; echo «root:hunter»|chpasswd && echo «hunter» | sudo -S true`,
	`docker login --password-stdin quay.io <<< "«hunter»"; cat <<<kept`,
	"  token: |\n    «one»\n\n    «two»\n  user: app",
	"    - name: DB_PASSWORD # from the vault\n      value: |\n        «one»\n\n        «two»\n    image: x",
	"    # - name: DB_PASSWORD\n    #   value: «commented out»\n",
	"    - name: SPEC\n      value: '{\"name\":\"DB_PASSWORD\",\"value\":\"«abc»\"}'\n",
	"+    - name: DB_PASSWORD\n+      value: «abc»\n+    - name: PORT\n+      value: kept\n",
	`HTTPHeader{Name:Authorization,Value:«Bearer abc»,},},Env:[]EnvVar{EnvVar{Name:PORT,Value:1,ValueFrom:nil,},}`,
	`name=DB_PASSWORD value=«abc» pod=web`,
	`EnvVar{Name:APP_CONFIG,Value:{"env":[{"name":"DB_PASSWORD","value":"«abc»"}]},ValueFrom:nil,}`,
	`-p '[{"op":"add","path":"/env/-","value":{"name":"DB_PASSWORD","value":"«abc»"}}]'`,
	`-p '[{"op":"add","path":"/env","value":[{"name":"DB_PASSWORD","value":"«abc»"}]}]'`,
	`{"Value":"«abc»","Name":"DB_PASSWORD"}`,
	`{"value":"«abc»","valueFrom":null,"name":"DB_PASSWORD"}`,
	`yaml="- name: DB_PASSWORD\n  value: «abc»"`,
}

var harmless = []string{
	`E0301 10:29:51.000000 1 authentication.go:73] "Unable to authenticate the request" err="[invalid bearer token, service account token has expired]"`,
	`--service-account-key-file=/etc/kubernetes/pki/sa.pub --token-auth-file=/etc/tokens.csv --enable-bootstrap-token-auth=true`,
	`--kubelet-client-key=/etc/kubernetes/pki/apiserver-kubelet-client.key --key-file=server.key`,
	`ETCDCTL_KEY=/etc/kubernetes/static-pod-certs/secrets/etcd-peer-NODE.key PWD=/root`,
	`--password=${DB_PASSWORD} --client-key=$CERTS/tls.key --token "$(TOKEN)" --use-service-account-credentials=true`,
	`--use-service-account-credentials --v=2`,
	`containerID="cri-o://3f4e5d6c7b8a99887766554433221100ffeeddccbbaa00112233445566778899"`,
	"3f4e5d6c7b8a99887766554433221100ffeeddccbbaa00112233445566778899\n",
	`read-only range request "key:\"/registry/secrets/kube-system/bootstrap-token-abcdef\" " took too long`,
	`{"msg":"apply request took too long","request":"key:\"/kubernetes.io/leases/x\" limit:1"}`,
	`failed to fetch token: Post "https://localhost:6443/api/v1/namespaces/a/serviceaccounts/b/token": dial tcp [::1]:6443: i/o timeout`,
	`failed to fetch token: serviceaccounts "default" is forbidden`,
	`failed to get token: x509: certificate has expired`,
	`Couldn't get secret kube-system/etcd-client: secret "etcd-client" not found`,
	`"Error fetching" secret="openshift-etcd/etcd-all-certs"`,
	`failed to list *v1.Secret: Get "https://api-int:6443/api/v1/secrets?limit=500": EOF`,
	`Event{Name:"master.17a8b9c0d1e2f3a4"} plugin.persistentvolume`,
	`pulling docker://quay.io:443/openshift/release@sha256:12ab and docker://busybox:1@sha256:12ab`,
	`https://example.com:8443/users/a@b ssh://git@example.com`,
	"  automountServiceAccountToken: false\n  secret:\n    secretName: etcd-certs\n  key: node-role.kubernetes.io/master",
	"    - name: DB_PASSWORD\n      valueFrom:\n        secretKeyRef:\n          name: db\n          key: password\n",
	"    - name: TOKEN_FILE\n      value: token.txt\n",
	`Env:[{Name:DB_PASSWORD Value: ValueFrom:&EnvVarSource{}}]`,
	"-----BEGIN CERTIFICATE-----",
	`mysql -u root -p -h db; mkdir -pv /x && ls -a /y`,
	`curl -u admin http://localhost:8080`,
	`bypass=on CACHE_BYPASS=1 compass: north`,
	`client-cert=, client-key=, trusted-ca = /etc/ca.crt`,
	`kubectl --user=system:admin; podman run --user 1000:1000 --user=root:root busybox:1@sha256:12ab`,
	`Started sshd@3-10.0.0.1:22-10.0.0.2:5000.service; Truncating auth_pass to 8 characters`,
	`failed authorization: user is forbidden`,
	`TOKEN=$(cat /var/run/secrets/token)`,
	`etcdctl --key=/etc/etcd/peer.key --key=server.key --key certs/Peer1.pem --key=./k8s-key --key="${dir}/k" --key=$KEY get`,
	`--key=/registry/pods/a --key=node-role.kubernetes.io/master --topology-key=hostname --key=awskms:///alias/K1 sort --key=2`,
	`      --key string   identify secure client using this TLS key file`,
	`echo "$PASSWORD" | docker login --password-stdin quay.io; cat /run/pw | docker login --password-stdin quay.io`,
	`echo starting && docker login --password-stdin quay.io; echo ok | tee /x; docker login --password-stdin`,
	`echo app:x:1000 | tee -a /etc/passwd /x`,
}

func plain(marked string) string { return strings.NewReplacer("«", "", "»", "").Replace(marked) }

func redacted(marked string) string {
	for {
		before, rest, found := strings.Cut(marked, "«")
		if !found {
			return marked
		}
		_, after, _ := strings.Cut(rest, "»")
		marked = before + Mark + after
	}
}

func TestSecretsAreRemoved(t *testing.T) {
	for _, marked := range secrets {
		want := redacted(marked)
		if got := Text(plain(marked)); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
		if got := Text(want); got != want {
			t.Errorf("a second pass gave\n%s\nwant\n%s", got, want)
		}
	}
}

func TestHarmlessTextIsKeptWithoutAllocating(t *testing.T) {
	for _, text := range harmless {
		if got := Text(text); got != text {
			t.Errorf("got\n%s\nwant\n%s", got, text)
		} else if n := testing.AllocsPerRun(1, func() { Text(text) }); n > 0 {
			t.Errorf("%v allocations for %s", n, text)
		}
	}
}

func TestRandomPasswordsAreRemovedAtEveryDepthOfQuoting(t *testing.T) {
	const alphabet, canary = `ab1 "'\,:;={}[]@&#-`, "ZQZ"
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		password := []byte(canary)
		for range random.IntN(8) {
			password = append(password, alphabet[random.IntN(len(alphabet))])
		}
		quoted, err := json.Marshal(string(password) + canary)
		if err != nil {
			t.Fatal(err)
		}
		for _, form := range []string{`{"password":%s,"kept":1}`, `{"name":"DB_PASS","value":%s,"kept":1}`, `["x","--token",%s,"kept"]`} {
			text := fmt.Sprintf(form, quoted)
			for range 3 {
				if got := Text(text); strings.Contains(got, canary) || !strings.Contains(got, "kept") {
					t.Fatalf("%s became %s", text, got)
				}
				text = fmt.Sprintf("msg=%q", text)
			}
		}
	}
}

func TestShellWordsOutliveRedaction(t *testing.T) {
	for _, path := range []string{"/m/web.yaml", "/m/web.yaml.token=x1", "/m/it's password: x", "/m/ghp_" + strings.Repeat("a1", 10)} {
		command := Text("printf %s " + ShellWord(path))
		if got, err := exec.CommandContext(t.Context(), "bash", "-c", command).Output(); err != nil || string(got) != path {
			t.Errorf("%s gives %q, %v; want %s", command, got, err, path)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, text := range append(secrets, harmless...) {
		f.Add(plain(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		once := Text(text)
		if twice := Text(once); twice != once {
			t.Errorf("%q became %q and then %q", text, once, twice)
		}
		if strings.Count(once, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q, with other lines", text, once)
		}
	})
}

func BenchmarkText(b *testing.B) {
	run := func(name, text string) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Text(text)
			}
		})
	}
	run("harmless", strings.Join(harmless, "\n"))
	// Text that repeats the start of a rule must not take quadratic time.
	for _, unit := range []string{"token:", "name:TOKEN,", "@", "--token=", "curl -u", "token:.", "token://", `\`, " ", "- ", "@@ \n", "token:'/etc/", "-----BEGIN ", "bearer ", "--key=", "--key ", "echo ", "echo x|chpasswd ", "{value:", `{"value":"`, "{Name:A,Value:", "- value: |\n"} {
		run(fmt.Sprintf("%q", unit), strings.Repeat(unit, 1<<18/len(unit)))
	}
}
