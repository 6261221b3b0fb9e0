package logline

import (
	"bytes"
	"regexp"

	"github.com/nodediag/nodediag/internal/model"
)

// WriterOf tells from a message alone which component logged it, going by the
// source file that the message names. It is empty unless that file is only one
// component's.
func WriterOf(message []byte) model.Component {
	const etcdHeader = len("2019-07-30 10:23:52.438955 W")
	switch {
	case len(message) > etcdHeader+3 && isDigit(message[0]) && string(message[etcdHeader:etcdHeader+3]) == " | ":
		return model.Etcd
	case bytes.HasPrefix(message, []byte("{")):
		caller, _, _ := bytes.Cut(bytes.TrimPrefix(value(message, `"caller"`), []byte(`"`)), []byte(":"))
		if directory, file, ok := bytes.Cut(caller, []byte("/")); ok {
			if isEtcdPackage(directory) {
				return model.Etcd
			}
			return writerOfFile(file)
		}
		return ""
	}
	c := cursor{text: message}
	var thread int
	if c.klog().Kind == NoClock || !c.spaces() || !c.number(1, 9, &thread) || !c.spaces() {
		return ""
	}
	file, _, _ := bytes.Cut(c.word(maxName), []byte(":"))
	return writerOfFile(file[bytes.LastIndexByte(file, '/')+1:])
}

func isEtcdPackage(directory []byte) bool {
	switch string(directory) {
	case "etcdserver", "rafthttp", "etcdmain", "embed", "mvcc", "wal", "membership", "etcdhttp", "v3rpc", "osutil":
		return true
	}
	return false
}

func writerOfFile(file []byte) model.Component {
	if bytes.HasPrefix(file, []byte("kubelet")) || bytes.HasPrefix(file, []byte("kuberuntime_")) {
		return model.Kubelet
	}
	switch string(file) {
	case "pod_workers.go", "prober.go", "status_manager.go", "remote_runtime.go", "eviction_manager.go",
		"pod_container_deletor.go", "file_linux.go", "mirror_client.go", "container_manager_linux.go":
		return model.Kubelet
	case "cacher.go", "storage_rbac.go", "storage_scheduling.go", "apf_controller.go":
		return model.APIServer
	case "controllermanager.go", "node_lifecycle_controller.go", "garbagecollector.go", "replica_set.go":
		return model.ControllerManager
	case "schedule_one.go", "generic_scheduler.go", "scheduling_queue.go":
		return model.Scheduler
	}
	return ""
}

var (
	kubeletNode = regexp.MustCompile(`(?:register(?:ed)? node"?(?: node=|,"v":\d,"node":(?:\{"name":)?| )"?|` +
		`/kube-node-lease/leases/|error getting node \\*")([a-z0-9][a-z0-9.-]*[a-z0-9])(?:["?\\]|$)`)
	etcdNode = regexp.MustCompile(`(?:"starting an etcd server".*?"name":"|etcdserver: name = |published \{Name:)(?:etcd-member-)?([a-z0-9][a-z0-9.-]*)`)
)

// NodeOf finds the name that a kubelet or an etcd member calls its node.
func NodeOf(writer model.Component, message []byte) string {
	has := func(text string) bool { return bytes.Contains(message, []byte(text)) }
	var groups [][]byte
	switch {
	case writer == model.Kubelet && (has("register") || has("kube-node-lease") || has("getting node")):
		groups = kubeletNode.FindSubmatch(message)
	case writer == model.Etcd && (has("starting an etcd") || has("name = ") || has("{Name:")):
		groups = etcdNode.FindSubmatch(message)
	}
	if groups == nil || string(groups[1]) == "default" {
		return ""
	}
	return string(groups[1])
}

// Phase is the part of a program's life that a message is from.
type Phase uint8

// The phases. Running is also what any unknown message counts as.
const (
	Running Phase = iota
	Starting
	Stopping
)

var (
	starting = regexp.MustCompile(`(?i)\bversion\b|\bstarting\b|\bflags?\b|\brunning\b[: ]|environment variable|self-signed|` +
		`external host was not|trust bundle|flock|waiting for ports?|^\+ `)
	stopping = regexp.MustCompile(`(?i)\bsignal\b|shutting down|\bstopp(?:ing|ed)\b|SIGTERM`)
)

// PhaseOf goes by the words with which programs start and stop.
func PhaseOf(message []byte) Phase {
	switch head := message[:min(len(message), 256)]; {
	case stopping.Match(head):
		return Stopping
	case starting.Match(head):
		return Starting
	}
	return Running
}
