package dial

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
)

// AcceptQueue is what the kernel says of a local listening port.
type AcceptQueue struct {
	// Sockets holds the inode numbers of the port's listeners.
	Sockets []string
	Waiting uint64
}

// Listening reports whether the port has a listener.
func (q AcceptQueue) Listening() bool { return len(q.Sockets) > 0 }

func (q AcceptQueue) String() string {
	if !q.Listening() {
		return ""
	}
	return fmt.Sprintf("the port is listening, and %d connections wait to be accepted", q.Waiting)
}

// ReadAcceptQueue describes address's port, if the address is this node's. It
// looks at the network namespace of procDir: the agent's for /proc, and a
// process's for /proc/PID.
func ReadAcceptQueue(procDir, address string) AcceptQueue {
	var queue AcceptQueue
	hostName, port, _ := net.SplitHostPort(address)
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || !host.IsLocal(hostName) {
		return queue
	}
	for _, l := range readListeners(procDir) {
		if l.port == number {
			queue.Sockets, queue.Waiting = append(queue.Sockets, l.inode), queue.Waiting+l.waiting
		}
	}
	return queue
}

// listeningSocket is one row of the kernel's table of TCP sockets.
type listeningSocket struct {
	inode         string
	port, waiting uint64
}

func readListeners(procDir string) (all []listeningSocket) {
	for _, table := range []string{"tcp", "tcp6"} {
		if file, err := os.Open(filepath.Join(procDir, "net", table)); err == nil {
			all = append(all, parseListeners(file)...)
			_ = file.Close()
		}
	}
	return all
}

// parseListeners reads a table in the form of /proc/net/tcp. Listeners come first,
// so the rest, which is slow to produce on a busy node, is left unread.
func parseListeners(table io.Reader) (all []listeningSocket) {
	const local, state, queues, inode, listen = 1, 3, 4, 9, "0A"
	second := func(pair string) uint64 {
		_, text, _ := strings.Cut(pair, ":")
		number, _ := strconv.ParseUint(text, 16, 32)
		return number
	}
	lines := bufio.NewScanner(table)
	lines.Scan() // The heading.
	for lines.Scan() {
		fields := strings.Fields(lines.Text())
		if len(fields) <= inode || fields[state] != listen {
			break
		}
		all = append(all, listeningSocket{inode: fields[inode], port: second(fields[local]), waiting: second(fields[queues])})
	}
	return all
}

// Overflows reports whether the kernel turns a connection to address away for
// want of room. /proc does not show a queue's capacity, but it counts these.
func Overflows(ctx context.Context, procfs string, address string) bool {
	before := listenOverflows(procfs)
	const limit = 100 * time.Millisecond
	if conn, err := (&net.Dialer{Timeout: limit}).DialContext(ctx, "tcp", address); err == nil {
		_ = conn.Close()
	}
	return listenOverflows(procfs) != before
}

// listenOverflows is the counter as text, or empty if it cannot be read.
func listenOverflows(procfs string) string {
	content, _ := os.ReadFile(filepath.Join(procfs, "net", "netstat"))
	var names []string
	for line := range strings.Lines(string(content)) {
		fields := strings.Fields(line)
		if i := slices.Index(names, "ListenOverflows"); i >= 0 && i < len(fields) {
			return fields[i]
		}
		names = fields
	}
	return ""
}
