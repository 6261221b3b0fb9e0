package probes

import (
	"cmp"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/host/kubeletconf"
)

const (
	kubeletHealthPort = "10248"
	enabledUnits      = "/etc/systemd/system/multi-user.target.wants"
	// A look through /proc is costly, so a healthy node gets few.
	kubeletSurveyInterval = 10 * time.Minute
)

// kubeletLayout is how the kubelet on this node is set up.
type kubeletLayout struct {
	installed bool
	// healthz is HOST:PORT, or empty if the endpoint is turned off.
	healthz         string
	runtimeEndpoint string
	// pid is 0 if no kubelet was running.
	pid int
	// unseen says why a sign of the kubelet could not be looked for.
	unseen error
	// unread says why a configuration that the kubelet names could not be read.
	// healthzGuessed says that the port may have been set there.
	unread         error
	healthzGuessed bool
}

// kubeletSurvey reads the kubelet's command line, if it runs, and its files.
type kubeletSurvey struct {
	config *Config
	at     time.Time
	layout kubeletLayout
	// flags are kept from the last kubelet that was seen running.
	flags kubeletconf.Flags
}

// current returns the layout, looking again sooner if it is in doubt.
func (s *kubeletSurvey) current(inDoubt bool) kubeletLayout {
	interval := kubeletSurveyInterval
	if inDoubt || !s.layout.installed {
		interval = searchInterval
	}
	exited := inDoubt && s.layout.pid != 0 && !s.process().exists()
	if exited || s.config.isDue(s.at, interval) {
		s.at, s.layout = time.Now(), s.look()
	}
	return s.layout
}

// process is the present state of the kubelet that was last found.
func (s *kubeletSurvey) process() process {
	return s.config.ownProcess("kubelet", s.layout.pid)
}

func (s *kubeletSurvey) look() kubeletLayout {
	var found kubeletLayout
	found.installed = s.flags != nil || isEnabled(s.config, "kubelet") || slices.ContainsFunc(kubeletconf.Signs(), func(file string) bool {
		there, err := exists(s.config.Root, file)
		found.unseen = cmp.Or(found.unseen, err)
		return there
	})
	if s.process().exists() {
		found.pid = s.layout.pid
	} else if entry, ok := findProcess(s.config.Procfs, "kubelet", s.config.isNodeDaemon); ok && (found.installed || s.belongsToHost(entry)) {
		// One that is exiting has no arguments left.
		if arguments, _ := entry.CmdLine(); len(arguments) > 0 {
			found.installed, found.pid, s.flags = true, entry.PID, kubeletconf.ParseFlags(arguments)
		}
	}
	if !found.installed {
		found.unseen = cmp.Or(found.unseen, missingData(s.config, "k3s", "k3s-agent", "rke2-server", "rke2-agent"))
		return found
	}
	settings, err := kubeletconf.Read(s.config.Root, s.flags)
	found.runtimeEndpoint, found.unread = settings.RuntimeEndpoint, err
	found.healthzGuessed = err != nil && settings.HealthzPort == ""
	host := boundHost(settings.HealthzAddress, loopbackAddress)
	if port := cmp.Or(settings.HealthzPort, kubeletHealthPort); isPort(port) {
		found.healthz = net.JoinHostPort(host, port)
	}
	return found
}

// belongsToHost reports whether a kubelet that has left no usual file is the
// host's. It is not if the agent is given some directory other than a machine's root.
func (s *kubeletSurvey) belongsToHost(kubelet procfs.Proc) bool {
	arguments, _ := kubelet.CmdLine()
	flags := kubeletconf.ParseFlags(arguments)
	return slices.ContainsFunc([]string{"/etc/passwd", flags["config"], flags["kubeconfig"]}, func(file string) bool {
		there, _ := exists(s.config.Root, file)
		return there && file != ""
	})
}

// isEnabled reports whether systemd starts a service at boot. The link's target
// may lie outside what is mounted, so it is not followed.
func isEnabled(config *Config, service string) bool {
	directory, err := config.Root.Resolve(enabledUnits)
	if err == nil {
		_, err = os.Lstat(filepath.Join(directory, service+".service"))
	}
	return err == nil
}
