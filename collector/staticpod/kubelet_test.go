package staticpod

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// runKubelet adds a kubelet's process to the node's /proc.
func (n *node) runKubelet(pid int, flags ...string) {
	dir := fmt.Sprintf("/proc/%d/", pid)
	n.write(dir+"comm", "kubelet\n")
	n.write(dir+"stat", fmt.Sprintf("%d (kubelet) S 1%s\n", pid, strings.Repeat(" 0", 48)))
	n.write(dir+"cmdline", strings.Join(append([]string{"kubelet"}, flags...), "\x00")+"\x00")
}

func TestTheRunningKubeletsDirectoryIsWatched(t *testing.T) {
	for _, flags := range []string{
		"--pod-manifest-path=/etc/k8s-pods", "--pod-manifest-path /etc/k8s-pods/", "--pod-manifest-path=etc/k8s-pods",
		"--config=/etc/own.yaml", "--config-dir=/etc/own.d", "--config=/var/lib/kubelet/config.yaml --pod-manifest-path=/etc/k8s-pods",
	} {
		t.Run(flags, func(t *testing.T) {
			n := newNode(t)
			n.write("/etc/k8s-pods/web.yaml", podText("web"))
			n.write("/etc/own.yaml", "staticPodPath: k8s-pods")
			n.write("/etc/own.d/10.conf", "staticPodPath: /etc/k8s-pods")
			// Earlier installations have left these.
			n.write("/var/lib/kubelet/config.yaml", "staticPodPath: "+usualDirectory)
			n.write("old.yaml", podText("old"))
			n.write(rancherDirectories[0]+"/old.yaml", podText("old"))
			n.runKubelet(77, strings.Fields(flags)...)
			n.start()
			n.wantStatus(model.SourceOK, "1 pod in /etc/k8s-pods")

			n.remove("/proc/77")
			n.pass(3 * time.Minute)
			n.wantStatus(model.SourceOK, "1 pod in /etc/k8s-pods")
			n.wantSymptoms()
		})
	}
}

func TestAKubeletThatStartsAfterTheAgentIsFollowed(t *testing.T) {
	n := newNode(t)
	n.write("/var/lib/kubelet/kubeconfig", "")
	n.write("/etc/k8s-pods/web.yaml", podText("web"))
	n.start()
	n.runKubelet(77, "--pod-manifest-path=/etc/k8s-pods")
	n.pass(70 * time.Second)
	n.wantStatus(model.SourceOK, "1 pod in /etc/k8s-pods")
}
