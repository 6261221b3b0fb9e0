//go:build e2e

package e2e

import (
	"context"
	"flag"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

var churnFlag = flag.Duration("churn", time.Hour, "how long TestBusyHostStaysQuiet runs")

// hostFault is a fault of the lab's virtual machine, and what must be said of it.
type hostFault struct {
	fault string
	root  model.ProblemName
	says  string
	// buildsUp is how long the fault takes to cross its threshold, on an emulated CPU.
	buildsUp time.Duration
	// lingers marks a finding that is about a moment, and so outlasts the heal.
	lingers bool
}

// Each list runs on one machine. Findings that linger come last.
var hostFaults = map[string][]hostFault{
	"network": {
		{fault: "route-lost", root: "DefaultRouteLost", says: `was via 10\.200\.0\.254 dev eth0`},
		{fault: "dns-down", root: "NameServersFailing", says: `answers: 10\.200\.0\.254`},
		{fault: "forwarding-off", root: "ForwardingOff", says: `ip_forward is 0 and was 1`},
		{fault: "bridge-filter-off", root: "ForwardingOff", says: `br_netfilter`},
		{fault: "address-lost", root: "NodeAddressLost", says: `10\.200\.0\.3`, lingers: true},
		{fault: "link-down", root: "NodeLinkDown", says: `eth0.*switched off`},
		{fault: "neighbours", root: "NeighbourTableFull", says: `gc_thresh3.*batch/hog`},
		{fault: "conntrack", root: "ConntrackFull", says: `nf_conntrack_max.*batch/hog`, buildsUp: 10 * time.Second, lingers: true},
		{fault: "kube-proxy-freeze", root: "KubeProxyFailing", says: `does not answer`, buildsUp: 20 * time.Second},
		{fault: "link-flap", root: "NodeLinkDown", says: `eth0.*lost its link`, buildsUp: 10 * time.Second, lingers: true},
		{fault: "clock-step", root: "ClockStepped", says: `forward by (2m|1m5)`},
		{fault: "panic", root: "UnexpectedReboot", says: `kernel panic: sysrq triggered crash`},
		{fault: "reset", root: "UnexpectedReboot", says: `no trace`},
	},
	"resources": {
		{fault: "disk-filling", root: "DiskFilling", says: `11% of its space left.*evicts pods below 10%`, buildsUp: 10 * time.Second},
		{fault: "pids", root: "PIDExhausted", says: `threads-max.*batch/hog`, buildsUp: time.Minute},
		{fault: "files", root: "OpenFilesExhausted", says: `file-max.*batch/hog`, buildsUp: 30 * time.Second},
		{fault: "mount-hang", root: "MountHung", says: `uploads \(fuse\.s3fs\)`, buildsUp: 10 * time.Second},
		{fault: "disk-saturated", root: "DiskSlow", says: `vda.*batch/hog does`, buildsUp: 40 * time.Second},
		{fault: "cpu-pressure", root: "NodeCPUPressure", says: `batch/hog uses`, buildsUp: 30 * time.Second},
		{fault: "inotify", root: "InotifyExhausted", says: `max_user_instances.*batch/hog`, buildsUp: 20 * time.Second, lingers: true},
		{fault: "oom-limit", root: "KernelOOMKill", says: `batch/hog/work.*65536 KiB`, lingers: true},
		{fault: "memory-pressure", root: "NodeMemoryPressure", says: `batch/hog holds`, buildsUp: 2 * time.Minute},
		{fault: "oom-node", root: "KernelOOMKill", says: `node ran out of memory.*batch/hog/work`, buildsUp: time.Minute, lingers: true},
		{fault: "exec-hang", root: "ExecProbeHang", says: `exec-hang`, buildsUp: time.Minute, lingers: true},
		{fault: "disk-read-only", root: "FilesystemReadOnly", says: `vda.*read-only`, lingers: true},
	},
}

// shortHostFault is the one that CI runs.
const shortHostFault = "disk-filling"

// bootVM boots a virtual worker and its control plane, and deploys the agent on both.
func bootVM(t *testing.T) (*node, *agent) {
	t.Helper()
	vm := boot(t, "lab-vm", "up")
	control := &node{t: t, dir: filepath.Join(vm.dir, "control"), name: "lab-node"}
	control.root = filepath.Join("/proc", control.lab("pid"), "root")
	vm.importAgent()
	control.apply("inotify-holders")
	return vm, vm.attachBy(func(ctx context.Context) (net.Conn, error) {
		return inMonitorNamespace(control, func() (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:9744") })
	}, 2*time.Second)
}

func TestHostFault(t *testing.T) {
	t.Parallel()
	for group, faults := range hostFaults {
		if testing.Short() {
			faults = slices.DeleteFunc(slices.Clone(faults), func(f hostFault) bool { return f.fault != shortHostFault })
		}
		if len(faults) == 0 {
			continue
		}
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			vm, agent := bootVM(t)
			agent.checkNoTrouble()
			for _, f := range faults {
				t.Run(f.fault, func(t *testing.T) { f.run(t, *vm, agent) })
			}
		})
	}
}

func (f hostFault) run(t *testing.T, vm node, a *agent) {
	const limit = 30 * time.Second
	vm.t = t
	before := a.report()
	began := vm.inject(f.fault)
	isIt := func(finding model.Finding) bool {
		return finding.Problem == f.root && finding.IsRoot() && regexp.MustCompile(f.says).MatchString(finding.Summary)
	}
	// After a reboot the time counts from when the agent is back.
	if f.root == "UnexpectedReboot" {
		back := time.Now()
		await(t, "the agent", func() bool { return a.report().Time.After(back) })
		began = time.Now()
	}
	last := a.report()
	for ; !slices.ContainsFunc(last.Findings, isIt) && time.Since(began) < f.buildsUp+limit; last = a.report() {
		time.Sleep(pollEvery)
	}
	if slices.ContainsFunc(last.Findings, isIt) {
		t.Logf("named after %s:\n%s", time.Since(began).Round(time.Second), describeFindings(last))
	} else {
		t.Errorf("no root %s says %q:\n%s", f.root, f.says, describeFindings(last))
	}
	for _, other := range last.Findings {
		if other.Pages() && other.Problem != f.root && len(findings(before, other.Problem)) == 0 {
			t.Errorf("another root cause came with it: %s", other.Summary)
		}
	}
	vm.heal(f.fault)
	if !f.lingers && !t.Failed() {
		healed := time.Now()
		await(t, "the end of "+string(f.root), func() bool {
			return a.report().Time.After(healed) && !slices.ContainsFunc(a.report().Findings, isIt)
		})
	}
}

// Pods come and go while others keep the CPU busy, sit at their own limits, and hold most of the memory and the disk.
func TestBusyHostStaysQuiet(t *testing.T) {
	skipInShortRun(t)
	t.Parallel()
	vm, agent := bootVM(t)
	vm.inject("busy")
	for end := time.Now().Add(*churnFlag); time.Now().Before(end) && !t.Failed(); agent.checkNoTrouble() {
		vm.inject("churn")
		vm.heal("churn")
	}
	t.Log(vm.shell("cat /proc/pressure/*; free -m; df -h /; journalctl -u containerd | grep -c 'StartContainer.*returns'"))
}
