package host

import (
	"cmp"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host/hostfs"
)

const (
	// DefaultPodLogsDir holds the pods' logs unless podLogsDir moves them.
	DefaultPodLogsDir = "/var/log/pods"
	// ContainerLinksDir holds a link to each container's log, wherever that is.
	ContainerLinksDir = "/var/log/containers"

	maxPodLogDirs = 4
)

// PodLogDirs returns the host directories that hold pods' logs, beginning with
// the one that the kubelet used last. There is always one, which need not exist.
// There are more after a change of podLogsDir, as running containers stay put.
//
// The kubelet's links come before its configuration: that may be out of view, or
// edited and not yet in force.
func (v *View) PodLogDirs() []string {
	dirs := linkedDirs(v.Root)
	settings := v.Kubelet(false).settings // What cannot be read leaves the default.
	configured := DefaultPodLogsDir
	if path.IsAbs(settings.PodLogsDir) { // The kubelet refuses any other.
		configured = path.Clean(settings.PodLogsDir)
	}
	if !slices.Contains(dirs, configured) {
		dirs = append(dirs, configured)
	}
	return withoutAliases(v.Root, dirs)
}

// linkedDirs returns the directories that containers' links lead into, by their
// newest link.
func linkedDirs(root hostfs.Root) []string {
	local, err := root.Resolve(ContainerLinksDir)
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(local) // The links are only a hint.
	newest := map[string]time.Time{}
	for _, entry := range entries {
		target, _ := os.Readlink(path.Join(local, entry.Name()))
		if _, ok := crilog.ParsePath(target); !ok || !path.IsAbs(target) {
			continue
		}
		dir := path.Dir(path.Dir(path.Dir(target)))
		if info, err := entry.Info(); err == nil && info.ModTime().After(newest[dir]) {
			newest[dir] = info.ModTime()
		}
	}
	dirs := slices.SortedFunc(maps.Keys(newest), func(a, b string) int {
		return cmp.Or(newest[b].Compare(newest[a]), cmp.Compare(a, b))
	})
	return dirs[:min(len(dirs), maxPodLogDirs-1)]
}

// withoutAliases keeps the first name of each directory, so that no log is read twice.
func withoutAliases(root hostfs.Root, dirs []string) (distinct []string) {
	var seen []os.FileInfo
	for _, dir := range dirs {
		if info, err := root.Stat(dir); err == nil {
			if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				continue
			}
			seen = append(seen, info)
		}
		distinct = append(distinct, dir)
	}
	return distinct
}
