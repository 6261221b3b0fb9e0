package host

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/model"
)

// Filesystem is a mount of the host that one of the node's components writes to.
type Filesystem struct {
	*procfs.MountInfo
	// Holds says what lives on it, such as "etcd's data".
	Holds []string
	// Local is a path of the agent's on the same file system, or empty if it has none.
	Local string
	// OfKubelet and OfLogs mark the one whose space the kubelet evicts for, and the one with the pods' logs.
	OfKubelet, OfLogs bool
}

// Device is the name that the kernel's messages use, where the mount shows it.
func (f *Filesystem) Device() string { return path.Base(f.Source) }

// Mounts is the host's mount table.
func (v *View) Mounts() ([]*procfs.MountInfo, error) {
	fs, err := procfs.NewFS(v.Procfs)
	if err != nil {
		return nil, err
	}
	return fs.GetProcMounts(1)
}

// Filesystems picks the node's own from the host's mounts. It touches none of them.
func (v *View) Filesystems(mounts []*procfs.MountInfo) (all []*Filesystem) {
	add := func(what, dir, local string) *Filesystem {
		mount := mountOf(mounts, dir)
		if mount == nil {
			return &Filesystem{}
		}
		at := slices.IndexFunc(all, func(f *Filesystem) bool { return f.MajorMinorVer == mount.MajorMinorVer })
		if at < 0 {
			at, all = len(all), append(all, &Filesystem{MountInfo: mount})
		}
		all[at].Holds, all[at].Local = append(all[at].Holds, what), cmp.Or(all[at].Local, local)
		return all[at]
	}
	kubelet := cmp.Or(v.Kubelet(false).flags["root-dir"], "/var/lib/kubelet")
	add("the kubelet's directory", kubelet, "").OfKubelet = true
	add("the pods' logs", cmp.Or(v.Kubelet(false).settings.PodLogsDir, DefaultPodLogsDir), "").OfLogs = true
	if dir := etcdDataDir(v.StaticPods()); dir != "" {
		add("etcd's data", dir, "")
	}
	own, _ := procfs.GetMounts() // Without them no file system can be measured, which the caller says.
	if root := mountOf(own, "/"); root != nil && root.SuperOptions["upperdir"] != "" {
		// A container's root has the size of the file system that holds the runtime's layers.
		add("the images", root.SuperOptions["upperdir"], "/")
	} else if at := slices.IndexFunc(mounts, func(m *procfs.MountInfo) bool { return m.SuperOptions["upperdir"] != "" && m.MountPoint != "/" }); at >= 0 {
		add("the images", mounts[at].SuperOptions["upperdir"], "")
	}
	add("the runtime's state", "/run/containerd", "")
	for _, f := range all {
		// A mount of one file, such as /etc/hosts, serves as well as any.
		if at := slices.IndexFunc(own, func(m *procfs.MountInfo) bool {
			return m.MajorMinorVer == f.MajorMinorVer && mountOf(own, m.MountPoint) == m
		}); at >= 0 {
			f.Local = own[at].MountPoint
		}
	}
	return all
}

// mountOf returns the mount that holds a path. Of two at one place, the later covers the earlier.
func mountOf(mounts []*procfs.MountInfo, name string) (found *procfs.MountInfo) {
	for _, mount := range mounts {
		point := strings.TrimSuffix(mount.MountPoint, "/")
		if rest, ok := strings.CutPrefix(name, point); ok && (rest == "" || rest[0] == '/') && (found == nil || len(mount.MountPoint) >= len(found.MountPoint)) {
			found = mount
		}
	}
	return found
}

func etcdDataDir(pods []model.StaticPod) string {
	for i := range pods {
		for _, flag := range pods[i].Flags {
			if pods[i].Component == model.Etcd && flag.Name == "data-dir" {
				return MountedAt(&pods[i], flag.Container, flag.Value)
			}
		}
	}
	return ""
}
