// Package hosttree makes the files of a small kubeadm node, with a clock that tests move.
package hosttree

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

// Node is a host's root with its /proc.
type Node struct {
	t    testing.TB
	Root string
	Pods []model.StaticPod
	Now  time.Time
}

// KubeletConfig and ContainerdConfig are the paths of those files.
const (
	KubeletConfig    = "/var/lib/kubelet/config.yaml"
	ContainerdConfig = "/etc/containerd/config.toml"
)

// New returns a healthy node with a running kubelet.
func New(t testing.TB) *Node {
	n := &Node{t: t, Root: t.TempDir(), Now: time.Now()}
	for file, content := range map[string]string{
		KubeletConfig:                     "kind: KubeletConfiguration\ncgroupDriver: systemd\ncontainerRuntimeEndpoint: unix:///run/containerd/containerd.sock\n",
		ContainerdConfig:                  "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc.options]\nSystemdCgroup = true\n",
		"/etc/cni/net.d/10-pods.conflist": "{}", "/usr/bin/containerd": "", "/usr/sbin/runc": "",
		"/proc/sys/kernel/hostname": "cp-1\n", "/proc/sys/net/ipv4/ip_nonlocal_bind": "0\n",
		"/proc/7/comm": "kubelet\n", "/proc/7/stat": "7 (kubelet) S 1" + strings.Repeat(" 0", 48),
		"/proc/7/cmdline": "kubelet\x00--config=" + KubeletConfig + "\x00--kubeconfig=/etc/kubernetes/kubelet.conf\x00",
	} {
		n.Write(file, content)
	}
	return n
}

// Write replaces a file, which is then dated n.Now and may be run.
func (n *Node) Write(hostPath, content string) {
	n.t.Helper()
	file := filepath.Join(n.Root, hostPath)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o700), os.Chtimes(file, n.Now, n.Now)); err != nil { //nolint:gosec // Some stand for programs.
		n.t.Fatal(err)
	}
}

// Remove deletes a file or a tree.
func (n *Node) Remove(hostPath string) {
	n.t.Helper()
	if err := os.RemoveAll(filepath.Join(n.Root, hostPath)); err != nil {
		n.t.Fatal(err)
	}
}

// AddPod adds a static pod that mounts /etc/kubernetes/pki. Its flags are NAME=VALUE, from line 10.
func (n *Node) AddPod(component model.Component, flags ...string) {
	name := string(component)
	pod := model.StaticPod{
		Path: "/etc/kubernetes/manifests/" + name + ".yaml", Namespace: "kube-system", Name: name, Component: component,
		Mounts: []model.Mount{{Container: name, HostPath: "/etc/kubernetes/pki", MountPath: "/etc/kubernetes/pki"}},
	}
	for i, flag := range flags {
		key, value, _ := strings.Cut(flag, "=")
		pod.Flags = append(pod.Flags, model.Flag{Container: name, Program: name, Name: key, Value: value, Line: 10 + i})
	}
	n.Pods = append(n.Pods, pod)
}

// Credentials returns a certificate that ends at the given time, and its key, in PEM.
func (n *Node) Credentials(name string, end time.Time) (certificate, key string) {
	n.t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: end.AddDate(-1, 0, 0), NotAfter: end}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	encoded, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err = errors.Join(err, keyErr); err != nil {
		n.t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

// View is the agent's view of the node.
func (n *Node) View() *host.View {
	return host.New(host.Config{
		Root: hostfs.Root(n.Root), Procfs: filepath.Join(n.Root, "proc"),
		StaticPods: func() []model.StaticPod { return n.Pods }, Now: func() time.Time { return n.Now },
	})
}
