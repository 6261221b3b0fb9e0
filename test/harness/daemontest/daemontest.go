// Package daemontest runs real servers on loopback for the length of a test.
package daemontest

import (
	"bytes"
	"net"
	"os/exec"
	"testing"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Daemon is a running program.
type Daemon struct {
	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs program until the test ends, and shows its last output if the test fails.
func Start(t testing.TB, program string, arguments ...string) *Daemon {
	t.Helper()
	var output bytes.Buffer
	d := &Daemon{t: t, cmd: exec.Command(program, arguments...), exited: make(chan struct{})}
	d.cmd.Stdout, d.cmd.Stderr = &output, &output
	if err := d.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(d.exited)
		_ = d.cmd.Wait() // Await reports an early exit.
	}()
	t.Cleanup(func() {
		const shown = 2000
		if d.Kill(); t.Failed() {
			t.Logf("%s printed: %s", program, output.Bytes()[max(output.Len()-shown, 0):])
		}
	})
	return d
}

// Await waits until ready is true, and fails the test if the program exits first.
func (d *Daemon) Await(ready func() bool) {
	d.t.Helper()
	testenv.Eventually(d.t, d.cmd.Path+" being ready", func() bool {
		select {
		case <-d.exited:
			d.t.Fatalf("%s ended: %s", d.cmd.Path, d.cmd.ProcessState)
		default:
		}
		return ready()
	})
}

// Kill ends the program without warning.
func (d *Daemon) Kill() {
	_ = d.cmd.Process.Kill() // It may have ended already.
	<-d.exited
}
