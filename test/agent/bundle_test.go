package agent

import (
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestABundleOfBrokenManifestsHasTheirFindingsAndNoSecret(t *testing.T) {
	t.Parallel()
	pod := func(name, container string) []byte {
		return []byte("apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name + "\n  namespace: kube-system\nspec:\n  containers:\n  - name: c\n    image: example/c:1\n" + container)
	}
	n := newNode(t, "")
	write := func(name string, content []byte) { must(t, n.Write(harness.ManifestDir+"/"+name, content)) }
	write("vip.yaml", pod("vip", "    args:\n    - --peers=10.0.0.1:65000:OLDhunter22:false\n"))
	write("list.yaml", pod("list", "    env:\n    - LOGIN=LISThunter22\n"))
	write("syntax.yaml", pod("syntax", "    env:\n    - name: LOGIN\n\tvalue: TABhunter22\n"))
	write("kube-scheduler.yaml", pod("kube-scheduler", "    command:\n    - kube-scheduler\n    - --leader-elect-resource-lock=leases\n    - STRAYhunter22\n"))
	a := n.start()
	a.await("StaticPodInvalid")
	a.await("StaticPodBadCommand")
	write("vip.yaml", pod("vip", "    args:\n    - --peers=10.0.0.1:65000:NEWhunter22:false\n"))
	write("vip.yaml.bak", pod("vip", "    command: [sh, -c, \"echo 'stats auth admin:BAKhunter22'\"] # NOTEhunter22\n"))
	a.await("StaticPodStrayFile")
	must(t, n.Write("/var/log/pods/kube-system_vip-node-a_0123456789abcdef0123456789abcdef/c/0.log",
		[]byte("2026-03-01T10:00:00Z stderr F the peer refused OLDhunter22, NEWhunter22 and BAKhunter22\n")))

	var packed string
	essence := cmp.Transformer("", func(f model.Finding) []string {
		return append([]string{f.ID, f.Subject, f.Summary, f.Severity.String()}, f.Advice...)
	})
	testenv.Eventually(t, "a bundle with the agent's findings", func() bool {
		packed = nodediag(t, "", "bundle", "--debug.socket", n.Socket(), "--path.rootfs", n.Root, "-").expect(t, 0, "").stdout
		return cmp.Equal(a.report().Findings, nodediag(t, packed, "analyze", "-o", "json", "-").report(t).Findings, essence)
	})
	unzipped, err := gzip.NewReader(strings.NewReader(packed))
	must(t, err)
	archive, err := io.ReadAll(unzipped)
	must(t, err)
	for line := range strings.Lines(string(archive)) {
		if strings.Contains(line, "hunter22") {
			t.Errorf("the bundle has %.300q", line)
		}
	}
	for _, kept := range []string{"--leader-elect-resource-lock=leases", "the peer refused [redacted]", "LOGIN=[redacted]"} {
		if !strings.Contains(string(archive), kept) {
			t.Errorf("the bundle lacks %q", kept)
		}
	}
}
