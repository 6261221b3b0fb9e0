// Package layout reads what a file's path says about it: which node's it is,
// who wrote it, and whether the kubelet would run it. It knows host trees such
// as sosreport's, must-gather and OpenShift CI's gather-extra.
package layout

import (
	"path"
	"regexp"
	"strings"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/model"
)

// Place is what a path says. Any field but Root may be empty.
type Place struct {
	// Root is the directory that holds one node's files, unless Shared is set:
	// then it holds the pods of a whole cluster.
	Root   string
	Shared bool
	// OfHost marks a copy of one host's file system, such as a sosreport.
	OfHost bool
	// Node is set where the layout has a directory for each node.
	Node string
	// Label is the file's name without its extensions.
	Label string

	Writer model.Component
	// Container is whose log it is. Numbered marks the kubelet's own N.log,
	// where N is Restarts.
	Container model.Container
	Numbered  bool
	Restarts  int
	// IsLog is set if the path says so, whatever the content looks like.
	IsLog bool

	// ManifestDirectory is the host's name for the static-pod directory that the
	// file is in. Parked marks a place where the kubelet does not look.
	ManifestDirectory string
	Parked            bool
}

var (
	hostTree     = regexp.MustCompile(`^(.*)/(?:var/log|run/log|etc/kubernetes|etc/machine-config-daemon|var/lib/rancher|sos_[a-z]+)/`)
	liveManifest = regexp.MustCompile(`(/etc/kubernetes/manifests|/var/lib/rancher/[^/]+/agent/pod-manifests|/etc/origin/node/pods)/[^/]+$`)
	parked       = regexp.MustCompile(`/(?:machine-config-daemon/(?:no)?orig|static-pod-resources|kubeadm-backup-manifests[^/]*|` +
		`disabled-manifests|manifests-stopped|etcd-backup-dir|(?:pod-)?manifests/[^/]+|usr/(?:share|lib))/`)
	nodeDirectory    = regexp.MustCompile(`/nodes/([^/]+)$`)
	mustGatherPodLog = regexp.MustCompile(`^(.*)/namespaces/([^/]+)/pods/([^/]+)/([^/]+)/[^/]+/logs/(?:rotated/)?[^/]+$`)
	// A pod's name cannot hold an underscore, and a namespace no dot.
	gatherExtraPodLog = regexp.MustCompile(`^([a-z0-9-]+)_([a-z0-9.-]+)_([a-z0-9-]+)(?:_previous)?\.log(?:\.gz)?$`)
	// sosreport names a file after the command, which may ask for any node's pod.
	sosPodLog  = regexp.MustCompile(`/sos_commands/.*/[^/]*(?:--namespace|-n)[_=]([a-z0-9-]+)_logs_([a-z0-9.-]+)(?:_-c_([a-z0-9-]+))?[^/]*$`)
	extensions = regexp.MustCompile(`(?i)(?:[._-](?:log|logs|txt|text|json|out|gz|xz|zst|bz2|previous|current|service))+(?:[.-][\d-]+)?(?:\.gz)?$`)
	logName    = regexp.MustCompile(`(?i)(?:^|[._-])(?:logs?|syslog|messages|dmesg|journal|journalctl)(?:$|[._-])`)
)

// Of reads an absolute path with forward slashes.
func Of(file string) Place {
	directory, name := path.Dir(file), path.Base(file)
	place := Place{Root: directory, Label: extensions.ReplaceAllString(name, ""), IsLog: logName.MatchString(name)}
	tree := hostTree.FindStringSubmatch(file)
	if !place.readPodLog(file) {
		place.Writer = writerOfName(strings.ToLower(place.Label))
	}
	if tree != nil {
		place.Shared = place.Shared && strings.Contains(file, "/sos_commands/")
		place.Root, place.OfHost = tree[1], !place.Shared
	}
	live := liveManifest.FindStringSubmatch(file)
	switch {
	case live != nil && !strings.Contains(file, "/machine-config-daemon/"):
		place.ManifestDirectory = live[1]
	case tree != nil && !strings.Contains(file, "/var/log/") || parked.MatchString(file):
		place.Parked = true
	case strings.HasSuffix(directory, "manifests"):
		place.Root = path.Dir(directory)
	}
	if node := nodeDirectory.FindStringSubmatch(place.Root); node != nil {
		place.Node = node[1]
	}
	return place
}

func (p *Place) readPodLog(file string) bool {
	directory, name := path.Dir(file), path.Base(file)
	if log, ok := crilog.ParsePath(file); ok {
		p.Container, p.Numbered, p.Restarts = log.Container, true, log.Restarts
		p.Root = strings.TrimSuffix(path.Dir(path.Dir(directory)), "/pods")
	} else if container, ok := crilog.ParseLink(name); ok {
		p.Container, p.Root = container, strings.TrimSuffix(directory, "/containers")
	} else if parts := mustGatherPodLog.FindStringSubmatch(file); parts != nil {
		p.Container, p.Root, p.Shared = model.Container{Namespace: parts[2], Pod: parts[3], Name: parts[4]}, parts[1], true
	} else if parts := sosPodLog.FindStringSubmatch(file); parts != nil {
		p.Container, p.Shared = model.Container{Namespace: parts[1], Pod: parts[2], Name: parts[3]}, true
	} else if parts := gatherExtraPodLog.FindStringSubmatch(name); parts != nil {
		container := model.Container{Namespace: parts[1], Pod: parts[2], Name: parts[3]}
		// Outside pods/ the name may be anyone's, such as master_0_kubelet.log.
		if path.Base(directory) != "pods" && container.Component() == model.Application {
			return false
		}
		p.Container, p.Shared = container, true
	} else {
		return false
	}
	p.Writer, p.IsLog, p.Label = crilog.Writer(p.Container), true, ""
	return true
}

// writerOfName finds a component's name among the words of a file's name.
func writerOfName(name string) model.Component {
	words := "-" + strings.NewReplacer("_", "-", ".", "-", " ", "-").Replace(name) + "-"
	for _, known := range [...]struct {
		word   string
		writer model.Component
	}{
		{"operator", model.Platform}, {"openshift-apiserver", model.Platform}, {"oauth-apiserver", model.Platform},
		{"k3s", model.AllInOne}, {"k0s", model.AllInOne}, {"microshift", model.AllInOne},
		{"rke2-server", model.AllInOne}, {"rke2-agent", model.AllInOne},
		{"kubelet", model.Kubelet}, {"apiserver", model.APIServer},
		{"kube-controller-manager", model.ControllerManager}, {"kube-scheduler", model.Scheduler},
		{"machine-config-daemon", model.MachineConfig}, {"kube-proxy", model.Platform},
		{"etcd", model.Etcd}, {"crio", model.Runtime}, {"containerd", model.Runtime}, {"dockerd", model.Runtime},
		{"dmesg", model.Kernel}, {"kern", model.Kernel},
	} {
		if strings.Contains(words, "-"+known.word+"-") {
			return known.writer
		}
	}
	return ""
}

var (
	controlPlanePod = regexp.MustCompile(`^(?:bootstrap-)?(?:etcd-member|etcd|kube-apiserver|kube-controller-manager|(?:openshift-)?kube-scheduler)-(.+)$`)
	nodeLikeWord    = regexp.MustCompile(`(?:^|[._-])((?:master|worker|node|cp|control-?plane|server|agent|etcd)[_-]?\d+|ip(?:-\d+){4})$|` +
		`^((?:master|worker|node|cp|control-?plane|server|agent)[_-]?\d+|ip(?:-\d+){4})[._-]`)
)

// NodeOfPod is the node at the end of a control-plane pod's name, or empty.
func NodeOfPod(container model.Container) string {
	if parts := controlPlanePod.FindStringSubmatch(container.Pod); parts != nil && container.Component().IsControlPlane() {
		return parts[1]
	}
	return ""
}

// NodeOfLabel finds what looks like a node's name in a file's, such as
// kubelet-master-1.log. It is only a guess.
func NodeOfLabel(label string) string {
	if parts := nodeLikeWord.FindStringSubmatch(label); parts != nil {
		return parts[1] + parts[2]
	}
	return ""
}
