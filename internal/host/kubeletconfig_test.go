package host

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/host/hostfs"
)

func TestSettingsAreLayeredAsByTheKubelet(t *testing.T) {
	const kubeadm = "/var/lib/kubelet/config.yaml"
	for _, c := range []struct {
		name, flags string
		files       map[string]string
		want        kubeletSettings
		unread      bool
	}{
		{name: "nothing"},
		{name: "EKS", want: kubeletSettings{HealthzPort: "2", StaticPodPath: "/etc/kubernetes/kubelet/pods"}, files: map[string]string{
			"/etc/kubernetes/kubelet/config.json":           `{"healthzPort": 1, "staticPodPath": "pods"}`,
			"/etc/kubernetes/kubelet/config.json.d/40.conf": `{"healthzPort": 2}`,
		}},
		{name: "k3s after kubeadm", want: kubeletSettings{HealthzAddress: "::1"}, files: map[string]string{
			kubeadm: "healthzBindAddress: 127.0.0.1", "/var/lib/rancher/k3s/agent/etc/kubelet.conf.d/00.conf": `healthzBindAddress: "::1"`,
		}},
		{
			name: "flags over drop-ins over the file", flags: "--config /c --config-dir=/d --healthz-bind-address=::1",
			want: kubeletSettings{HealthzPort: "0", HealthzAddress: "::1", RuntimeEndpoint: "/r"},
			files: map[string]string{
				"/c": "healthzPort: 1\ncontainerRuntimeEndpoint: /r", "/d/a.conf": "healthzPort: 2\nhealthzBindAddress: 0.0.0.0",
				"/d/b/c.conf": "healthzPort: 0", "/d/z.conf.bak": "healthzPort: 4",
			},
		},
		{name: "a named file is missing", flags: "--config=/c", files: map[string]string{kubeadm: "healthzPort: 1"}, unread: true},
		{name: "a drop-in is broken", flags: "--config-dir=/d", files: map[string]string{"/d/a.conf": "{"}, unread: true},
	} {
		root := t.TempDir()
		for name, content := range c.files {
			name = filepath.Join(root, name)
			if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := readKubeletSettings(hostfs.Root(root), ParseFlags(strings.Fields(c.flags))); !reflect.DeepEqual(got, c.want) || (err != nil) != c.unread {
			t.Errorf("%s: got %+v and %v, want %+v", c.name, got, err, c.want)
		}
	}
}
