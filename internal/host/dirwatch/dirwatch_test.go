package dirwatch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestADirectoryThatAppearsOrIsReplacedIsWatched(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "manifests")
	w := New()
	defer w.Close()
	if err := w.Watch(dir); err != nil {
		t.Fatalf("a missing directory is an error: %v", err)
	}
	for range 3 {
		if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
			t.Fatal(err)
		}
		// The removal is announced too, so it takes several to prove the new watch.
		announced := 0
		testenv.Eventually(t, "changes in the new directory", func() bool {
			if err := errors.Join(w.Watch(dir), os.WriteFile(filepath.Join(dir, "a.yaml"), []byte("a"), 0o600)); err != nil {
				t.Fatal(err)
			}
			select {
			case <-w.Changed():
				announced++
			default:
			}
			return announced > 5
		})
	}
}
