package execproc

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// mountedProcfs uses system calls directly: package os hides the inode numbers
// of a listing, and triples the calls that reading a small file takes.
type mountedProcfs struct {
	path    string
	entries []byte
	// isOwn means that it shows the agent's own PID namespace.
	isOwn bool
	// In Linux's listing, a process's position is its PID plus a constant. That is
	// learnt from each whole listing, and is 0 if it did not hold there.
	positionBias int64
}

func newProcfs(path string) procfs {
	self, _ := os.Readlink(path + "/self") // It leads nowhere in another namespace's.
	return &mountedProcfs{path: path, entries: make([]byte, 16<<10), isOwn: self == strconv.Itoa(os.Getpid())}
}

func (m *mountedProcfs) lastPID() int {
	// The counter in loadavg is that of the reader's namespace, whichever is mounted.
	if !m.isOwn {
		return 0
	}
	content, _ := m.read("loadavg", m.entries) // Without it, every scan lists all.
	content = bytes.TrimSpace(content)
	pid, err := strconv.Atoi(string(content[bytes.LastIndexByte(content, ' ')+1:]))
	if err != nil {
		return 0
	}
	return pid
}

func (m *mountedProcfs) list(pids pidRange, visit func(pid int, inode uint64)) error {
	if pids.last <= pids.after {
		return nil
	}
	if pids != allPIDs && m.positionBias > 0 {
		// The kernel fills whatever room there is, past the range too.
		const fewEntries = 512
		return m.walk(int64(pids.after)+m.positionBias, m.entries[:fewEntries], func(e processEntry) bool {
			visit(e.pid, e.inode)
			return e.pid < pids.last
		})
	}
	var bias int64
	isConstant := true
	err := m.walk(0, m.entries, func(e processEntry) bool {
		visit(e.pid, e.inode)
		bias = cmp.Or(bias, e.position-int64(e.pid))
		isConstant = isConstant && bias == e.position-int64(e.pid)
		return true
	})
	if m.positionBias = 0; isConstant {
		m.positionBias = bias
	}
	return err
}

type processEntry struct {
	pid      int
	inode    uint64
	position int64
}

// walk lists processes from a position on, until visit returns false.
func (m *mountedProcfs) walk(position int64, buffer []byte, visit func(processEntry) bool) error {
	fd, err := retry(func() (int, error) { return unix.Open(m.path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return &fs.PathError{Op: "open", Path: m.path, Err: err}
	}
	defer unix.Close(fd)
	if _, err := unix.Seek(fd, position, io.SeekStart); err != nil {
		return &fs.PathError{Op: "list", Path: m.path, Err: err}
	}
	for {
		n, err := retry(func() (int, error) { return unix.Getdents(fd, buffer) })
		if err != nil {
			return &fs.PathError{Op: "list", Path: m.path, Err: err}
		}
		if n == 0 {
			return nil
		}
		// The offsets in struct linux_dirent64.
		const nextPositionAt, lengthAt, nameAt = 8, 16, 19
		for rest := buffer[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			if name := rest[nameAt:]; '1' <= name[0] && name[0] <= '9' {
				pid, err := strconv.Atoi(string(name[:bytes.IndexByte(name, 0)]))
				if err == nil && !visit(processEntry{pid, binary.NativeEndian.Uint64(rest), position}) {
					return nil
				}
			}
			position = int64(binary.NativeEndian.Uint64(rest[nextPositionAt:]))
		}
	}
}

func (m *mountedProcfs) read(name string, buffer []byte) ([]byte, error) {
	path := m.path + "/" + name
	fd, err := retry(func() (int, error) { return unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0) })
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	n, err := retry(func() (int, error) { return unix.Read(fd, buffer) })
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return buffer[:n], nil
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
