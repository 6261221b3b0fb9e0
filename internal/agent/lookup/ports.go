package lookup

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/host"
)

// address explains an error in listening.
func (a *Annotator) address(reason string) []note {
	parts := binding.FindStringSubmatch(reason)
	if parts == nil {
		return nil
	}
	if parts[3] == "cannot assign" {
		if address, err := netip.ParseAddr(parts[1]); err == nil && !host.HasAddress(host.Addresses(), address) {
			return []note{{text: address.String() + " is on none of this node's interfaces"}}
		}
		return nil
	}
	port, err := strconv.ParseUint(parts[2], 10, 16)
	fs, fsErr := procfs.NewFS(a.Host.Procfs)
	if err != nil || fsErr != nil {
		return nil
	}
	sockets := listeners(fs, port)
	if len(sockets) == 0 {
		return nil
	}
	return []note{{
		text:   fmt.Sprintf("Port %d is %s", port, holder(fs, port, sockets)),
		advice: fmt.Sprintf("See who holds the port with `sudo ss -ltnp 'sport = :%d'`. Stop that program or move it to another port.", port),
	}}
}

// listeners returns the sockets that listen on the port, as /proc/PID/fd names them.
func listeners(fs procfs.FS, port uint64) (sockets []string) {
	const listening = 0x0A
	v4, _ := fs.NetTCP()  //nolint:staticcheck // It is read only after a failed bind.
	v6, _ := fs.NetTCP6() //nolint:staticcheck // A host may have no IPv6.
	for _, line := range slices.Concat(v4, v6) {
		if line.St == listening && line.LocalPort == port {
			sockets = append(sockets, fmt.Sprintf("socket:[%d]", line.Inode))
		}
	}
	return sockets
}

// holder completes "Port N is". Without capabilities most processes' files are closed
// to the agent, and then a command line that names the port is the best guess.
func holder(fs procfs.FS, port uint64, sockets []string) string {
	namesPort := regexp.MustCompile(fmt.Sprintf(`(?:^|[:= ])%d(?:$|[ ,])`, port))
	processes, _ := fs.AllProcs() // Without them the holder stays unknown.
	var guesses []string
	for _, process := range processes {
		name, _ := process.Comm()
		who := fmt.Sprintf("%s, PID %d", name, process.PID)
		files, err := process.FileDescriptorTargets()
		if slices.ContainsFunc(files, func(file string) bool { return slices.Contains(sockets, file) }) {
			return "held by " + who
		}
		isClosed := err != nil || !slices.ContainsFunc(files, func(file string) bool { return file != "" })
		if arguments, _ := process.CmdLine(); isClosed && namesPort.MatchString(strings.Join(arguments, " ")) && !strings.HasPrefix(name, "kube") {
			guesses = append(guesses, who)
		}
	}
	if len(guesses) == 1 {
		return "held by another program, probably " + guesses[0]
	}
	return "held by another program"
}
