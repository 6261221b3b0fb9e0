package host

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// ConfiguredRuntime returns the CRI endpoint that the operator or the kubelet
// names, or "" if neither does.
func (v *View) ConfiguredRuntime(kubelet *Kubelet) string {
	return cmp.Or(v.RuntimeEndpoint, kubelet.RuntimeEndpoint)
}

// RuntimeSockets lists the host paths at which the runtime is, or ought to be.
// answered is the socket that last answered as CRI, if any has.
func (v *View) RuntimeSockets(kubelet *Kubelet, answered string) []string {
	endpoint := v.ConfiguredRuntime(kubelet)
	if kubelet.Installed {
		endpoint = cmp.Or(endpoint, answered)
	}
	if endpoint != "" {
		socket := strings.TrimPrefix(endpoint, "unix://")
		// /var/run is a link to /run, which may be all that is mounted.
		if rest, ok := strings.CutPrefix(socket, "/var/run/"); ok {
			if there, _ := v.Exists("/var/run"); !there {
				socket = "/run/" + rest
			}
		}
		return []string{socket}
	}
	var present, expected []string
	for _, known := range knownRuntimes {
		if there, err := v.Exists(known.socket); there || err != nil {
			present = append(present, known.socket)
		} else if known.service != "" && v.isEnabled(known.service) {
			expected = append(expected, known.socket)
		}
	}
	if len(present) == 0 {
		return expected
	}
	return present
}

// RuntimeProcess returns the process behind a socket, if the socket is a known
// one. listenerPID is the process that listened there, or 0 if that is unknown.
func (v *View) RuntimeProcess(socket string, listenerPID int, search *ProcessSearch) Process {
	for _, known := range knownRuntimes {
		if strings.HasSuffix(socket, known.socket) {
			if holder := v.ownProcess(known.process, listenerPID); holder.Exists() {
				return holder
			}
			return search.Find(v, known.process, func(candidate procfs.Proc) bool {
				return v.isNodeDaemon(candidate) && !servesAnother(candidate, socket)
			})
		}
	}
	return Process{}
}

// servesAnother reports whether a runtime's command line shows that socket is not its own.
func servesAnother(candidate procfs.Proc, socket string) bool {
	arguments, _ := candidate.CmdLine()
	flags := ParseFlags(arguments)
	if i := slices.Index(arguments, "-a"); i >= 0 && i+1 < len(arguments) {
		flags["address"] = arguments[i+1]
	}
	if address := cmp.Or(flags["address"], flags["listen"]); address != "" {
		return strings.TrimPrefix(address, "/var") != strings.TrimPrefix(socket, "/var")
	}
	// dockerd writes this configuration for a containerd of its own.
	return strings.Contains(flags["config"], "/docker/containerd/")
}
