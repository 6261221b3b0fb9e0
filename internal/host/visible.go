package host

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// unseenTrees hold pods' volumes, which the agent never reads.
var unseenTrees = []string{"/var/lib/kubelet/pods/", "/var/lib/kubelet/plugins/"}

// Presence says whether a host path exists, as far as the agent's mounts show.
type Presence uint8

// Unseen means that the path lies outside the mounts, or could not be looked at.
const (
	Unseen Presence = iota
	Missing
	Present
)

// PresenceOf tells a file that is missing from one that is not in view.
func (v *View) PresenceOf(hostPath string) Presence {
	hostPath = path.Clean(hostPath)
	if slices.ContainsFunc(unseenTrees, func(tree string) bool { return strings.HasPrefix(hostPath, tree) }) {
		return Unseen
	}
	switch there, err := v.Exists(hostPath); {
	case there:
		return Present
	case err != nil:
		return Unseen
	}
	if isWholeRoot, _ := v.Exists("/proc"); isWholeRoot {
		return Missing
	}
	// A link may lead out of the mounts.
	resolved, err := v.Root.Resolve(hostPath)
	if err != nil {
		return Unseen
	}
	for directory := path.Dir(path.Join("/", strings.TrimPrefix(resolved, path.Clean(string(v.Root))))); ; directory = path.Dir(directory) {
		// These are there only to hold the mounts.
		if slices.Contains([]string{"/", "/run", "/var", "/var/lib", "/opt"}, directory) {
			return Unseen
		}
		if there, _ := v.Exists(directory); there {
			return Missing
		}
	}
}

// Stamp is what changes when a file is written or replaced. It is empty for a missing file.
func (v *View) Stamp(hostPath string) string {
	info, err := v.Root.Stat(hostPath)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.Mode(), info.ModTime().UnixNano())
}

// programDirectories is systemd's PATH.
var programDirectories = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// FindProgram returns where a service would find the program, or "" if it would not.
func (v *View) FindProgram(name string) string {
	for _, file := range ProgramPlaces(name) {
		if info, err := v.Root.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return file
		}
	}
	return ""
}

// ProgramPlaces lists where FindProgram looks.
func ProgramPlaces(name string) (files []string) {
	if path.IsAbs(name) {
		return []string{name}
	}
	for _, directory := range programDirectories {
		files = append(files, path.Join(directory, name))
	}
	return files
}

// HostName is the machine's, or "" if that is unknown.
func (v *View) HostName() string { return v.kernelValue("hostname") }

// KernelRelease is the running kernel's version, or "" if that is unknown.
func (v *View) KernelRelease() string { return v.kernelValue("osrelease") }

func (v *View) kernelValue(name string) string {
	content, _ := os.ReadFile(filepath.Join(v.Procfs, "sys/kernel", name)) // Without a procfs it is unknown.
	return strings.TrimSpace(string(content))
}

// Addresses lists those of the node's interfaces. It is nil if they cannot be known.
func Addresses() (all []netip.Prefix) {
	addresses, _ := net.InterfaceAddrs() // An error leaves them unknown.
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			all = append(all, prefix)
		}
	}
	return all
}

// HasAddress reports whether the node can listen on the address, or may be able to.
func HasAddress(all []netip.Prefix, address netip.Addr) bool {
	return all == nil || address.IsUnspecified() || address.IsLoopback() ||
		slices.ContainsFunc(all, func(p netip.Prefix) bool { return p.Addr() == address })
}
