// Package manifests_test holds what kustomize builds to the promises in
// docs/security.md. test/e2e runs the result on a real node.
package manifests_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

// build returns the YAML documents of a base or overlay with some components.
func build(t *testing.T, base string, components ...string) []string {
	t.Helper()
	kubectl := testenv.Tool(t, "kubectl")
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "manifests"), os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	site := "resources: [manifests/" + base + "]\ncomponents:\n"
	for _, component := range components {
		site += "- manifests/components/" + component + "\n"
	}
	if err := os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(site), 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command(kubectl, "kustomize", dir).CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl kustomize: %v\n%s", err, output)
	}
	return strings.Split(string(output), "\n---\n")
}

// ofKind decodes the documents of one kind, and refuses unknown fields.
func ofKind[Object any](t *testing.T, documents []string, kind string) []Object {
	t.Helper()
	var objects []Object
	for _, document := range documents {
		if !strings.Contains(document, "\nkind: "+kind+"\n") {
			continue
		}
		var object Object
		if err := yaml.UnmarshalStrict([]byte(document), &object); err != nil {
			t.Fatalf("%s: %v", kind, err)
		}
		objects = append(objects, object)
	}
	return objects
}

func TestPermissions(t *testing.T) {
	const readPods = "[pods nodes] [list watch]"
	for _, test := range []struct {
		base       string
		components []string
		// hostPaths are those beyond the ones that every variant has.
		hostPaths, clusterRules []string
	}{
		{"base", nil, []string{"/run", "/var/lib/rancher"}, []string{readPods}},
		{"base", []string{"cri-o"}, []string{"/run/crio"}, []string{readPods}},
		{"base", []string{"other-kubelet-root"}, []string{"/run", "/var/lib/rancher"}, []string{readPods}},
		{"base", []string{"rancher"}, []string{"/run/k3s", "/var/lib/rancher"}, []string{readPods}},
		{"base", []string{"docker-logs"}, []string{"/run", "/var/lib/rancher", "/var/lib/docker/containers"}, []string{readPods}},
		{"overlays/prometheus-operator", nil, []string{"/run", "/var/lib/rancher"}, []string{readPods}},
		{
			"overlays/openshift", []string{"config", "node-conditions"}, []string{"/run/crio"},
			[]string{readPods, "[nodes] [get]", "[nodes/status] [patch]"},
		},
	} {
		t.Run(fmt.Sprint(test.base, test.components), func(t *testing.T) {
			documents := build(t, test.base, test.components...)
			pod := ofKind[appsv1.DaemonSet](t, documents, "DaemonSet")[0].Spec.Template.Spec
			checkUnprivileged(t, pod)
			checkHostPaths(t, pod, append(test.hostPaths,
				"/etc", "/run/log", "/run/nodediag", "/sys/fs/cgroup", "/usr", "/var/lib/kubelet", "/var/lib/nodediag", "/var/lib/systemd/pstore", "/var/log"))

			var rules []string
			for _, role := range ofKind[rbacv1.ClusterRole](t, documents, "ClusterRole") {
				for _, rule := range role.Rules {
					rules = append(rules, fmt.Sprint(rule.Resources, rule.Verbs))
				}
			}
			if diff := cmp.Diff(test.clusterRules, rules); diff != "" {
				t.Errorf("cluster-wide rules (-want +got):\n%s", diff)
			}
		})
	}
}

func TestCapabilitiesAddUp(t *testing.T) {
	pod := ofKind[appsv1.DaemonSet](t, build(t, "overlays/openshift", "firewall", "inotify-holders"), "DaemonSet")[0].Spec.Template.Spec
	if got := fmt.Sprint(pod.Containers[0].SecurityContext.Capabilities.Add); got != "[IPC_LOCK NET_ADMIN SYS_PTRACE]" {
		t.Errorf("the capabilities are %s", got)
	}
}

func checkUnprivileged(t *testing.T, pod corev1.PodSpec) {
	t.Helper()
	agent := pod.Containers[0]
	want := &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"IPC_LOCK"}},
	}
	if diff := cmp.Diff(want, agent.SecurityContext); diff != "" {
		t.Errorf("security context (-want +got):\n%s", diff)
	}
	if agent.LivenessProbe != nil || agent.StartupProbe != nil || agent.ReadinessProbe != nil {
		t.Error("a kubelet probe would fail during the outages that the agent reports")
	}
}

func checkHostPaths(t *testing.T, pod corev1.PodSpec, want []string) {
	t.Helper()
	manual, err := os.ReadFile("../docs/security.md")
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for _, mount := range pod.Containers[0].VolumeMounts {
		index := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		if index < 0 || mount.SubPath != "" {
			t.Fatalf("%s does not mount a whole volume", mount.MountPath)
		}
		host := pod.Volumes[index].HostPath
		if host == nil {
			continue
		}
		paths = append(paths, host.Path)
		if own := filepath.Base(host.Path) == "nodediag"; !own && (!mount.ReadOnly || mount.MountPath != "/host"+host.Path) {
			t.Errorf("%s must be read-only, in its place below /host: %+v", host.Path, mount)
		}
		if kind := *host.Type; kind != corev1.HostPathDirectory && kind != corev1.HostPathDirectoryOrCreate {
			t.Errorf("%s is a %s, which would go stale when the host replaces it", host.Path, kind)
		}
		if !strings.Contains(string(manual), "`"+host.Path+"`") {
			t.Errorf("docs/security.md gives no reason for %s", host.Path)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(paths))); diff != "" {
		t.Errorf("host paths (-want +got):\n%s", diff)
	}
}

func TestOpenShiftPodAsksForItsConstraint(t *testing.T) {
	documents := build(t, "overlays/openshift")
	pod := ofKind[appsv1.DaemonSet](t, documents, "DaemonSet")[0].Spec.Template
	granted := ofKind[rbacv1.Role](t, documents, "Role")[0].Rules[0].ResourceNames
	if asked := pod.Annotations["openshift.io/required-scc"]; !slices.Contains(granted, asked) {
		t.Errorf("the pod asks for the SCC %q but may use %q", asked, granted)
	}
	if security := pod.Spec.SecurityContext; security.SELinuxOptions.Type != "spc_t" || *security.RunAsUser != 0 {
		t.Errorf("the pod could not read /etc/kubernetes with %+v", security)
	}
	scc := documents[slices.IndexFunc(documents, func(d string) bool { return strings.Contains(d, "\nkind: SecurityContextConstraints\n") })]
	for _, volume := range pod.Spec.Volumes {
		source, err := yaml.Marshal(volume.VolumeSource)
		if kind, _, _ := strings.Cut(string(source), ":"); err != nil || !strings.Contains(scc, "\n- "+kind+"\n") {
			t.Errorf("the SCC does not allow the volume %s: %v", source, err)
		}
	}
	namespace := ofKind[corev1.Namespace](t, documents, "Namespace")[0]
	if selector, ok := namespace.Annotations["openshift.io/node-selector"]; !ok || selector != "" {
		t.Errorf("the cluster's default node selector still applies: %v", namespace.Annotations)
	}
}
