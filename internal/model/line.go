package model

import (
	"strings"
)

// Line is one log message, without the prefix that journald, syslog or the
// container runtime put before it. A klog header is part of Text.
type Line struct {
	Stamp
	// Writer is the component that logged it; empty if that is unknown.
	Writer Component
	// Container is set for a pod's log.
	Container Container
	// Unit is the service or the syslog identifier, if the log names it.
	Unit string
	// Source becomes the evidence's source: "journal kubelet.service", or a
	// file's path, which Number (from 1) then counts the lines of.
	Source string
	Number int
	// Text is valid only during the call that it is passed to.
	Text []byte
}

// ProgramOf gives one name to a service and to the script that it runs.
func ProgramOf(unitOrIdentifier string) string {
	return strings.TrimSuffix(strings.TrimSuffix(unitOrIdentifier, ".service"), ".sh")
}

// WriterOf names the component behind a systemd unit or a syslog identifier.
// It returns Application for anything that is not part of the node.
func WriterOf(unitOrIdentifier string) Component {
	name := strings.TrimSuffix(unitOrIdentifier, ".service")
	name = name[strings.LastIndexByte(name, '/')+1:]
	// MicroK8s runs the usual programs as services of a snap.
	name = strings.TrimPrefix(strings.TrimPrefix(name, "snap."), "microk8s.daemon-")
	// Before it runs a service's program, systemd's child logs as "(kubelet)".
	if inner := strings.Trim(name, "()"); inner != name && WriterOf(inner) != Application {
		return Systemd
	}
	switch name {
	case "kernel":
		return Kernel
	case "systemd", "init.scope", "systemd-logind", "systemd-journald", "systemd-shutdown":
		return Systemd
	case "kubelet", "hyperkube", "kubenswrapper", "kubelet-wrapper", "kubelet.sh",
		"origin-node", "atomic-openshift-node":
		return Kubelet
	case "containerd", "crio", "cri-o", "conmon", "docker", "dockerd", "dockerd-current", "cri-docker", "cri-dockerd":
		return Runtime
	case "etcd", "etcd-member", "etcd2", "etcd-wrapper":
		return Etcd
	case "kube-apiserver":
		return APIServer
	case "kube-controller-manager":
		return ControllerManager
	case "kube-scheduler":
		return Scheduler
	case "machine-config-daemon", "machine-config-daemon-reboot":
		return MachineConfig
	case "k3s", "k3s-server", "k3s-agent", "k3s-node", "rke2", "rke2-server", "rke2-agent", "k0s", "k0scontroller", "k0sworker",
		"microshift", "kubelite":
		return AllInOne
	case "kube-proxy", "bootkube", "bootkube.sh", "chronyd", "chrony", "ntpd", "systemd-timesyncd":
		return Platform
	}
	return Application
}
