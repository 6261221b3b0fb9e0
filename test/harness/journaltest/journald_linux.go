package journaltest

import (
	"bufio"
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

// Options says how to run a journald.
type Options struct {
	// Volatile leaves the journal in /run until Flush.
	Volatile bool
	// Unit is the unit that journald finds this process in: kubelet.service by
	// default. With session-1.scope, SYSLOG_IDENTIFIER decides the writer.
	Unit string
	// Settings are lines of journald.conf. There is no rate limit unless one is set.
	Settings []string
	Formats  []Format
}

// Journald is a real systemd-journald in its own mount and network namespaces.
// It touches nothing outside Root.
type Journald struct {
	// Root is the / of its host: the value for --path.rootfs.
	Root string

	t       testing.TB
	options Options
	process *exec.Cmd
	exited  chan struct{}
	socket  *net.UnixConn
}

// The mount over /proc/PID/cgroup is what puts the test into a unit.
const launch = `set -e
mount --bind "$1/cgroup" "/proc/$2/cgroup"
mount --bind "$1/etc/machine-id" /etc/machine-id
mount --bind "$1/etc/systemd" /etc/systemd
mount --bind "$1/var/log" /var/log
mount --no-mtab --bind "$1/run" /run
exec "$3"`

// Start runs a journald until the test ends. It needs root.
func Start(t testing.TB, options Options) *Journald {
	t.Helper()
	testenv.Root(t)
	// t.TempDir can be too long for a socket's address. And journald deletes a
	// flushed runtime journal only from memory, never from a disk.
	parent := ""
	if options.Volatile {
		parent = "/dev/shm"
	}
	root, err := os.MkdirTemp(parent, "journald")
	must(t, err)
	j := &Journald{Root: root, t: t, options: options}
	t.Cleanup(func() {
		j.Stop(syscall.SIGKILL)
		must(t, os.RemoveAll(root))
	})
	for _, dir := range []string{"etc/systemd", "var/log", "run/systemd/journal"} {
		must(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	cgroup := "/system.slice/" + cmp.Or(options.Unit, "kubelet.service")
	settings := append([]string{
		"[Journal]", "Storage=auto", "ReadKMsg=no", "Audit=", "ForwardToWall=no", "RateLimitBurst=0",
	}, options.Settings...)
	for name, content := range map[string]string{
		"cgroup":                    "1:name=systemd:" + cgroup + "\n0::" + cgroup,
		"etc/machine-id":            MachineID,
		"etc/systemd/journald.conf": strings.Join(settings, "\n"),
	} {
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content+"\n"), 0o644))
	}
	if !options.Volatile {
		must(t, os.Mkdir(filepath.Join(root, "var/log/journal"), 0o755))
		must(t, os.WriteFile(j.runPath("flushed"), nil, 0o644))
	}
	j.Resume()
	return j
}

// Resume starts journald again after Stop.
func (j *Journald) Resume() {
	j.t.Helper()
	log, err := os.Create(filepath.Join(j.Root, "journald.log"))
	must(j.t, err)
	defer log.Close()
	process := exec.Command("sh", "-c", launch, "sh", j.Root, fmt.Sprint(os.Getpid()), systemdProgram(j.t, "systemd-journald"))
	process.Env, process.Stdout, process.Stderr = environment(j.options.Formats), log, log
	process.SysProcAttr = &syscall.SysProcAttr{
		Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL,
	}
	if err := process.Start(); err != nil {
		testenv.Missing(j.t, "cannot make namespaces: "+err.Error())
	}
	exited := make(chan struct{})
	j.process, j.exited = process, exited
	go func() {
		_ = process.Wait() // it is killed, or else its log says why it ended
		close(exited)
	}()
	testenv.Eventually(j.t, "journald answering", func() bool {
		select {
		case <-exited:
			output, _ := os.ReadFile(log.Name())
			j.t.Fatalf("journald ended: %s\n%s", process.ProcessState, output)
		default:
		}
		return j.call("Synchronize") == nil
	})
	j.socket, err = net.DialUnix("unixgram", nil, &net.UnixAddr{Name: j.runPath("socket"), Net: "unixgram"})
	must(j.t, err)
}

// Stop sends journald a signal and waits for it to end.
func (j *Journald) Stop(signal syscall.Signal) {
	if j.socket != nil {
		_ = j.socket.Close() // datagrams are delivered as they are sent
	}
	if j.process != nil {
		_ = j.process.Process.Signal(signal) // fails if it has ended already
		<-j.exited
	}
	j.process, j.socket = nil, nil
}

// Send logs a message with further NAME=value fields. It waits while journald's
// queue is full, and is safe for concurrent use.
func (j *Journald) Send(message string, fields ...string) error {
	_, err := j.socket.Write(appendFields(appendFields(nil, []string{"MESSAGE=" + message}), fields))
	return err
}

// SendAs is Send from another user. From 1000 up, each gets a file of its own.
func (j *Journald) SendAs(uid uint32, message string) error {
	raw, err := j.socket.SyscallConn()
	if err != nil {
		return err
	}
	credentials := syscall.UnixCredentials(&syscall.Ucred{Pid: int32(os.Getpid()), Uid: uid, Gid: uid})
	var sent error
	err = raw.Write(func(fd uintptr) bool {
		sent = syscall.Sendmsg(int(fd), appendFields(nil, []string{"MESSAGE=" + message}), credentials, nil, 0)
		return sent != syscall.EAGAIN
	})
	return cmp.Or(err, sent)
}

// Sync returns once everything sent so far is in the files.
func (j *Journald) Sync() {
	j.t.Helper()
	must(j.t, j.call("Synchronize"))
}

// Rotate archives the active files after what was sent so far, and vacuums.
func (j *Journald) Rotate() {
	j.t.Helper()
	j.Sync()
	must(j.t, j.call("Rotate"))
}

// Flush makes /var/log/journal, and has journald move the runtime journal there.
func (j *Journald) Flush() {
	j.t.Helper()
	must(j.t, os.MkdirAll(filepath.Join(j.Root, "var/log/journal"), 0o755))
	must(j.t, j.call("FlushToVar"))
}

// Relinquish has journald go back to the runtime journal, as before a shutdown.
func (j *Journald) Relinquish() {
	j.t.Helper()
	j.Sync()
	must(j.t, j.call("RelinquishVar"))
}

func (j *Journald) runPath(name string) string {
	return filepath.Join(j.Root, "run/systemd/journal", name)
}

// call makes the Varlink call that journalctl would, and waits for the reply.
func (j *Journald) call(method string) error {
	connection, err := net.Dial("unix", j.runPath("io.systemd.journal"))
	if err != nil {
		return err
	}
	defer connection.Close()
	if _, err := fmt.Fprintf(connection, `{"method":"io.systemd.Journal.%s"}`+"\x00", method); err != nil {
		return err
	}
	reply, err := bufio.NewReader(connection).ReadString(0)
	if strings.Contains(reply, `"error"`) {
		return fmt.Errorf("journald refused %s: %s", method, reply)
	}
	return err
}
