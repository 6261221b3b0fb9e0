package host

import (
	"net"
	"path"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// podSettings is how one container of a static pod is configured.
type podSettings struct {
	flags, env map[string]string
	mounts     []model.Mount
}

// podSettingsOf reads the pod's main container: the first that has one of the
// telling flags, or else the one that runs the component or is named after it.
func podSettingsOf(pod *model.StaticPod, tellingFlags ...string) podSettings {
	container := string(pod.Component)
	if i := slices.IndexFunc(pod.Flags, func(f model.Flag) bool { return slices.Contains(tellingFlags, f.Name) }); i >= 0 {
		container = pod.Flags[i].Container
	} else if i := slices.IndexFunc(pod.Flags, func(f model.Flag) bool { return f.Program == container }); i >= 0 {
		container = pod.Flags[i].Container
	}
	s := podSettings{flags: map[string]string{}, env: map[string]string{}}
	for _, variable := range pod.Env {
		if variable.Container == container {
			s.env[variable.Name] = variable.Value
		}
	}
	for _, flag := range pod.Flags {
		if flag.Container == container {
			s.flags[flag.Name] = s.expand(flag.Value)
		}
	}
	for _, mount := range pod.Mounts {
		if mount.Container == container {
			s.mounts = append(s.mounts, mount)
		}
	}
	return s
}

// expand fills in ${NAME} and $(NAME). What is only known at run time keeps its
// dollar sign, and is then not used.
func (s podSettings) expand(value string) string {
	if !strings.Contains(value, "$") {
		return value
	}
	pairs := make([]string, 0, 4*len(s.env))
	for name, content := range s.env {
		pairs = append(pairs, "${"+name+"}", content, "$("+name+")", content)
	}
	return strings.NewReplacer(pairs...).Replace(value)
}

// hostPath says where the host keeps a file that the container names. A path
// under no mount is taken as it is.
func (s podSettings) hostPath(inContainer string) string {
	if !path.IsAbs(inContainer) || strings.Contains(inContainer, "$") {
		return ""
	}
	inContainer = path.Clean(inContainer)
	onHost, longest := inContainer, -1
	for _, mount := range s.mounts {
		prefix := strings.TrimSuffix(path.Clean(mount.MountPath), "/")
		if rest, ok := strings.CutPrefix(inContainer, prefix); ok && (rest == "" || rest[0] == '/') && len(prefix) > longest {
			onHost, longest = path.Join(mount.HostPath, rest), len(prefix)
		}
	}
	return onHost
}

// file is the host path of the file that a flag names, or empty.
func (s podSettings) file(flag string) string { return s.hostPath(s.flags[flag]) }

// listenAddress is where a Kubernetes component is reached on this node.
func (s podSettings) listenAddress(defaultHost, defaultPort string) string {
	host, port := BoundHost(s.flags["bind-address"], defaultHost), defaultPort
	if IsPort(s.flags["secure-port"]) {
		port = s.flags["secure-port"]
	}
	return net.JoinHostPort(host, port)
}
