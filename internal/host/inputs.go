package host

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// Input is a file that one of the node's components reads or runs.
type Input struct {
	Path      string
	Component model.Component
	Kind      InputKind
	// AtStart says that a change takes effect only at the component's next start.
	AtStart bool
}

// InputKind says how much of a file may be kept.
type InputKind uint8

// Of a Credential only a fingerprint is kept, and of a Program its size and date.
const (
	Settings InputKind = iota
	Credential
	Program
)

// KubeletFiles are those that a kubelet of its own, and not one within k3s, is started with.
type KubeletFiles struct {
	Config, DropIns, Kubeconfig string
	// Flags are nil unless a kubelet has been seen running.
	Flags Flags
}

// KubeletFiles is empty if the kubelet's files are not known for certain.
func (v *View) KubeletFiles() KubeletFiles {
	if flags := v.Kubelet(false).flags; flags != nil {
		return KubeletFiles{flags["config"], flags["config-dir"], flags["kubeconfig"], flags}
	}
	if there, _ := v.Exists(kubeadmConfig); there && v.isEnabled("kubelet") {
		return KubeletFiles{Config: kubeadmConfig, Kubeconfig: "/etc/kubernetes/kubelet.conf"}
	}
	return KubeletFiles{}
}

// RuntimeFiles are those of a runtime that is a service of its own.
type RuntimeFiles struct {
	// Name is containerd or crio, or empty for any other.
	Name, Socket string
	// Configs are in the order in which they are applied. The first may not exist.
	Configs []string
}

// RuntimeFiles goes by the kubelet's socket.
func (v *View) RuntimeFiles() RuntimeFiles {
	kubelet := v.Kubelet(false)
	sockets := v.RuntimeSockets(kubelet, "")
	if len(sockets) != 1 || !kubelet.Installed {
		return RuntimeFiles{}
	}
	switch socket := strings.TrimPrefix(sockets[0], "/var"); socket {
	case "/run/containerd/containerd.sock":
		return RuntimeFiles{"containerd", socket, []string{"/etc/containerd/config.toml"}}
	case "/run/crio/crio.sock":
		return RuntimeFiles{"crio", socket, append([]string{"/etc/crio/crio.conf"}, v.FilesIn("/etc/crio/crio.conf.d")...)}
	}
	return RuntimeFiles{}
}

// FilesIn lists the first few files of a directory that have one of the extensions, or any.
func (v *View) FilesIn(directory string, extensions ...string) (files []string) {
	const most = 16
	if directory == "" {
		return nil
	}
	entries, _ := v.Root.ReadDir(directory) // Most such directories are optional.
	for _, entry := range entries {
		if !entry.IsDir() && len(files) < most && (len(extensions) == 0 || slices.Contains(extensions, path.Ext(entry.Name()))) {
			files = append(files, path.Join(directory, entry.Name()))
		}
	}
	return files
}

// Inputs lists what the node's components read, apart from the manifests. Some may not exist.
func (v *View) Inputs() (all []Input) {
	add := func(component model.Component, kind InputKind, atStart bool, files ...string) {
		for _, file := range files {
			if path.IsAbs(file) {
				all = append(all, Input{file, component, kind, atStart})
			}
		}
	}
	kubelet, runtime := v.KubeletFiles(), v.RuntimeFiles()
	if kubelet.Config != "" || kubelet.Flags != nil {
		add(model.Kubelet, Settings, true, slices.Concat([]string{kubelet.Config}, v.FilesIn(kubelet.DropIns, ".conf"), kubeletFlagFiles, v.unitFiles("kubelet"))...)
		add(model.Kubelet, Credential, true, kubelet.Kubeconfig, kubeletClientCertificate)
		add(model.Kubelet, Program, true, v.FindProgram("kubelet"))
	}
	add(model.Kubelet, Settings, true, rancherConfigs...)
	add(model.Kubelet, Settings, false, "/etc/resolv.conf", "/etc/hosts")
	if runtime.Name != "" {
		add(model.Runtime, Settings, true, slices.Concat(runtime.Configs, v.unitFiles(runtime.Name))...)
		add(model.Runtime, Program, true, v.FindProgram(runtime.Name))
		add(model.Runtime, Program, false, v.FindProgram("runc"), v.FindProgram("crun"), v.FindProgram("conmon"))
		add(model.Runtime, Settings, false, "/etc/resolv.conf", "/etc/hosts")
	}
	for _, directory := range cniDirectories {
		add(model.Network, Settings, false, v.FilesIn(directory, CNIExtensions...)...)
	}
	for _, pod := range v.StaticPods() {
		for _, file := range FlagFiles(&pod) {
			kind := Credential // An encryption or token file holds keys too.
			if strings.Contains(file.Name, "policy") || file.Name == "config" {
				kind = Settings
			}
			add(pod.Component, kind, true, file.OnHost)
		}
	}
	return all
}

func (v *View) unitFiles(service string) (files []string) {
	for _, directory := range []string{"/etc/systemd/system/", "/usr/lib/systemd/system/"} {
		files = slices.Concat(files, []string{directory + service + ".service"}, v.FilesIn(directory+service+".service.d", ".conf"))
	}
	return files
}

// FlagFile is a file that a control-plane program is told to read.
type FlagFile struct {
	model.Flag
	// OnHost is empty if no volume mounts it.
	OnHost string
}

var namesInput = regexp.MustCompile(`(?:file|config|certificate|-key)$`)

// FlagFiles lists the files that the flags of a pod's main program name.
func FlagFiles(pod *model.StaticPod) (files []FlagFile) {
	for _, flag := range pod.Flags {
		if pod.Component.IsControlPlane() && flag.Program == string(pod.Component) && namesInput.MatchString(flag.Name) &&
			!strings.HasPrefix(flag.Name, "log") && path.IsAbs(flag.Value) && !strings.ContainsAny(flag.Value, "$,") {
			files = append(files, FlagFile{flag, MountedAt(pod, flag.Container, flag.Value)})
		}
	}
	return files
}

// MountedAt returns the host path behind a path in a container, or "" if no volume
// mounts it. An empty container stands for any.
func MountedAt(pod *model.StaticPod, container, inContainer string) string {
	var mounts []model.Mount
	for _, mount := range pod.Mounts {
		if (container == "" || mount.Container == container) && strings.HasPrefix(path.Clean(inContainer)+"/", strings.TrimSuffix(mount.MountPath, "/")+"/") {
			mounts = append(mounts, mount)
		}
	}
	if len(mounts) == 0 {
		return ""
	}
	return podSettings{mounts: mounts}.hostPath(inContainer)
}
