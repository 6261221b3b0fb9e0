package probes

import (
	"cmp"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	enabledUnits = "/etc/systemd/system/multi-user.target.wants"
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
	pid    int
	unseen error
}

// kubeletSurvey reads the kubelet's command line, if it runs, and its files.
type kubeletSurvey struct {
	config *Config
	at     time.Time
	layout kubeletLayout
	// flags are kept from the last kubelet that was seen running.
	flags map[string]string
}

// current returns the layout, looking again sooner if it is in doubt.
func (s *kubeletSurvey) current(inDoubt bool) kubeletLayout {
	interval := kubeletSurveyInterval
	if inDoubt || !s.layout.installed {
		interval = searchInterval
	}
	if time.Since(s.at) >= s.config.scaled(interval) {
		s.at, s.layout = time.Now(), s.look()
	}
	return s.layout
}

func (s *kubeletSurvey) look() kubeletLayout {
	var found kubeletLayout
	root := s.config.Root
	found.installed = isEnabled(s.config, "kubelet") || slices.ContainsFunc([]string{
		"/var/lib/kubelet/config.yaml", "/var/lib/kubelet/kubeconfig", "/var/lib/kubelet/pki", "/etc/kubernetes/kubelet.conf",
		rke2Data + "/agent/kubelet.kubeconfig", k3sData + "/agent/kubelet.kubeconfig",
	}, func(file string) bool {
		there, err := exists(root, file)
		found.unseen = cmp.Or(found.unseen, err)
		return there
	})
	if !found.installed {
		return found
	}
	if entry, ok := findProcess(s.config.Procfs, "kubelet"); ok {
		arguments, _ := entry.CmdLine()
		found.pid, s.flags = entry.PID, parseFlags(arguments)
	}
	flags := s.flags
	if flags == nil {
		content, _ := root.ReadFile("/var/lib/kubelet/kubeadm-flags.env", maxConfigFile)
		flags = parseFlags(strings.Fields(strings.ReplaceAll(string(content), `"`, " ")))
	}
	var file struct {
		HealthzPort     string `yaml:"healthzPort"`
		HealthzAddress  string `yaml:"healthzBindAddress"`
		RuntimeEndpoint string `yaml:"containerRuntimeEndpoint"`
	}
	// On OpenShift kubelet.conf is the configuration. On kubeadm it is a
	// kubeconfig, which has none of these keys.
	for _, name := range []string{"/etc/kubernetes/kubelet.conf", "/var/lib/kubelet/config.yaml", flags["config"]} {
		if name != "" {
			_ = readYAML(root, name, &file) // Most are missing, and then the defaults hold.
		}
	}
	found.runtimeEndpoint = cmp.Or(flags["container-runtime-endpoint"], file.RuntimeEndpoint)
	host := loopbackAddress
	if bound, err := netip.ParseAddr(cmp.Or(flags["healthz-bind-address"], file.HealthzAddress)); err == nil && !bound.IsUnspecified() {
		host = bound.String()
	}
	if port := cmp.Or(flags["healthz-port"], file.HealthzPort, "10248"); isPort(port) {
		found.healthz = net.JoinHostPort(host, port)
	}
	return found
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

// parseFlags reads both --name=value and --name value.
func parseFlags(arguments []string) map[string]string {
	flags := map[string]string{}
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
