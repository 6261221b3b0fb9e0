package hosttree

import (
	"fmt"
	"strings"

	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/probes"
)

// The cgroups of the pod batch/export-7 and of the kubelet.
const (
	PodCgroup     = "/sys/fs/cgroup/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod0b9e7c1a_52d4_4f6e_8a3b_7c1d2e9f4a60.slice/"
	KubeletCgroup = "/sys/fs/cgroup/system.slice/kubelet.service/"
)

// AddCgroups gives the node cgroup v2 with those two. The pod's process is 40.
func (n *Node) AddCgroups() {
	n.Write("/sys/fs/cgroup/cgroup.controllers", "cpu io memory pids\n")
	n.Write(KubeletCgroup+"cgroup.procs", "7\n")
	n.Write(PodCgroup+"cri-containerd-3c7a.scope/cgroup.procs", "40\n")
	n.Write("/var/log/pods/batch_export-7_0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60/work/0.log", "")
}

// Mount sets the host's mount table: the root on /dev/vda1, and any further lines.
func (n *Node) Mount(rootNumber, rootOptions string, others ...string) {
	lines := append([]string{fmt.Sprintf("20 1 %s / / rw - ext4 /dev/vda1 %s", rootNumber, rootOptions)}, others...)
	n.Write("/proc/1/mountinfo", strings.Join(lines, "\n")+"\n")
}

// Said lists a check's symptoms as "Problem: summary", or says why it could not look.
func Said(outcome probes.Outcome) string {
	var lines []string
	for _, snapshot := range outcome.Snapshots {
		for _, symptom := range snapshot.Symptoms {
			lines = append(lines, string(symptom.Problem)+": "+safetext.Full(symptom.Summary))
		}
	}
	if outcome.Blind != nil {
		lines = append(lines, "blind: "+outcome.Blind.Error())
	}
	return strings.Join(lines, "\n")
}

// Expect fails unless the check has one symptom that holds want, or none if want is empty.
func (n *Node) Expect(outcome probes.Outcome, want string) {
	n.t.Helper()
	if got := Said(outcome); (got == "") != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "\n") {
		n.t.Errorf("got %q, want %q", got, want)
	}
}
