package filesystems

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// waitingThreads finds a hung volume without touching it: a thread of the kubelet has
// been in an uninterruptible wait, and has not run, since the last look.
type waitingThreads struct {
	// switches holds how often each waiting thread had been scheduled.
	switches map[int]uint64
}

func isRemote(mount *procfs.MountInfo) bool {
	kind, _, _ := strings.Cut(mount.FSType, ".")
	return slices.Contains([]string{"nfs", "nfs4", "cifs", "smb3", "ceph", "glusterfs", "lustre", "fuse"}, kind) &&
		mount.FSType != "fuse.lxcfs" && mount.FSType != "fuse.snapfuse"
}

func (w *waitingThreads) look(view *host.View, mounts []*procfs.MountInfo) []model.Symptom {
	const named = 3
	var sources, evidence []string
	for _, mount := range mounts {
		if source := fmt.Sprintf("%s (%s)", mount.Source, mount.FSType); isRemote(mount) && !slices.Contains(sources, source) {
			sources, evidence = append(sources, source), append(evidence, source+" is mounted on "+mount.MountPoint)
		}
	}
	if len(sources) == 0 {
		w.switches = nil
		return nil
	}
	thread := w.stuckThread(view)
	if thread == 0 {
		return nil
	}
	which := "the only remote mount is " + sources[0]
	if len(sources) > 1 {
		which = fmt.Sprintf("the node has %d remote mounts, such as %s", len(sources), strings.Join(sources[:min(len(sources), named)], ", "))
	}
	return []model.Symptom{{
		Problem: mountHung, Subject: "volumes", Summary: oneline.FromNode("The kubelet is stuck on a file system that does not answer; " + which),
		Evidence: probes.Evidence(append([]string{fmt.Sprintf("the kubelet's thread %d stays in state D", thread)}, evidence[:min(len(evidence), named)]...)...),
	}}
}

// stuckThread returns 0 if there is none.
func (w *waitingThreads) stuckThread(view *host.View) (stuck int) {
	before := w.switches
	w.switches = map[int]uint64{}
	fs, err := procfs.NewFS(view.Procfs)
	if err != nil {
		return 0
	}
	threads, _ := fs.AllThreads(view.Kubelet(false).PID) // A kubelet that does not run has none.
	for _, thread := range threads {
		if stat, err := thread.Stat(); err != nil || stat.State != "D" {
			continue
		}
		if status, err := thread.NewStatus(); err == nil {
			w.switches[thread.PID] = status.TotalCtxtSwitches()
			if count, waited := before[thread.PID]; waited && count == status.TotalCtxtSwitches() {
				stuck = thread.PID
			}
		}
	}
	return stuck
}
