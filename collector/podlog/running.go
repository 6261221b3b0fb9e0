package podlog

import (
	"regexp"
	"time"

	"github.com/prometheus/procfs"
)

// podCgroup finds the UID in the name of a pod's cgroup, under either driver. A
// static pod's has no dashes, or the underscores that stand for them.
var podCgroup = regexp.MustCompile(`kubepods.*?[/-]pod([0-9a-f_-]{32,36})`)

// runningPods knows from /proc which static pods have a container running.
type runningPods struct {
	uids []string
	at   time.Time
}

// list returns their UIDs. A look through /proc is costly, so it is seldom repeated.
func (r *runningPods) list(mount string, now time.Time) []string {
	const interval = 30 * time.Second
	if mount == "" || now.Sub(r.at) < interval {
		return r.uids
	}
	r.uids, r.at = nil, now
	proc, err := procfs.NewFS(mount)
	if err != nil {
		return nil
	}
	processes, _ := proc.AllProcs() // without them, the manifest's age decides
	for _, process := range processes {
		if uid := staticPodOf(process); uid != "" && shouldHaveLog(process, now) {
			r.uids = append(r.uids, uid)
		}
	}
	return r.uids
}

func staticPodOf(process procfs.Proc) string {
	const hashLength = 32
	cgroups, _ := process.Cgroups() // it may have exited
	for _, cgroup := range cgroups {
		if match := podCgroup.FindStringSubmatch(cgroup.Path); match != nil && len(match[1]) == hashLength {
			return match[1]
		}
	}
	return ""
}

// shouldHaveLog leaves out a sandbox, which also runs while images are pulled, a
// container that has only just started, and the pods of a node within this one.
func shouldHaveLog(process procfs.Proc, now time.Time) bool {
	const podDepth = 2
	status, err := process.NewStatus()
	if err != nil || len(status.NSpids) > podDepth || status.Name == "pause" || status.Name == "pod" || status.Name == "conmon" {
		return false
	}
	stat, err := process.Stat()
	if err != nil {
		return false
	}
	started, err := stat.StartTime()
	return err == nil && now.Sub(time.Unix(int64(started), 0)) >= startPatience
}
