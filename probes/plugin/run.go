package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	// maxOutput is what is kept of a run's output, and maxLine of its first line.
	maxOutput, maxLine = 4096, 200
	// pipeDelay is how long a child that has left the group may hold the output open.
	pipeDelay = time.Second
)

// result is how a run ended. err reads on from the program's name.
type result struct {
	code int
	line string
	err  error
}

func (r *Runner) run(ctx context.Context, command []string, timeout time.Duration) result {
	select {
	case r.turns <- struct{}{}:
		defer func() { <-r.turns }()
	case <-ctx.Done():
		return result{err: ctx.Err()}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var output start
	cmd := exec.CommandContext(ctx, command[0], command[1:]...) //nolint:gosec // The user has listed it.
	// With those variables a plugin could speak to systemd in the agent's name.
	cmd.Env = append(os.Environ(), "NODE_NAME="+r.node, "NOTIFY_SOCKET=", "WATCHDOG_PID=", "WATCHDOG_USEC=")
	cmd.Stdout, cmd.WaitDelay, cmd.SysProcAttr = &output, pipeDelay, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return result{err: fmt.Errorf("cannot be started: %w", cmp.Or(errors.Unwrap(err), err))}
	}
	_ = cmd.Wait()   // The state says how it ended.
	_ = cmd.Cancel() // What it has left running would pile up.

	// A secret is known by what stands around it, so the line is cut only afterwards.
	line, _, _ := strings.Cut(strings.TrimSpace(redact.Text(string(output))), "\n")
	ended := result{code: cmd.ProcessState.ExitCode(), line: safetext.Truncate(safetext.Line(strings.TrimSpace(line)), maxLine)}
	switch {
	case ended.code >= 0:
	case ctx.Err() != nil:
		ended.err = fmt.Errorf("was killed after %s", timeout)
	default:
		ended.err = fmt.Errorf("ended with %s", cmd.ProcessState)
	}
	return ended
}

// start keeps the start of what is written to it.
type start []byte

func (s *start) Write(p []byte) (int, error) {
	*s = append(*s, p[:min(len(p), maxOutput-len(*s))]...)
	return len(p), nil
}
