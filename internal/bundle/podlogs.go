package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/blocking"
	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/crilog"
)

// The limits keep a bundle small enough to attach, and the agent within its memory.
const (
	maxTailBytes = 256 << 10
	maxPodLogs   = 100
	// A crash is in the run before the current one.
	runsPerContainer = 2
)

// addPodLogs writes the ends of the static and the platform pods' logs. What an
// application logs is not the node's, and may be anything.
func (a *archive) addPodLogs(dir string) {
	if a.root == "" {
		return
	}
	names := a.podLogNames(dir)
	if excess := len(names) - maxPodLogs; excess > 0 {
		a.omit(dir, fmt.Sprintf("%d logs are over the limit of %d", excess, maxPodLogs))
		names = names[:maxPodLogs]
	}
	for _, name := range names {
		if a.failure != nil {
			return
		}
		tail, err := blocking.Call(&a.gates.podLogs, readLimit, func() ([]byte, error) { return a.readTail(path.Join(dir, name)) })
		if err != nil {
			a.omitUnread(path.Join(dir, name), err)
		} else {
			a.add("pods/"+name, a.format(parseTail(tail)))
		}
	}
}

// podLogNames lists POD/CONTAINER/N.log, static pods first.
func (a *archive) podLogNames(dir string) []string {
	var static, platform []string
	for _, podName := range a.list(dir) {
		pod, ok := crilog.ParsePodDirectory(podName)
		if !ok || !pod.IsStatic() && pod.Component() == catalog.Application {
			continue
		}
		for _, container := range a.list(path.Join(dir, podName)) {
			var runs []int
			for _, name := range a.list(path.Join(dir, podName, container)) {
				if file, ok := crilog.ParseName(name); ok && file.Rotation == "" {
					runs = append(runs, file.Restarts)
				}
			}
			slices.Sort(runs)
			for _, run := range runs[max(len(runs)-runsPerContainer, 0):] {
				if name := fmt.Sprintf("%s/%s/%d.log", podName, container, run); pod.IsStatic() {
					static = append(static, name)
				} else {
					platform = append(platform, name)
				}
			}
		}
	}
	return append(static, platform...)
}

func (a *archive) list(dir string) (names []string) {
	entries, err := blocking.Call(&a.gates.podLogs, readLimit, func() ([]fs.DirEntry, error) { return a.root.ReadDir(dir) })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		a.omitUnread(dir, err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (a *archive) readTail(hostPath string) ([]byte, error) {
	file, err := a.root.Open(hostPath)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	tail := make([]byte, min(info.Size(), maxTailBytes))
	n, err := file.ReadAt(tail, info.Size()-int64(len(tail)))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	tail = tail[:n]
	if info.Size() > maxTailBytes {
		// The first line has lost its start, and with it the name of any secret.
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	return tail, nil
}

// parseTail joins fragments, since a secret can lie across two of them.
func parseTail(tail []byte) (lines []logLine) {
	keep := func(entry crilog.Entry) {
		stream := " stdout F "
		if entry.Stream == crilog.Stderr {
			stream = " stderr F "
		}
		lines = append(lines, logLine{entry.Time.Format(time.RFC3339Nano) + stream, string(entry.Text)})
	}
	var joiner crilog.Joiner
	for line := range bytes.Lines(tail) {
		if entry, ok := crilog.Parse(line); !ok {
			lines = append(lines, logLine{message: string(bytes.TrimRight(line, "\r\n"))})
		} else if message, complete := joiner.Add(entry); complete {
			keep(message)
		}
	}
	for message, found := joiner.Flush(); found; message, found = joiner.Flush() {
		keep(message)
	}
	return lines
}
