package cases

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/analyze"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/rules/packs"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// The reason for an exit must not depend on anyone having listed the message.
func TestExitsAreExplainedWithoutTheirSignatures(t *testing.T) {
	var general []signature.Signature
	names, _ := fs.Glob(packs.Files, "*.yaml")
	for _, name := range names {
		var pack struct{ Signatures []signature.Signature }
		content, _ := packs.Files.ReadFile(name)
		if err := yaml.Unmarshal(content, &pack); err != nil {
			t.Fatal(err)
		}
		// Left are systemd's lines and the kubelet's back-off, which say that a program exits but not why.
		general = append(general, slices.DeleteFunc(pack.Signatures, func(s signature.Signature) bool {
			return name != "systemd.yaml" && !strings.Contains(s.Name, "backs-off")
		})...)
	}
	matcher, err := signature.Compile(general, rules.Default().Catalog)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{
		"cgroup-driver-differs-from-docker", "containerd-cannot-recover-its-state", "containerd-too-old-for-kubelet-1-26", "cpu-manager-policy-changed",
		"encryption-config-not-mounted", "etcd-cannot-bind-old-address", "k3s-memory-cgroup-missing", "kubelet-1-24-given-network-plugin-flag",
		"kubelet-has-no-config-before-init", "leftover-process-holds-port-6443", "okd-crio-cannot-find-runc", "one-exit-pasted-crio",
		"one-exit-pasted-k3s", "one-exit-pasted-swap", "openshift-bootstrap-fails-three-times", "swap-back-on-after-reboot",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := analyze.Run(t.Context(), analyze.Options{Paths: []string{filepath.Join("testdata", name, "input")}, Matcher: matcher})
			if err != nil {
				t.Fatal(err)
			}
			readExpectation(t, filepath.Join("testdata", name, "expect.json")).checkNames(t, got.Findings)
		})
	}
}
