package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes/runtime"
)

// containerdConfig has the settings that must fit something else, in versions 2 and 3.
type containerdConfig struct {
	Version  int      `toml:"version"`
	Imports  []string `toml:"imports"`
	Disabled []string `toml:"disabled_plugins"`
	GRPC     struct {
		Address string `toml:"address"`
	} `toml:"grpc"`
	Plugins struct {
		Old criConfig `toml:"io.containerd.grpc.v1.cri"`
		New criConfig `toml:"io.containerd.cri.v1.runtime"`
	} `toml:"plugins"`
}

type criConfig struct {
	Containerd struct {
		Default  string `toml:"default_runtime_name"`
		Runtimes map[string]struct {
			Options struct {
				BinaryName    string
				SystemdCgroup bool
			} `toml:"options"`
		} `toml:"runtimes"`
	} `toml:"containerd"`
	CNI struct {
		Directory string `toml:"conf_dir"`
	} `toml:"cni"`
}

func (i *inspection) runtimeSetup(ctx context.Context, kubeletsFile, kubeletsDriver string) {
	files := i.host.RuntimeFiles()
	var config containerdConfig
	for _, file := range files.Configs {
		if !i.parseTOML(files, file, &config) {
			return
		}
	}
	// Version 1 names things differently, and an import may change anything.
	if files.Name != "containerd" || config.Version < 2 && i.stamps[files.Configs[0]] != "" && len(config.Disabled) == 0 || i.imports(&config) {
		return
	}
	file, cri := files.Configs[0], &config.Plugins.Old
	if config.Version >= 3 {
		cri = &config.Plugins.New
	}
	fault := func(what string) {
		i.report(model.Symptom{Problem: runtimeMisconfigured, Subject: file, Summary: file + " " + what, Advice: restartAdvice(files.Name, file)}, file)
	}
	if slices.Contains(config.Disabled, "cri") || slices.Contains(config.Disabled, "io.containerd.grpc.v1.cri") {
		fault("has CRI among its disabled_plugins, so containerd cannot serve the kubelet")
		return
	}
	if address := strings.TrimPrefix(config.GRPC.Address, "/var"); address != "" && address != files.Socket {
		fault("puts containerd's socket at " + shown(address) + ", but the kubelet uses " + files.Socket)
	}
	handler := cmp.Or(cri.Containerd.Default, "runc")
	if options := cri.Containerd.Runtimes[handler].Options; handler == "runc" {
		i.ociRuntime(cmp.Or(options.BinaryName, "runc"))
		i.cgroupDrivers(ctx, files, kubeletsFile, kubeletsDriver, options.SystemdCgroup)
	}
	directory := cmp.Or(cri.CNI.Directory, "/etc/cni/net.d")
	if i.look(directory) != host.Unseen && len(i.host.FilesIn(directory, host.CNIExtensions...)) == 0 {
		i.report(model.Symptom{Problem: cniConfigMissing, Subject: directory, Summary: shown(directory) + " holds no CNI configuration, so new pods get no network"}, directory)
	}
}

// parseTOML reports whether the file's settings are known. A missing file has none.
func (i *inspection) parseTOML(of host.RuntimeFiles, file string, into *containerdConfig) bool {
	content, ok := i.read(file)
	if !ok {
		return i.look(file) == host.Missing
	}
	err := toml.Unmarshal(content, into)
	if err == nil {
		return true
	}
	process := i.host.RuntimeProcess(of.Socket, 0, &i.runtime)
	if !i.wasAccepted(file, process) {
		where := ""
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			where = fmt.Sprintf(" at line %d", line)
		}
		i.report(model.Symptom{
			Problem: runtimeMisconfigured, Subject: file, Summary: fmt.Sprintf("%s's configuration %s cannot be parsed%s", of.Name, shown(file), where),
			Reason: strings.TrimPrefix(err.Error(), "toml: "), Advice: restartAdvice(of.Name, file),
		}, file)
	}
	return false
}

func restartAdvice(service, file string) []string {
	return []string{host.EditAdvice(file), "If the runtime is not running a minute later, run `sudo systemctl start " + service + "`."}
}

func (i *inspection) imports(config *containerdConfig) bool {
	return slices.ContainsFunc(config.Imports, func(pattern string) bool {
		return !strings.Contains(pattern, "*") || len(i.host.FilesIn(path.Dir(pattern), ".toml")) > 0
	})
}

// ociRuntime expects the program where systemd's PATH leads, if containerd itself is there.
func (i *inspection) ociRuntime(program string) {
	if found := i.host.FindProgram(program); found != "" {
		i.look(found)
		return
	}
	if i.host.FindProgram("containerd") == "" || slices.ContainsFunc(host.ProgramPlaces(program), func(file string) bool {
		return (path.IsAbs(program) || strings.HasPrefix(file, "/usr/")) && i.look(file) == host.Unseen
	}) {
		return
	}
	i.report(model.Symptom{
		Problem: runtimeMisconfigured, Subject: program,
		Summary: "The OCI runtime " + shown(program) + " is missing or not executable, so containerd can start no container",
		Advice:  []string{"Install its package again. Running containers carry on, so restart nothing until it is back."},
	})
}

func (i *inspection) cgroupDrivers(ctx context.Context, files host.RuntimeFiles, kubeletsFile, kubelets string, usesSystemd bool) {
	if kubelets == "" || (kubelets == "systemd") == usesSystemd {
		return
	}
	// On cgroup v1 a runtime without systemd gets along with any kubelet.
	if groups, _ := os.ReadFile(filepath.Join(i.host.Procfs, "1/cgroup")); !usesSystemd && !bytes.HasPrefix(groups, []byte("0::")) {
		return
	}
	// From version 2 on, containerd tells the kubelet which driver to use.
	if version := runtime.Version(ctx, i.env, files.Socket); !strings.Contains(version, " 1.") && !strings.Contains(version, " v1.") {
		return
	}
	i.report(model.Symptom{
		Problem: cgroupDriverMismatch, Subject: "cgroup driver",
		Summary: fmt.Sprintf("The kubelet's cgroupDriver is %s, but %s has SystemdCgroup = %t", shown(kubelets), files.Configs[0], usesSystemd),
		Advice: []string{
			"Put back whichever of the two was changed. Keep a copy of the file first.",
			"If the kubelet or the runtime has been restarted since, restart it again. That replaces every pod on the node.",
		},
	}, kubeletsFile, files.Configs[0])
}
