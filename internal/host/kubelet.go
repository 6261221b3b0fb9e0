package host

import (
	"cmp"
	"net"
	"path"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

const (
	// KubeletHealthPort is the usual port of the kubelet's /healthz.
	KubeletHealthPort = "10248"
	// kubeletInterval is how often the setup is read again while all is well.
	kubeletInterval = time.Minute
)

// Kubelet is how the kubelet on this node is set up.
type Kubelet struct {
	Installed bool
	// Healthz is HOST:PORT, or empty if the endpoint is turned off.
	Healthz         string
	RuntimeEndpoint string
	// PID is 0 if no kubelet was running.
	PID int
	// Unseen says why a sign of the kubelet could not be looked for.
	Unseen error
	// Unread says why a configuration that the kubelet names could not be read.
	// HealthzGuessed says that the port may have been set there.
	Unread         error
	HealthzGuessed bool

	// flags are those of the last kubelet that was seen running.
	flags    Flags
	settings kubeletSettings
	// staticPodPath is the last that any reading gave. namesStaticPodPath says that
	// it came from a running kubelet's flags or the files that they name.
	staticPodPath      string
	namesStaticPodPath bool
	readAt             time.Time
	// searchedAt is the last search for its process while it answered.
	searchedAt time.Time
}

// WasSeenRunning reports whether a kubelet's process has been found at any time.
func (k *Kubelet) WasSeenRunning() bool { return k.flags != nil }

// Kubelet returns the kubelet's setup, from its command line if it runs and from
// its files. A caller whose last request failed passes suspect, to have it read
// again sooner.
func (v *View) Kubelet(suspect bool) *Kubelet {
	cached := v.kubelet.Load()
	last := cmp.Or(cached, &Kubelet{})
	interval := kubeletInterval
	if suspect || !last.Installed {
		interval = searchInterval
	}
	exited := suspect && last.PID != 0 && !v.KubeletProcess(last).Exists()
	// A kubelet that has begun to answer may have started since the last search.
	unsought := last.PID == 0 && last.searchedAt.IsZero() && v.kubeletAnswers.Load()
	if cached == nil || exited || unsought || v.isDue(last.readAt, interval) {
		v.kubelet.CompareAndSwap(cached, v.readKubelet(last))
	}
	return v.kubelet.Load()
}

// KubeletProcess returns the present state of that kubelet's process.
func (v *View) KubeletProcess(kubelet *Kubelet) Process {
	return v.ownProcess("kubelet", kubelet.PID)
}

func (v *View) readKubelet(last *Kubelet) *Kubelet {
	found := &Kubelet{flags: last.flags, readAt: v.Now()}
	found.Installed = last.WasSeenRunning() || v.isEnabled("kubelet") || slices.ContainsFunc(kubeletSigns(), func(file string) bool {
		there, err := v.Exists(file)
		found.Unseen = cmp.Or(found.Unseen, err)
		return there
	})
	if v.KubeletProcess(last).Exists() {
		found.PID = last.PID
	} else {
		v.findKubelet(found, last)
	}
	// An edit has no effect on a kubelet until it restarts.
	if found.PID != 0 && found.PID == last.PID && last.Unread == nil {
		found.settings = last.settings
	} else {
		found.settings, found.Unread = readKubeletSettings(v.Root, found.flags)
	}
	// A configuration that has gone or cannot be read does not move the running kubelet.
	found.staticPodPath, found.namesStaticPodPath = last.staticPodPath, last.namesStaticPodPath
	if configured := found.settings.StaticPodPath; configured != "" {
		// A flag's relative path starts at the working directory, which systemd makes /.
		found.staticPodPath = path.Join("/", configured)
		found.namesStaticPodPath = cmp.Or(found.flags["pod-manifest-path"], found.flags["config"], found.flags["config-dir"]) != ""
	}
	if !found.Installed {
		found.Unseen = cmp.Or(found.Unseen, v.missingData("k3s", "k3s-agent", "rke2-server", "rke2-agent"))
		return found
	}
	settings := found.settings
	found.RuntimeEndpoint = settings.RuntimeEndpoint
	found.HealthzGuessed = found.Unread != nil && settings.HealthzPort == ""
	if port := cmp.Or(settings.HealthzPort, KubeletHealthPort); IsPort(port) {
		found.Healthz = net.JoinHostPort(BoundHost(settings.HealthzAddress, LoopbackAddress), port)
	}
	return found
}

// NoteKubeletAnswers records whether its health port has just answered.
func (v *View) NoteKubeletAnswers(answers bool) { v.kubeletAnswers.Store(answers) }

// findKubelet looks for the process, but seldom for a kubelet that answers without one.
func (v *View) findKubelet(found, last *Kubelet) {
	if v.kubeletAnswers.Load() {
		if found.searchedAt = last.searchedAt; !last.WasSeenRunning() && !v.isDue(last.searchedAt, routineInterval) {
			return
		}
		found.searchedAt = v.Now()
	}
	if entry, ok := findProcess(v.Procfs, "kubelet", v.isNodeDaemon); ok && (found.Installed || v.belongsToHost(entry)) {
		// One that is exiting has no arguments left.
		if arguments, _ := entry.CmdLine(); len(arguments) > 0 {
			found.Installed, found.PID, found.flags = true, entry.PID, ParseFlags(arguments)
		}
	}
}

// belongsToHost reports whether a kubelet that has left no usual file is the
// host's. It is not if the agent is given some directory other than a machine's root.
func (v *View) belongsToHost(kubelet procfs.Proc) bool {
	arguments, _ := kubelet.CmdLine()
	flags := ParseFlags(arguments)
	return slices.ContainsFunc([]string{"/etc/passwd", flags["config"], flags["kubeconfig"]}, func(file string) bool {
		there, _ := v.Exists(file)
		return there && file != ""
	})
}
