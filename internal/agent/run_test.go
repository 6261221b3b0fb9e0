package agent

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/exporter/debug"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The tests of the built binary are beyond the race detector, so this one runs
// all the parts together in one process.
func TestThePartsRunTogetherAndStopWithoutLeaks(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	dir, err := os.MkdirTemp("", "agent") // short enough for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	write := func(name, content string) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: web}]}}"
	write("root/etc/kubernetes/manifests/web.yaml", "---\n"+pod)
	write("root/etc/kubernetes/manifests/web.yaml.bak", "---\n"+pod)
	write("proc/.empty", "")
	write("settings.yaml", "")

	logger, _ := test.NewNullLogger()
	client := debug.Client{Socket: filepath.Join(dir, "debug.sock")}
	a, err := New(Options{
		NodeOptions: NodeOptions{
			Name: "node-a", Rootfs: filepath.Join(dir, "root"), Procfs: filepath.Join(dir, "proc"), Logger: logger,
			APIServerAddress: "127.0.0.1:6443", Rules: rules.Paths{Settings: filepath.Join(dir, "settings.yaml")},
		},
		WebAddress: "127.0.0.1:0", DebugAddress: "127.0.0.1:0", DebugSocket: client.Socket, StateDir: filepath.Join(dir, "state"),
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := a.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	defer running.Wait()
	defer stop()

	hasStray := func() bool {
		r, err := client.Report(ctx)
		return err == nil && slices.ContainsFunc(r.Findings, func(f model.Finding) bool { return f.Problem == "StaticPodStrayFile" })
	}
	testenv.Eventually(t, "the stray", hasStray)
	if err := client.Bundle(ctx, io.Discard); err != nil {
		t.Error(err)
	}
	write("settings.yaml", "sources: {staticpod: false}\nunits: [extra.service]\n")
	testenv.Eventually(t, "the source's findings and view going with it", func() bool {
		return !hasStray() && len(a.node.views.inventory.get().Files) == 0
	})
}
