package host

import (
	"cmp"
	"fmt"
	"strings"
)

// This file says where each distribution keeps its files.

// The directories by which the distributions are known.
const (
	KubeadmPKI         = "/etc/kubernetes/pki"
	OpenShiftResources = "/etc/kubernetes/static-pod-resources"
	RKE2Data           = "/var/lib/rancher/rke2"
	K3sData            = "/var/lib/rancher/k3s"
)

const (
	kubeadmConfig            = "/var/lib/kubelet/config.yaml"
	kubeletClientCertificate = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	kubeadmFlags             = "/var/lib/kubelet/kubeadm-flags.env"
	k3sKubeconfig            = "/etc/rancher/k3s/k3s.yaml"
	talosSecrets             = "/system/secrets"
	// rancherCertificate is the API server's, below K3sData or RKE2Data.
	rancherCertificate = "/server/tls/serving-kube-apiserver.crt"
)

var (
	// kubeletFlagFiles are the environment files of the kubelet's usual units.
	kubeletFlagFiles = []string{kubeadmFlags, "/etc/default/kubelet", "/etc/sysconfig/kubelet", "/etc/kubernetes/kubelet.env"}
	rancherConfigs   = []string{"/etc/rancher/k3s/config.yaml", "/etc/rancher/rke2/config.yaml"}
	cniDirectories   = []string{"/etc/cni/net.d", "/etc/kubernetes/cni/net.d"}
	// CNIExtensions are those of the files that a runtime takes for CNI configurations.
	CNIExtensions = []string{".conf", ".conflist", ".json"}
)

// rancherManifests come before the kubelet's usual files: RKE2 and k3s ignore any
// kubelet configuration that an earlier installation left behind.
var rancherManifests = []string{RKE2Data + "/agent/pod-manifests", K3sData + "/agent/pod-manifests"}

// apiServerCertificates show that an API server belongs on the node.
var apiServerCertificates = []string{
	KubeadmPKI + "/apiserver.crt",
	OpenShiftResources + "/kube-apiserver-certs/secrets/service-network-serving-certkey/tls.crt",
	K3sData + rancherCertificate,
	talosSecrets + "/kubernetes/kube-apiserver/apiserver.crt",
}

// etcdConfigFiles show that an etcd member belongs on the node.
var etcdConfigFiles = []string{RKE2Data + "/server/db/etcd/config", K3sData + "/server/db/etcd/config"}

// kubeletConfigPlaces begins with RKE2 and k3s, which ignore what an earlier
// installation left behind.
var kubeletConfigPlaces = []configPlace{
	{"", "/var/lib/rancher/rke2/agent/etc/kubelet.conf.d"},
	{"", "/var/lib/rancher/k3s/agent/etc/kubelet.conf.d"},
	{kubeadmConfig, ""}, // kubeadm
	{"/etc/kubernetes/kubelet.conf", "/etc/openshift/kubelet.conf.d"},                // OpenShift; with kubeadm a kubeconfig
	{"/etc/kubernetes/kubelet-config.yaml", ""},                                      // Kubespray
	{"/etc/kubernetes/kubelet/config.json", "/etc/kubernetes/kubelet/config.json.d"}, // EKS
	{"/etc/kubernetes/kubelet/kubelet-config.json", ""},
}

// kubeletSigns lists host paths of which any shows that a kubelet is set up.
func kubeletSigns() []string {
	signs := []string{
		"/var/lib/kubelet/kubeconfig", "/var/lib/kubelet/pki",
		"/var/lib/rancher/rke2/agent/kubelet.kubeconfig", "/var/lib/rancher/k3s/agent/kubelet.kubeconfig",
	}
	for _, usual := range kubeletConfigPlaces {
		signs = append(signs, cmp.Or(usual.file, usual.dropIns))
	}
	return signs
}

// knownRuntime is a runtime's usual socket, systemd service and process name.
type knownRuntime struct{ socket, service, process string }

// knownRuntimes ends with containerd's socket, since that also runs beside the
// others, for Docker.
var knownRuntimes = []knownRuntime{
	{"/run/k3s/containerd/containerd.sock", "", "containerd"},
	{"/run/crio/crio.sock", "crio", "crio"},
	{"/run/cri-dockerd.sock", "cri-docker", "cri-dockerd"},
	{"/run/dockershim.sock", "", "dockerd"},
	{"/run/containerd/containerd.sock", "containerd", "containerd"},
}

// missingData reports a k3s or RKE2 service that is enabled, when the directory
// in which it keeps everything is not in view.
func (v *View) missingData(services ...string) error {
	for _, service := range services {
		data := K3sData
		if strings.HasPrefix(service, "rke2") {
			data = RKE2Data
		}
		if there, _ := v.Exists(data); !there && v.isEnabled(service) {
			return fmt.Errorf("%s.service is enabled, but %s is not among the host's files that the agent is given", service, data)
		}
	}
	return nil
}
