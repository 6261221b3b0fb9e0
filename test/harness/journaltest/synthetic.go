// Package journaltest makes journal files for tests and benchmarks with
// systemd's own programs: a private journald, or systemd-journal-remote for
// entries with chosen times and senders.
package journaltest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

// MachineID names the directories that hold the files, and BootID is the boot of
// an Entry that names none.
const (
	MachineID = "0123456789abcdef0123456789abcdef"
	BootID    = "b007b007b007b007b007b007b007b007"
)

// The directories of the persistent and the runtime journal, below a host's root.
const (
	PersistentDir = "var/log/journal/" + MachineID
	RuntimeDir    = "run/log/journal/" + MachineID
)

// Entry is one entry of a synthetic journal.
type Entry struct {
	Time time.Time
	// Uptime is the monotonic time. By default the machine booted in 2020.
	Uptime time.Duration
	Boot   string
	// Fields are NAME=value.
	Fields []string
}

// Service returns an entry as journald makes it from a line of a service's
// standard output: 22 fields, with _BOOT_ID.
func Service(at time.Time, name, message string) Entry {
	return Entry{Time: at, Fields: []string{
		"_TRANSPORT=stdout", "_STREAM_ID=5f1c9d0e7a2b4c6d8e9f0a1b2c3d4e5f", "PRIORITY=6", "SYSLOG_FACILITY=3",
		"SYSLOG_IDENTIFIER=" + name, "MESSAGE=" + message, "_PID=812", "_UID=0", "_GID=0",
		"_COMM=" + name, "_EXE=/usr/bin/" + name, "_CMDLINE=/usr/bin/" + name + " --config=/etc/" + name + ".yaml",
		"_CAP_EFFECTIVE=1ffffffffff", "_SELINUX_CONTEXT=unconfined",
		"_SYSTEMD_CGROUP=/system.slice/" + name + ".service", "_SYSTEMD_UNIT=" + name + ".service",
		"_SYSTEMD_SLICE=system.slice", "_SYSTEMD_INVOCATION_ID=9a8b7c6d5e4f40312a3b4c5d6e7f8091",
		"_MACHINE_ID=" + MachineID, "_HOSTNAME=node-1", "_RUNTIME_SCOPE=system",
	}}
}

// Export writes entries as `journalctl -o export` does.
func Export(w io.Writer, entries iter.Seq[Entry]) error {
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	var encoded []byte
	for entry := range entries {
		if entry.Uptime == 0 {
			entry.Uptime = entry.Time.Sub(time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC))
		}
		if entry.Boot == "" {
			entry.Boot = BootID
		}
		encoded = fmt.Appendf(encoded[:0], "__REALTIME_TIMESTAMP=%d\n__MONOTONIC_TIMESTAMP=%d\n_BOOT_ID=%s\n",
			entry.Time.UnixMicro(), entry.Uptime.Microseconds(), entry.Boot)
		encoded = append(appendFields(encoded, entry.Fields), '\n')
		if _, err := out.Write(encoded); err != nil {
			return err
		}
	}
	return out.Flush()
}

// appendFields encodes fields for the export form and for journald's socket alike.
func appendFields(out []byte, fields []string) []byte {
	for _, field := range fields {
		if name, value, _ := strings.Cut(field, "="); strings.Contains(value, "\n") {
			out = append(append(out, name...), '\n')
			out = append(binary.LittleEndian.AppendUint64(out, uint64(len(value))), value...)
		} else {
			out = append(out, field...)
		}
		out = append(out, '\n')
	}
	return out
}

// Format is an environment variable that changes what systemd writes.
type Format string

// The formats from before systemd 252 and 246.
const (
	Regular Format = "SYSTEMD_JOURNAL_COMPACT=0"
	Unkeyed Format = "SYSTEMD_JOURNAL_KEYED_HASH=0"
)

// Write appends entries to the journal file at path, which must end in .journal,
// making its directory if need be. A file that fills up is rotated.
func Write(t testing.TB, path string, entries iter.Seq[Entry], formats ...Format) {
	t.Helper()
	remote := exec.CommandContext(t.Context(), systemdProgram(t, "systemd-journal-remote"),
		"--split-mode=none", "--compress=yes", "--seal=no", "--output="+path, "-")
	remote.Env = environment(formats)
	var output bytes.Buffer
	remote.Stdout, remote.Stderr = &output, &output
	input, err := remote.StdinPipe()
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, remote.Start())
	exported := Export(input, entries)
	must(t, input.Close())
	if err := remote.Wait(); err != nil {
		t.Fatalf("systemd-journal-remote: %v\n%s", err, &output)
	}
	must(t, exported)
}

func environment(formats []Format) []string {
	variables := append(os.Environ(), "SYSTEMD_LOG_TARGET=console")
	for _, format := range formats {
		variables = append(variables, string(format))
	}
	return variables
}

func systemdProgram(t testing.TB, name string) string {
	t.Helper()
	return testenv.Tool(t, name, "/usr/lib/systemd/"+name, "/lib/systemd/"+name)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
