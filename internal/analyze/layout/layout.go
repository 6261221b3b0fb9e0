// Package layout reads what a file's path says about it: which node's it is,
// who wrote it, and whether the kubelet would run it. It knows host trees such
// as sosreport's, and the archives of OpenShift, Talos and troubleshoot.sh.
package layout

import (
	"cmp"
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
	// Whole says that Root is the top of one archive's tree.
	Whole bool
	// OfRancherAgent marks a file of the agent that RKE2 runs on every node.
	OfRancherAgent bool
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
	nodeDirectory = regexp.MustCompile(`/nodes/([^/]+)$`)
	clusterTree   = regexp.MustCompile(`^(.*?)/(?:cluster-scoped-resources|namespaces/[^/]+/(?:core|pods)|etcd_info|host_service_logs|cluster-resources)/`)
	talosTree     = regexp.MustCompile(`^(.*)/(?:(?:service-logs|kubernetes-logs/[^/]+)/[^/]+\.log|resources/[^/]+\.talos\.dev\.yaml)$`)
	// clusterPodLogs give the root, namespace, pod and container of a log in a must-gather,
	// an Insights archive and a troubleshoot.sh bundle.
	clusterPodLogs = []*regexp.Regexp{
		regexp.MustCompile(`^(.*)/namespaces/([^/]+)/pods/([^/]+)/(?:containers/|[^/]+/)([^/]+)/logs/(?:rotated/)?[^/]+$`),
		regexp.MustCompile(`^(.*)/config/pod/([^/]+)/(?:logs/)?([^/]+)/(?:([^/]+)_(?:current|previous)|[^/]+)\.log$`),
		regexp.MustCompile(`^(.*)/cluster-resources/pods/logs/([^/]+)/([^/]+)/([^/]+?)(?:-previous)?\.log$`),
	}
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
		place.Root, place.OfHost, place.Whole = tree[1], !place.Shared, true
		place.OfRancherAgent = strings.Contains(file, "/var/lib/rancher/rke2/agent/")
	} else if parts := clusterTree.FindStringSubmatch(file); parts != nil {
		place.Root, place.Shared, place.Whole = parts[1], true, true
	} else if parts := talosTree.FindStringSubmatch(file); parts != nil {
		place.readTalos(parts[1])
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
	} else if parts := clusterPodLog(file); parts != nil {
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

func clusterPodLog(file string) []string {
	for _, pattern := range clusterPodLogs {
		if parts := pattern.FindStringSubmatch(file); parts != nil {
			return parts
		}
	}
	return nil
}

// readTalos reads a path in a Talos support bundle, which has a folder for each node.
func (p *Place) readTalos(root string) {
	p.Root, p.Parked = root, !p.IsLog
	if p.Label == "cri" {
		p.Writer = model.Runtime
	}
	if p.IsLog {
		p.Writer = cmp.Or(p.Writer, model.Platform)
	}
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

var (
	innerArchive = regexp.MustCompile(`^(.*\.(?:tar(?:\.\w+)?|tgz|txz|zip))/`)
	kindOfFile   = regexp.MustCompile(`(?i)(?:^|[._ -])(?:logs?|journals?|pods?|containers?|manifests?|static|system|systemd|host|kernel|var|etc|tmp|` +
		`old|previous|rotated|dump|output|data|files|attachments|resources|kubernetes|kube|control-plane|controlplane|[0-9T_:.-]{6,})$`)
)

// ArchiveOf is the innermost archive that a file lies in, or empty.
func ArchiveOf(file string) string {
	if parts := innerArchive.FindStringSubmatch(file); parts != nil {
		return parts[1]
	}
	return ""
}

// IsNamedByContent reports whether a folder is named after what it holds, such as
// "logs" or "etcd", and so not after a node.
func IsNamedByContent(folder string) bool {
	return NodeOfLabel(folder) == "" && (kindOfFile.MatchString(folder) || writerOfName(strings.ToLower(folder)) != "")
}
