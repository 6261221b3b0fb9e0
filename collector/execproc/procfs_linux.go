package execproc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"strconv"

	"golang.org/x/sys/unix"
)

// mountedProcfs uses system calls directly: package os hides the inode numbers
// of a listing, and triples the calls that reading a small file takes.
type mountedProcfs struct {
	path    string
	entries []byte
}

func newProcfs(path string) procfs {
	return &mountedProcfs{path: path, entries: make([]byte, 16<<10)}
}

func (m *mountedProcfs) list(visit func(pid int, inode uint64)) error {
	fd, err := retry(func() (int, error) { return unix.Open(m.path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return &fs.PathError{Op: "open", Path: m.path, Err: err}
	}
	defer unix.Close(fd)
	for {
		n, err := retry(func() (int, error) { return unix.Getdents(fd, m.entries) })
		if err != nil {
			return &fs.PathError{Op: "list", Path: m.path, Err: err}
		}
		if n == 0 {
			return nil
		}
		// The offsets in struct linux_dirent64.
		const lengthAt, nameAt = 16, 19
		for rest := m.entries[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			name := rest[nameAt:]
			if name[0] < '1' || name[0] > '9' {
				continue
			}
			if pid, err := strconv.Atoi(string(name[:bytes.IndexByte(name, 0)])); err == nil {
				visit(pid, binary.NativeEndian.Uint64(rest))
			}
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
