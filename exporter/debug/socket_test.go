package debug

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/rendertest"
)

func listen(t *testing.T, path string) *net.UnixListener {
	t.Helper()
	listener, err := ListenSocket(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener.(*net.UnixListener)
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

func TestSocketIsPrivateAndRemovedOnClose(t *testing.T) {
	path := socketPath(t)
	defer syscall.Umask(syscall.Umask(0))
	listener := listen(t, path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	listener.Close()
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("after closing: %v", err)
	}
}

func TestSocketIsPrivateFromTheStart(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes a mode before bind")
	}
	path := filepath.Dir(socketPath(t))
	defer syscall.Umask(syscall.Umask(0))
	listener, err := bindPrivately(path)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestStaleSocketIsReplacedButALiveOneIsNot(t *testing.T) {
	path := socketPath(t)
	killed := listen(t, path)
	_, err := ListenSocket(path)
	wantError(t, err, "another agent is listening")

	killed.SetUnlinkOnClose(false)
	killed.Close()
	if _, err := (Client{path}).Report(t.Context()); !errors.Is(err, ErrNoAgent) {
		t.Errorf("the client got %v", err)
	}
	listen(t, path)
}

func TestUnusableSocketPaths(t *testing.T) {
	file, err := os.CreateTemp("", "nd")
	if err != nil {
		t.Fatal(err)
	}
	file.Close()
	for path, want := range map[string]string{
		file.Name():                              "not a socket",
		socketPath(t) + strings.Repeat("x", 100): "at most",
		"@nodediag":                              "abstract",
	} {
		_, err := ListenSocket(path)
		wantError(t, err, want)
	}
	if err := os.Remove(file.Name()); err != nil {
		t.Errorf("the file was not left alone: %v", err)
	}
}

func TestClient(t *testing.T) {
	client := Client{start(t, nil).config.Socket}
	got, err := client.Report(t.Context())
	if diff := cmp.Diff(rendertest.Live(), got, cmpopts.IgnoreTypes(model.Wording{}), cmpopts.IgnoreFields(model.SourceStatus{}, "PublicDetail")); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	var bundle strings.Builder
	if err := client.Bundle(t.Context(), &bundle); err != nil || !strings.HasPrefix(bundle.String(), "archive") {
		t.Errorf("got %q, %v", bundle.String(), err)
	}
}

func TestClientExplainsFailures(t *testing.T) {
	path := socketPath(t)
	_, err := Client{path}.Report(t.Context())
	wantError(t, err, "no agent is listening on "+path)

	listen(t, path) // It never accepts, like a frozen agent.
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := (Client{path}).Report(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a frozen agent gave %v", err)
	}

	newer := start(t, func(c *Config) { c.Report = func() model.Report { return model.Report{Version: 2} } })
	_, err = Client{newer.config.Socket}.Report(t.Context())
	wantError(t, err, "version 2")
}
