package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const kmsPack = `problems:
  - {name: KMSPluginDown, severity: critical, title: The KMS plugin is down, breaks: kube-apiserver}
signatures:
  - name: kms-socket-gone
    problem: KMSPluginDown
    literals: [kms plugin is unhealthy]
    examples: [the kms plugin is unhealthy]
  - {name: kms-back, recovery: KMSPluginDown, literals: [kms plugin is healthy]}
`

func kmsLog() string {
	log := "2026-03-01T10:00:00Z node-a kube-apiserver[9]: starting\n2026-03-01T10:00:01Z node-a kube-apiserver[9]: the kms plugin is unhealthy\n"
	for _, second := range []string{"05", "15", "25", "35"} {
		log += "2026-03-01T10:00:" + second + "Z node-a kubelet[8]: dial tcp 127.0.0.1:6443: connect: connection refused\n"
	}
	return log
}

func writePack(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kms.yaml")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestRulesTestShowsLinksMatchesAndFindings(t *testing.T) {
	t.Parallel()
	pack := writePack(t, kmsPack)
	for _, flags := range [][]string{nil, {"--rules.dir", filepath.Dir(pack)}} {
		got := nodediag(t, kmsLog(), append([]string{"rules", "test", pack, "-"}, flags...)...)
		for _, want := range []string{
			"is valid: 0 components, 1 problem, 2 signatures and 1 example line.", "APIEndpointUnreachable, ",
			"kms-socket-gone matches 1 line", ":2  KMSPluginDown: The KMS plugin is down", "    the kms plugin is unhealthy",
			"kms-back matches 0 lines", "-> APIServerRefused",
		} {
			got.expect(t, 0, want)
		}
	}
}

func TestRulesTestNamesTheLineOfAFault(t *testing.T) {
	t.Parallel()
	pack := writePack(t, strings.Replace(kmsPack, "[the kms plugin is unhealthy]", "[all is well]", 1))
	nodediag(t, "", "rules", "test", pack).expect(t, 2, "kms.yaml:7: ")
}

func TestAPackInTheDirectoryExplainsBuiltInProblems(t *testing.T) {
	t.Parallel()
	directory := filepath.Dir(writePack(t, kmsPack))
	nodediag(t, kmsLog(), "analyze", "--rules.dir", directory, "-").expect(t, 1, "It explains 1 other finding")
}
