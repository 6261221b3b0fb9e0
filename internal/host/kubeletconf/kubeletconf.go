// Package kubeletconf works out the kubelet's settings from its flags, its
// configuration file and its drop-ins, wherever a distribution keeps them.
package kubeletconf

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	maxFileSize = 256 << 10
	maxDepth    = 4
)

// Settings are those that the agent needs. One that is not set is empty.
type Settings struct {
	StaticPodPath   string `yaml:"staticPodPath"`
	HealthzPort     string `yaml:"healthzPort"`
	HealthzAddress  string `yaml:"healthzBindAddress"`
	RuntimeEndpoint string `yaml:"containerRuntimeEndpoint"`
	PodLogsDir      string `yaml:"podLogsDir"`
}

// over returns s, with what it leaves open taken from base.
func (s Settings) over(base Settings) Settings {
	return Settings{
		StaticPodPath:   cmp.Or(s.StaticPodPath, base.StaticPodPath),
		HealthzPort:     cmp.Or(s.HealthzPort, base.HealthzPort),
		HealthzAddress:  cmp.Or(s.HealthzAddress, base.HealthzAddress),
		RuntimeEndpoint: cmp.Or(s.RuntimeEndpoint, base.RuntimeEndpoint),
		PodLogsDir:      cmp.Or(s.PodLogsDir, base.PodLogsDir),
	}
}

// place is a configuration file and a directory of drop-ins. Either may be empty.
type place struct{ file, dropIns string }

// usualPlaces begins with RKE2 and k3s, which ignore what an earlier
// installation left behind.
var usualPlaces = []place{
	{"", "/var/lib/rancher/rke2/agent/etc/kubelet.conf.d"},
	{"", "/var/lib/rancher/k3s/agent/etc/kubelet.conf.d"},
	{"/var/lib/kubelet/config.yaml", ""},                                             // kubeadm
	{"/etc/kubernetes/kubelet.conf", "/etc/openshift/kubelet.conf.d"},                // OpenShift; with kubeadm a kubeconfig
	{"/etc/kubernetes/kubelet-config.yaml", ""},                                      // Kubespray
	{"/etc/kubernetes/kubelet/config.json", "/etc/kubernetes/kubelet/config.json.d"}, // EKS
	{"/etc/kubernetes/kubelet/kubelet-config.json", ""},
}

// Signs lists host paths of which any shows that a kubelet is set up.
func Signs() []string {
	signs := []string{
		"/var/lib/kubelet/kubeconfig", "/var/lib/kubelet/pki",
		"/var/lib/rancher/rke2/agent/kubelet.kubeconfig", "/var/lib/rancher/k3s/agent/kubelet.kubeconfig",
	}
	for _, usual := range usualPlaces {
		signs = append(signs, cmp.Or(usual.file, usual.dropIns))
	}
	return signs
}

// Flags is a command line, by flag name without dashes.
type Flags map[string]string

// ParseFlags reads both --name=value and --name value.
func ParseFlags(arguments []string) Flags {
	flags := Flags{}
	for i, argument := range arguments {
		if flag, ok := strings.CutPrefix(argument, "--"); ok {
			name, value, joined := strings.Cut(flag, "=")
			if !joined && i+1 < len(arguments) && !strings.HasPrefix(arguments[i+1], "-") {
				value = arguments[i+1]
			}
			flags[name] = value
		}
	}
	return flags
}

// Read returns the settings of a kubelet with the given flags, which are nil if
// it has not been seen running. The error says that a file which the flags name
// could not be read: an empty setting then need not mean the default.
func Read(root hostfs.Root, flags Flags) (Settings, error) {
	if flags == nil {
		content, _ := root.ReadFile("/var/lib/kubelet/kubeadm-flags.env", maxFileSize) // Only kubeadm has it.
		flags = ParseFlags(strings.Fields(strings.ReplaceAll(string(content), `"`, " ")))
	}
	named := place{flags["config"], flags["config-dir"]}
	settings, err := named.read(root)
	if named == (place{}) {
		for _, usual := range usualPlaces {
			found, _ := usual.read(root) // Most are missing.
			settings = settings.over(found)
		}
	}
	return Settings{
		StaticPodPath: flags["pod-manifest-path"], RuntimeEndpoint: flags["container-runtime-endpoint"],
		HealthzPort: flags["healthz-port"], HealthzAddress: flags["healthz-bind-address"],
	}.over(settings), err
}

func (p place) read(root hostfs.Root) (settings Settings, err error) {
	if p.file != "" {
		err = settings.addFile(root, p.file)
	}
	if p.dropIns != "" {
		err = cmp.Or(err, settings.addDropIns(root, p.dropIns, maxDepth))
	}
	return settings, err
}

// addDropIns applies the *.conf files in the kubelet's order: by name, depth first.
func (s *Settings) addDropIns(root hostfs.Root, directory string, depth int) error {
	entries, err := root.ReadDir(directory)
	for _, entry := range entries {
		switch name := path.Join(directory, entry.Name()); {
		case entry.IsDir() && depth > 0:
			err = cmp.Or(err, s.addDropIns(root, name, depth-1))
		case path.Ext(name) == ".conf":
			err = cmp.Or(err, s.addFile(root, name))
		}
	}
	return err
}

func (s *Settings) addFile(root hostfs.Root, file string) error {
	content, err := root.ReadFile(file, maxFileSize)
	if err != nil {
		return err
	}
	var found Settings
	if err := yaml.Unmarshal(content, &found); err != nil {
		return fmt.Errorf("parse %s: %s", file, safetext.Quote(err.Error()))
	}
	if found.StaticPodPath != "" && !path.IsAbs(found.StaticPodPath) {
		found.StaticPodPath = path.Join(path.Dir(file), found.StaticPodPath)
	}
	*s = found.over(*s)
	return nil
}
