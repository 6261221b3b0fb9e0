package signature

import (
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// unit is one of the node's own systemd services.
type unit struct {
	name      string
	component model.Component
}

// unitDescriptions names units in the lines of systemd before 251, which give
// only the description. Each entry is how a description begins, in lower case.
var unitDescriptions = []struct{ start, name string }{
	{"kubelet: the kubernetes node agent", "kubelet.service"},
	{"kubernetes kubelet", "kubelet.service"},
	{"kubelet.", "kubelet.service"},
	{"openshift node", "origin-node.service"},
	{"containerd container runtime", "containerd.service"},
	{"containerd.", "containerd.service"},
	{"container runtime interface for oci", "crio.service"},
	{"open container initiative daemon", "crio.service"},
	{"cri-o daemon", "crio.service"},
	{"docker application container engine", "docker.service"},
	{"cri interface for docker", "cri-docker.service"},
	{"lightweight kubernetes", "k3s.service"},
	{"rancher kubernetes engine v2 (server)", "rke2-server.service"},
	{"rancher kubernetes engine v2 (agent)", "rke2-agent.service"},
	{"service for snap application microk8s.daemon-kubelite", "snap.microk8s.daemon-kubelite.service"},
	{"service for snap application microk8s.daemon-containerd", "snap.microk8s.daemon-containerd.service"},
	{"bootstrap a kubernetes cluster", "bootkube.service"},
	{"etcd server", "etcd.service"},
	{"etcd key-value store", "etcd.service"},
	{"etcd - highly-available", "etcd.service"},
	{"kubernetes api server", "kube-apiserver.service"},
	{"kubernetes controller manager", "kube-controller-manager.service"},
	{"kubernetes scheduler", "kube-scheduler.service"},
}

// readUnit finds the unit that one of systemd's lines is about.
func readUnit(text string, extra []string) unit {
	name := describedUnit(text)
	if head, _, found := strings.Cut(text, ".service"); found {
		name = text[len(head)-len(lastWord(head)) : len(head)+len(".service")]
	}
	switch component := model.WriterOf(name); component {
	case model.Kubelet, model.Runtime, model.AllInOne, model.Platform,
		model.Etcd, model.APIServer, model.ControllerManager, model.Scheduler:
		return unit{name, component}
	default:
	}
	if name != "" && slices.ContainsFunc(extra, func(unit string) bool { return model.ProgramOf(unit) == model.ProgramOf(name) }) {
		return unit{name, model.Platform}
	}
	return unit{}
}

func describedUnit(text string) string {
	for _, verb := range [...]string{"Started ", "Stopping ", "Stopped ", "Failed to start "} {
		description := after(text, verb)
		for _, known := range unitDescriptions {
			if len(description) >= len(known.start) && strings.EqualFold(description[:len(known.start)], known.start) {
				return known.name
			}
		}
	}
	return ""
}
