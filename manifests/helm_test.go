package manifests_test

import (
	"errors"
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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

const chart = "helm/nodediag"

func helm(t *testing.T, flags ...string) (output string, err error) {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command(testenv.Tool(t, "helm"), append([]string{"template", "nodediag", chart, "--namespace=nodediag"}, flags...)...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		return stderr.String(), err
	}
	return string(stdout), nil
}

func render(t *testing.T, flags ...string) []string {
	t.Helper()
	output, err := helm(t, flags...)
	if err != nil {
		t.Fatalf("helm template: %v\n%s", err, output)
	}
	return strings.Split(output, "\n---\n")
}

// byName decodes the objects, without what differs only by the tool that made them.
func byName(t *testing.T, documents []string) map[string]*unstructured.Unstructured {
	t.Helper()
	objects := map[string]*unstructured.Unstructured{}
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document), object); err != nil {
			t.Fatalf("%v:\n%s", err, document)
		}
		for _, label := range []string{"app.kubernetes.io/name", "app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "helm.sh/chart"} {
			unstructured.RemoveNestedField(object.Object, "metadata", "labels", label)
			unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "labels", label)
		}
		if len(object.GetLabels()) == 0 {
			object.SetLabels(nil)
		}
		if object.GetKind() == "DaemonSet" {
			// Kustomize puts what it patches first.
			set := ofKind[appsv1.DaemonSet](t, []string{document}, "DaemonSet")[0]
			pod := &set.Spec.Template.Spec
			slices.SortFunc(pod.Volumes, func(a, b corev1.Volume) int { return strings.Compare(a.Name, b.Name) })
			slices.SortFunc(pod.Containers[0].VolumeMounts, func(a, b corev1.VolumeMount) int { return strings.Compare(a.MountPath, b.MountPath) })
			text, err := yaml.Marshal(pod)
			if err := errors.Join(err, unstructured.SetNestedField(object.Object, string(text), "spec", "template", "spec")); err != nil {
				t.Fatal(err)
			}
		}
		objects[object.GetKind()+" "+object.GetNamespace()+"/"+object.GetName()] = object
	}
	delete(objects, "Namespace /nodediag")
	return objects
}

func TestTheChartGivesWhatKustomizeDoes(t *testing.T) {
	preset := func(name string) string { return "--values=" + chart + "/presets/" + name + ".yaml" }
	for _, test := range []struct {
		flag, base string
		components []string
	}{
		{"--set=nameOverride=", "base", nil},
		{"--set=nodeConditions.enabled=true", "base", []string{"node-conditions"}},
		{"--set=prometheus.podMonitor.enabled=true,prometheusRule.enabled=true", "base", []string{"prometheus-operator"}},
		{"--set=hostPaths.coverPodVolumes=false,hostPaths.dockerLogs=/var/lib/docker/containers", "base", []string{"other-kubelet-root", "docker-logs"}},
		{preset("k3s"), "base", []string{"rancher"}},
		{preset("rke2"), "base", []string{"rancher"}},
		{preset("openshift"), "overlays/openshift", nil},
	} {
		if diff := cmp.Diff(byName(t, build(t, test.base, test.components...)), byName(t, render(t, test.flag))); diff != "" {
			t.Errorf("%s (-kustomize +helm):\n%s", test.flag, diff)
		}
	}
	for _, name := range []string{"kubeadm", "managed"} {
		checkUnprivileged(t, ofKind[appsv1.DaemonSet](t, render(t, preset(name)), "DaemonSet")[0].Spec.Template.Spec)
	}
}

func TestTheAgentReadsWhatTheChartCarries(t *testing.T) {
	dir := t.TempDir()
	documents := render(t, "--values=testdata/values.yaml")
	files := map[string]string{}
	for _, configMap := range ofKind[corev1.ConfigMap](t, documents, "ConfigMap") {
		for name, content := range configMap.Data {
			files[name] = content
			file := filepath.Join(dir, configMap.Name, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
	}
	settings, err := rules.Load(rules.Paths{Settings: dir + "/nodediag-edge/config.yaml", Packs: dir + "/nodediag-edge-rules"}, []string{"exec"})
	if err != nil || len(settings.Packs) != 3 || len(settings.Ignore) != 1 || len(settings.Disabled) != 1 {
		t.Errorf("got %+v: %v", settings, err)
	}
	if dashboard, err := os.ReadFile("grafana/dashboard.json"); err != nil || strings.TrimSpace(files["nodediag.json"]) != strings.TrimSpace(string(dashboard)) {
		t.Errorf("the dashboard differs from its source: %v", err)
	}
	set := ofKind[appsv1.DaemonSet](t, documents, "DaemonSet")[0]
	agent := set.Spec.Template.Spec.Containers[0]
	const want = "mirror.example.com/ops/nodediag:7 [run --path.rootfs=/host --web.listen-address=:9800 --config.file=/etc/nodediag/config.yaml " +
		"--rules.dir=/etc/nodediag-rules --plugin=/bin/check --alertmanager.url=http://am:9093 --alertmanager.label=cluster=a: b --log.format=json] 160MiB [{pull}]"
	if got := fmt.Sprint(agent.Image, " ", agent.Args, " ", agent.Env[2].Value, " ", set.Spec.Template.Spec.ImagePullSecrets); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestTheSchemaRefusesAMistake(t *testing.T) {
	for value, want := range map[string]string{
		"nodeCondition.enabled=true": "nodeCondition", "settings.treshold.a=1": "treshold", "plugins={check.sh}": "plugins", "image.digest=abc": "digest",
	} {
		if output, err := helm(t, "--set="+value); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: %v: %.300s", value, err, output)
		}
	}
}
