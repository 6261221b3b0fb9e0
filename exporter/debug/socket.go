package debug

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const socketMode = 0o600

// ListenSocket opens the debug socket at path for its owner alone. It replaces
// a socket that a killed agent left behind, but not one that is in use.
func ListenSocket(path string) (net.Listener, error) {
	listener, err := listenSocket(path)
	if err != nil {
		return nil, fmt.Errorf("debug socket %s: %w", path, err)
	}
	return listener, nil
}

func listenSocket(path string) (net.Listener, error) {
	if err := checkSocketPath(path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	if err := removeStale(path); err != nil {
		return nil, err
	}
	listener, err := bindPrivately(path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, socketMode); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// bindPrivately sets the mode first: Linux gives the file the socket's own, so it
// is never open to others. Other systems refuse this, and need a Chmod after.
func bindPrivately(path string) (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, _ string, conn syscall.RawConn) error {
		return conn.Control(func(fd uintptr) { _ = syscall.Fchmod(int(fd), socketMode) })
	}}
	return config.Listen(context.Background(), "unix", path)
}

func checkSocketPath(path string) error {
	const longest = len(syscall.RawSockaddrUnix{}.Path) - 1
	switch {
	case len(path) > longest:
		return fmt.Errorf("the path is %d bytes long, and a socket's can have at most %d", len(path), longest)
	case path == "" || strings.HasPrefix(path, "@"):
		return errors.New("it must be a file: an abstract socket is open to every user")
	}
	return nil
}

func removeStale(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().Type() != fs.ModeSocket:
		return errors.New("something that is not a socket is in its place")
	}
	conn, err := net.DialTimeout("unix", path, time.Second)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return os.Remove(path)
	case err == nil:
		conn.Close()
	case !errors.Is(err, syscall.EAGAIN): // A frozen agent's queue fills up.
		return err
	}
	return errors.New("another agent is listening on it")
}
