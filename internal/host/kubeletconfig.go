package host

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
	maxKubeletFile = 256 << 10
	maxDropInDepth = 4
)

// kubeletSettings are those that the agent needs. One that is not set is empty.
type kubeletSettings struct {
	StaticPodPath   string `yaml:"staticPodPath"`
	HealthzPort     string `yaml:"healthzPort"`
	HealthzAddress  string `yaml:"healthzBindAddress"`
	RuntimeEndpoint string `yaml:"containerRuntimeEndpoint"`
	PodLogsDir      string `yaml:"podLogsDir"`
	// EvictionHard has a threshold for each signal.
	EvictionHard map[string]string `yaml:"evictionHard"`
}

// over returns s, with what it leaves open taken from base.
func (s kubeletSettings) over(base kubeletSettings) kubeletSettings {
	if s.EvictionHard == nil {
		s.EvictionHard = base.EvictionHard
	}
	return kubeletSettings{
		EvictionHard:    s.EvictionHard,
		StaticPodPath:   cmp.Or(s.StaticPodPath, base.StaticPodPath),
		HealthzPort:     cmp.Or(s.HealthzPort, base.HealthzPort),
		HealthzAddress:  cmp.Or(s.HealthzAddress, base.HealthzAddress),
		RuntimeEndpoint: cmp.Or(s.RuntimeEndpoint, base.RuntimeEndpoint),
		PodLogsDir:      cmp.Or(s.PodLogsDir, base.PodLogsDir),
	}
}

// configPlace is a configuration file and a directory of drop-ins. Either may be empty.
type configPlace struct{ file, dropIns string }

// readKubeletSettings returns the settings of a kubelet with the given flags, which are nil if
// it has not been seen running. The error says that a file which the flags name
// could not be read: an empty setting then need not mean the default.
func readKubeletSettings(root hostfs.Root, flags Flags) (kubeletSettings, error) {
	if flags == nil {
		content, _ := root.ReadFile(kubeadmFlags, maxKubeletFile) // Only kubeadm has it.
		flags = ParseFlags(strings.Fields(strings.ReplaceAll(string(content), `"`, " ")))
	}
	named := configPlace{flags["config"], flags["config-dir"]}
	settings, err := named.read(root)
	if named == (configPlace{}) {
		for _, usual := range kubeletConfigPlaces {
			found, _ := usual.read(root) // Most are missing.
			settings = settings.over(found)
		}
	}
	return kubeletSettings{
		StaticPodPath: flags["pod-manifest-path"], RuntimeEndpoint: flags["container-runtime-endpoint"],
		HealthzPort: flags["healthz-port"], HealthzAddress: flags["healthz-bind-address"],
	}.over(settings), err
}

func (p configPlace) read(root hostfs.Root) (settings kubeletSettings, err error) {
	if p.file != "" {
		err = settings.addFile(root, p.file)
	}
	if p.dropIns != "" {
		err = cmp.Or(err, settings.addDropIns(root, p.dropIns, maxDropInDepth))
	}
	return settings, err
}

// addDropIns applies the *.conf files in the kubelet's order: by name, depth first.
func (s *kubeletSettings) addDropIns(root hostfs.Root, directory string, depth int) error {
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

func (s *kubeletSettings) addFile(root hostfs.Root, file string) error {
	content, err := root.ReadFile(file, maxKubeletFile)
	if err != nil {
		return err
	}
	var found kubeletSettings
	if err := yaml.Unmarshal(content, &found); err != nil {
		return fmt.Errorf("parse %s: %s", file, safetext.Quote(err.Error()))
	}
	if found.StaticPodPath != "" && !path.IsAbs(found.StaticPodPath) {
		found.StaticPodPath = path.Join(path.Dir(file), found.StaticPodPath)
	}
	*s = found.over(*s)
	return nil
}
