package agent

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

func TestASourceIsMadeAnewWhenPodLogsDirChanges(t *testing.T) {
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, "var/lib/kubelet"), 0o755); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		told := make(chan string)
		new(sinktest.Sink).Start(t, withPodLogsDir(hostfs.Root(root), func(dir string) model.Source {
			told <- dir
			return sourceFunc(func(ctx context.Context, _ model.Sink) error { <-ctx.Done(); return nil })
		}))
		first := <-told
		if err := os.WriteFile(filepath.Join(root, "var/lib/kubelet/config.yaml"), []byte("podLogsDir: /data/pods\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		if second := <-told; first != "/var/log/pods" || second != "/data/pods" {
			t.Errorf("it was told %s, then %s", first, second)
		}
	})
}
