// Package testenv finds what tests need from the machine. Where something is
// missing a test skips, except in CI, where it fails.
package testenv

import (
	"os"
	"os/exec"
	"testing"
	"time"
)

// Tool returns the path of the first of names that is installed.
func Tool(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, names[0]+" is not installed")
	return ""
}

// Root requires that the test runs as root, as namespaces and mounts need.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "needs root")
	}
}

// Missing skips the test, or fails it in CI.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s, and CI may not skip", reason)
	}
	t.Skip(reason)
}

// Eventually waits until something outside the test's clock, such as a real
// process, has made done true. The limit only stops a broken test.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	const limit, step = 90 * time.Second, 10 * time.Millisecond
	for start := time.Now(); !done(); time.Sleep(step) {
		if time.Since(start) > limit {
			t.Fatalf("no sign of %s after %s", what, limit)
		}
	}
}
