//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const staticManifest = manifestDir + "/nodediag.yaml"

func (n *node) addStaticAgent() {
	n.t.Helper()
	manifest := runAgent(n.t, "static-pod", "--image=localhost/nodediag:dev")
	n.lab("exec", "sh", "-ec", `mkdir -p "${0%/*}"; printf %s "$1" >/root/nodediag.yaml; mv /root/nodediag.yaml "$0"`, staticManifest, manifest)
}

// awaitServing waits until the debug socket is the static pod's, or the DaemonSet's.
func (n *node) awaitServing(standby bool) {
	n.t.Helper()
	await(n.t, fmt.Sprint("an agent whose --standby is ", standby), func() bool {
		command := n.tryShell(`cat /proc/$(ss -Hxlp src ` + debugSocket + ` | sed 's/.*pid=\([0-9]*\).*/\1/')/cmdline`)
		return strings.Contains(command, "--path.rootfs") && strings.Contains(command, "--standby") == standby
	})
}

func TestStaticPodBesideTheDaemonSet(t *testing.T) {
	t.Parallel()
	node := bootControlPlane(t)
	node.importAgent()
	node.addStaticAgent()
	agent := node.attach()
	if sources := fmt.Sprint(agent.report().Sources); !strings.Contains(sources, "{pods ok") {
		t.Errorf("the kubelet's kubeconfig does not work: %s", sources)
	}

	node.apply()
	node.awaitServing(false)
	node.shell("kubectl -n nodediag rollout status daemonset nodediag --timeout 2m; kubectl -n nodediag delete daemonset nodediag")
	node.awaitServing(true)
	node.shell("kubectl apply -k /root/manifests/base")
	node.awaitServing(false)
	if restarts := node.shell("kubectl get pods -A -o jsonpath='{range ..containerStatuses[?(@.name==\"nodediag\")]}{.restartCount}{end}'"); strings.Trim(restarts, "0") != "" {
		t.Errorf("the restart counts are %s", restarts)
	}

	// Neither its crashes nor its removal are the node's trouble.
	node.shell("sed -i s/--standby/--no-such-flag/ " + staticManifest)
	await(t, "its crash loop", func() bool { return node.tryShell("ls /var/log/pods/kube-system_nodediag-*/nodediag/2.log") != "" })
	node.shell("rm " + staticManifest)
	await(t, "its removal", func() bool { return node.tryShell("kubectl -n kube-system get pod nodediag-lab-node") == "" })
	agent.awaitQuiet()
	agent.checkNoTrouble()
}

func TestStaticPodAfterARebootWithNoAPIServer(t *testing.T) {
	skipInShortRun(t)
	t.Parallel()
	vm, agent := bootVM(t)
	control := &node{t: t, dir: filepath.Join(vm.dir, "control"), name: "lab-node"}
	vm.addStaticAgent()
	await(t, "the standby", func() bool { return vm.tryShell("pgrep -f 'nodediag run .*--standb[y]'") != "" })
	agent.awaitQuiet()
	agent.checkNoTrouble()

	control.inject("apiserver-stop")
	vm.lab("reboot")
	booted := time.Now()
	vm.awaitServing(true)
	t.Logf("it answers %.0f s after the kubelet's start", time.Since(booted).Seconds())
	await(t, "the outage in its report", func() bool {
		current := agent.report()
		return current.Time.After(booted) && leads("APIEndpointUnreachable")(current)
	})
	t.Log(vm.shell("curl -fsS --unix-socket " + debugSocket + " http://localhost/debug/findings"))
	if timeline := vm.shell("curl -fsS --unix-socket " + debugSocket + " http://localhost/debug/timeline"); !strings.Contains(timeline, "booted after a planned shutdown") {
		t.Errorf("the timeline does not show an orderly reboot:\n%s", timeline)
	}

	control.heal("apiserver-stop")
	vm.awaitServing(false)
	agent.awaitQuiet()
}
