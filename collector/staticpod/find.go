package staticpod

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/hostfs"
	"github.com/nodediag/nodediag/internal/manifest"
)

const (
	usualDirectory = "/etc/kubernetes/manifests"
	// configInterval is how often the kubelet's configuration is read again.
	configInterval = time.Minute
	maxConfigSize  = 256 << 10
)

// rancherDirectories come first: those distributions ignore any kubelet
// configuration that an earlier installation left behind.
var rancherDirectories = []string{
	"/var/lib/rancher/rke2/agent/pod-manifests",
	"/var/lib/rancher/k3s/agent/pod-manifests",
}

var kubeletConfigs = []string{
	"/var/lib/kubelet/config.yaml",        // kubeadm
	"/etc/kubernetes/kubelet.conf",        // OpenShift; with kubeadm this is a kubeconfig
	"/etc/kubernetes/kubelet-config.yaml", // Kubespray
	"/etc/kubernetes/kubelet/config.json", // EKS
	"/etc/kubernetes/kubelet/kubelet-config.json",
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
	for _, configPath := range kubeletConfigs {
		var config struct {
			StaticPodPath string `yaml:"staticPodPath"`
		}
		content, err := f.root.ReadFile(configPath, maxConfigSize)
		if err == nil && yaml.Unmarshal(content, &config) == nil && config.StaticPodPath != "" {
			if path.IsAbs(config.StaticPodPath) {
				return path.Clean(config.StaticPodPath)
			}
			return path.Join(path.Dir(configPath), config.StaticPodPath)
		}
	}
	return usualDirectory
}
