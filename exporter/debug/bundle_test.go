package debug

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

func bundleOf(size int, err error) func(*Config) {
	return func(c *Config) {
		c.Bundle = func(w io.Writer) error {
			_, failure := w.Write(bytes.Repeat([]byte("x"), size))
			return errors.Join(failure, err)
		}
	}
}

// stall asks for a bundle and reads no more than the header.
func stall(t *testing.T, socket string) io.Reader {
	t.Helper()
	conn, err := net.Dial("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	if _, err := io.WriteString(conn, "GET /debug/bundle HTTP/1.1\r\nHost: localhost\r\n\r\n"); err != nil {
		t.Fatal(err)
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // The connection is closed.
	if err != nil {
		t.Fatal(err)
	}
	return response.Body
}

func TestFailedBundleNeverPassesForAWholeOne(t *testing.T) {
	for _, size := range []int{0, 10, 1 << 20} {
		a := start(t, bundleOf(size, errors.New("disk on fire")))
		wantError(t, Client{a.config.Socket}.Bundle(t.Context(), io.Discard), "disk on fire")
	}
}

func TestBundlesAreMadeOneAtATimeAndHoldUpNothingElse(t *testing.T) {
	began, release := make(chan struct{}, 3), make(chan struct{})
	var making atomic.Int32
	a := start(t, func(c *Config) {
		c.Bundle = func(io.Writer) error {
			defer making.Add(-1)
			if making.Add(1) > 1 {
				return errors.New("two at once")
			}
			began <- struct{}{}
			<-release
			return nil
		}
	})
	var clients sync.WaitGroup
	for range cap(began) {
		clients.Go(func() {
			if err := (Client{a.config.Socket}).Bundle(t.Context(), io.Discard); err != nil {
				t.Error(err)
			}
		})
	}
	<-began
	a.socket.expect("/debug/findings", http.StatusOK, "CRITICAL")
	close(release)
	clients.Wait()
}

func TestStalledClientsBlockNoOtherBundle(t *testing.T) {
	for name, c := range map[string]struct {
		size     int
		oldestIs error
	}{
		"and can go on later":               {maxHeldBytes / 4, nil},
		"and are cut off if they hold much": {maxHeldBytes/2 + 1, io.ErrUnexpectedEOF},
	} {
		t.Run(name, func(t *testing.T) {
			socket := start(t, bundleOf(c.size, nil)).config.Socket
			oldest, newest := stall(t, socket), stall(t, socket)
			var got bytes.Buffer
			if err := (Client{socket}).Bundle(t.Context(), &got); err != nil || got.Len() != c.size {
				t.Errorf("got %d bytes, %v", got.Len(), err)
			}
			if _, err := io.Copy(io.Discard, oldest); !errors.Is(err, c.oldestIs) {
				t.Errorf("the oldest download ended with %v, want %v", err, c.oldestIs)
			}
			if n, err := io.Copy(io.Discard, newest); err != nil || n != int64(c.size) {
				t.Errorf("the newest download got %d bytes, %v", n, err)
			}
		})
	}
}

func TestPrintedBundleCommandIsSafe(t *testing.T) {
	testenv.Tool(t, "curl")
	dir := t.TempDir()
	run := func(a agent) error {
		a.tcp.expect("/debug/bundle", http.StatusForbidden, bundleCommand(a.config.Socket))
		cmd := exec.Command("sh", "-c", "umask 022; "+strings.TrimPrefix(bundleCommand(a.config.Socket), "sudo "))
		cmd.Dir = dir
		return cmd.Run()
	}
	working := start(t, bundleOf(10, nil))
	if err := errors.Join(run(working), run(working)); err != nil {
		t.Fatal(err)
	}
	if run(start(t, bundleOf(10, errors.New("disk on fire")))) == nil {
		t.Error("a failed bundle exits 0")
	}
	saved, err := filepath.Glob(dir + "/*.tar.gz")
	if err != nil || len(saved) != 2 {
		t.Fatalf("saved %v, %v", saved, err)
	}
	for _, name := range saved {
		if info, err := os.Stat(name); err != nil || info.Mode() != 0o600 || info.Size() != 10 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}
