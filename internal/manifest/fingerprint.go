package manifest

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// fingerprint stands in for the kubelet's hash, which covers the decoded and
// defaulted pod: comments, layout, unknown fields and spelled-out defaults do
// not restart anything. It changes pod.
func fingerprint(pod *corev1.Pod) string {
	spec := &pod.Spec
	spec.RestartPolicy = cmp.Or(spec.RestartPolicy, corev1.RestartPolicyAlways)
	spec.DNSPolicy = cmp.Or(spec.DNSPolicy, corev1.DNSClusterFirst)
	spec.SchedulerName = cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
	spec.SecurityContext = cmp.Or(spec.SecurityContext, &corev1.PodSecurityContext{})
	spec.EnableServiceLinks = cmp.Or(spec.EnableServiceLinks, new(corev1.DefaultEnableServiceLinks))
	spec.TerminationGracePeriodSeconds = cmp.Or(spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
	for i := range spec.Volumes {
		source := &spec.Volumes[i].VolumeSource
		if source.HostPath != nil {
			source.HostPath.Type = cmp.Or(source.HostPath.Type, new(corev1.HostPathUnset))
		} else if *source == (corev1.VolumeSource{}) {
			source.EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			defaultContainer(&containers[i], spec.HostNetwork)
		}
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(pod) // what was decoded from JSON encodes again
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func defaultContainer(container *corev1.Container, hostNetwork bool) {
	pullPolicy := corev1.PullIfNotPresent
	if name := path.Base(container.Image); strings.HasSuffix(name, ":latest") || !strings.Contains(name, ":") {
		pullPolicy = corev1.PullAlways
	}
	container.ImagePullPolicy = cmp.Or(container.ImagePullPolicy, pullPolicy)
	container.TerminationMessagePath = cmp.Or(container.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	container.TerminationMessagePolicy = cmp.Or(container.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range container.Ports {
		port := &container.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if hostNetwork {
			port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
		}
	}
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			from.FieldRef.APIVersion = cmp.Or(from.FieldRef.APIVersion, "v1")
		}
	}
	for name, limit := range container.Resources.Limits {
		// A request defaults to its limit, so such a request says nothing.
		if request, ok := container.Resources.Requests[name]; ok && request.String() == limit.String() {
			delete(container.Resources.Requests, name)
		}
	}
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe} {
		if probe != nil {
			defaultProbe(probe)
		}
	}
}

func defaultProbe(probe *corev1.Probe) {
	probe.TimeoutSeconds = cmp.Or(probe.TimeoutSeconds, 1)
	probe.PeriodSeconds = cmp.Or(probe.PeriodSeconds, 10)
	probe.SuccessThreshold = cmp.Or(probe.SuccessThreshold, 1)
	probe.FailureThreshold = cmp.Or(probe.FailureThreshold, 3)
	if get := probe.HTTPGet; get != nil {
		get.Path = cmp.Or(get.Path, "/")
		get.Scheme = cmp.Or(get.Scheme, corev1.URISchemeHTTP)
	}
}
