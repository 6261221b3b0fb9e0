// Package manifests derives the agent's static pod from its DaemonSet.
package manifests

import (
	_ "embed"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

//go:embed base/daemonset.yaml
var daemonSet []byte

const (
	// nodeCritical is the value of system-node-critical, which only the API server would fill in.
	nodeCritical = 2000001000
	kubeletRoot  = "/var/lib/kubelet"
)

// StaticPodOptions is what differs between installations.
type StaticPodOptions struct {
	Image string
	// Kubeconfig is a host path, or empty for no access to the API server.
	Kubeconfig string
	// Flags are further ones for `nodediag run`.
	Flags []string
}

// StaticPod returns the manifest of an agent that gives way to the DaemonSet's.
func StaticPod(options StaticPodOptions) ([]byte, error) {
	var base struct {
		Spec struct {
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	if err := yaml.Unmarshal(daemonSet, &base); err != nil {
		return nil, err
	}
	spec := base.Spec.Template.Spec
	// A static pod cannot refer to an API object.
	spec.ServiceAccountName, spec.NodeSelector, spec.Priority = "", nil, new(int32(nodeCritical))
	agent := &spec.Containers[0]
	// On the host's network a declared port is a claim, which would keep the DaemonSet's pod off the node.
	agent.Image, agent.Ports, agent.Args = options.Image, nil, append(agent.Args, "--standby")
	if options.Kubeconfig != "" {
		addKubeconfig(&spec, path.Clean(options.Kubeconfig))
	}
	agent.Args = append(agent.Args, options.Flags...)
	text, err := yaml.Marshal(struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            corev1.PodSpec    `json:"spec"`
	}{
		metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		metav1.ObjectMeta{Name: "nodediag", Namespace: "kube-system", Labels: map[string]string{"app.kubernetes.io/name": "nodediag-static"}},
		spec,
	})
	return append([]byte("# Written by nodediag static-pod.\n"), text...), err
}

// addKubeconfig mounts directories where the host has them, since a kubeconfig names
// its certificates by their host paths.
func addKubeconfig(spec *corev1.PodSpec, kubeconfig string) {
	agent := &spec.Containers[0]
	mount := func(name, dir string, kind corev1.HostPathType) {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: dir, Type: &kind}}})
		agent.VolumeMounts = append(agent.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: dir, ReadOnly: true})
	}
	mount("kubelet-pki", kubeletRoot+"/pki", corev1.HostPathDirectoryOrCreate)
	switch dir := path.Dir(kubeconfig); dir {
	case kubeletRoot + "/pki":
	case kubeletRoot, "/etc":
		// The one holds pods' volumes, and the other would hide the image's own.
		kubeconfig = "/host" + kubeconfig
	default:
		// With any other type, a directory that has gone would keep the pod from starting.
		mount("kubeconfig", dir, corev1.HostPathDirectoryOrCreate)
	}
	agent.Args = append(agent.Args, "--kubeconfig="+kubeconfig)
}
