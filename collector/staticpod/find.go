package staticpod

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/host/kubeletconf"
	"github.com/nodediag/nodediag/internal/manifest"
)

const (
	usualDirectory = "/etc/kubernetes/manifests"
	// configInterval is how often the kubelet's configuration is read again.
	configInterval = time.Minute
)

// rancherDirectories come first: those distributions ignore any kubelet
// configuration that an earlier installation left behind.
var rancherDirectories = []string{
	"/var/lib/rancher/rke2/agent/pod-manifests",
	"/var/lib/rancher/k3s/agent/pod-manifests",
}

// finder knows where distributions keep their static pods.
type finder struct {
	root  hostfs.Root
	fixed string

	found, configured string
	configuredAt      time.Time
}

// find returns the kubelet's staticPodPath, which need not exist. The search is
// repeated at each call only while the last answer has led to no files.
func (f *finder) find(now time.Time, isEmpty bool) string {
	if f.fixed != "" {
		return path.Clean(f.fixed)
	}
	if f.found == "" || now.Sub(f.configuredAt) >= configInterval {
		f.configured, f.configuredAt = f.readKubeletConfig(), now
	} else if !isEmpty {
		return f.found
	}
	f.found = f.choose(append(slices.Clone(rancherDirectories), f.configured))
	return f.found
}

// choose prefers a directory with manifests, then one that exists, then the last.
func (f *finder) choose(candidates []string) string {
	existing := ""
	for _, candidate := range candidates {
		entries, err := f.root.ReadDir(candidate)
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return manifest.IsRead(entry.Name()) }) {
			return candidate
		}
		if !errors.Is(err, fs.ErrNotExist) && (existing == "" || candidate == f.found) {
			existing = candidate
		}
	}
	if existing != "" {
		return existing
	}
	return candidates[len(candidates)-1]
}

func (f *finder) readKubeletConfig() string {
	// A configuration that has gone or cannot be read does not move the running kubelet.
	settings, _ := kubeletconf.Read(f.root, nil)
	return path.Clean(cmp.Or(settings.StaticPodPath, f.configured, usualDirectory))
}
