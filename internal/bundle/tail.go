package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/model"
)

// maxTailBytes is how much of one log is read, over all its rotated files.
const maxTailBytes = 256 << 10

// logFile is a file on the host, and its name in the bundle.
type logFile struct{ path, member string }

// tail is the end of a file.
type tail struct {
	text []byte
	// skipped is how many bytes come before it.
	skipped int64
}

// addLogFiles writes the ends of the plain files that the agent follows.
func (a *archive) addLogFiles(hostPaths []string) {
	const maxBytes = 4 << 20
	size, deadline := 0, time.Now().Add(partLimit)
	for _, hostPath := range hostPaths {
		if size >= maxBytes {
			a.omit(hostPath, fmt.Sprintf("the log files are over the limit of %d MiB", maxBytes>>20))
			continue
		}
		file := logFile{hostPath, path.Join("files", path.Join("/", hostPath))}
		// The file itself is read next, which names any failure.
		earlier, _ := readBefore(deadline, &a.gates.podLogs, func() ([]logFile, error) { return numberedAfter(a.host.Root, file), nil })
		size += a.addTail(append([]logFile{file}, earlier...), deadline, a.filter.Log)
	}
}

// addTail writes the end of a log whose files are given newest first, and names
// all that it leaves out. It returns how much it has read.
func (a *archive) addTail(files []logFile, deadline time.Time, clean func(string) string) (size int) {
	overLimit := fmt.Sprintf("over the limit of %d KiB for one log", maxTailBytes>>10)
	isFull := false
	for _, file := range files {
		room := int64(maxTailBytes - size)
		if isFull || room == 0 {
			a.omit(file.path, "it is "+overLimit)
			continue
		}
		if path.Ext(file.path) == ".gz" {
			a.omit(file.path, "it is an older, compressed part of the log")
			continue
		}
		end, err := readBefore(deadline, &a.gates.podLogs, func() (tail, error) { return a.readTail(file.path, room) })
		if err != nil {
			a.omitUnread(file.path, err)
			continue
		}
		if size, isFull = size+len(end.text), end.skipped > 0; isFull {
			a.omit(file.path, fmt.Sprintf("its first %d bytes are %s", end.skipped, overLimit))
		}
		lines, cut := parseTail(end.text)
		if cut > 0 {
			a.omit(file.path, fmt.Sprintf("the end of %s, over the limit of %d KiB", model.Count(cut, "message"), crilog.MaxMessage>>10))
		}
		a.add(file.member, format(lines, clean))
	}
	return size
}

func (a *archive) readTail(hostPath string, limit int64) (tail, error) {
	file, err := a.host.Root.Open(hostPath)
	if err != nil {
		return tail{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return tail{}, err
	}
	start := max(info.Size()-limit, 0)
	text := make([]byte, info.Size()-start)
	n, err := file.ReadAt(text, start)
	if err != nil && !errors.Is(err, io.EOF) {
		return tail{}, err
	}
	text = text[:n]
	if start > 0 {
		text = afterFirstMessage(text)
	}
	return tail{text, start + int64(n-len(text))}, nil
}

// afterFirstMessage drops a message that has lost its start, and with it the name of
// any secret. The first line may be a fragment whatever it looks like, so the message
// ends only at the next line that is seen to end one.
func afterFirstMessage(text []byte) []byte {
	_, text, _ = bytes.Cut(text, []byte("\n"))
	for isPartial := true; isPartial && len(text) > 0; {
		line, rest, _ := bytes.Cut(text, []byte("\n"))
		entry, ok := crilog.ParseAny(line)
		if !ok {
			break
		}
		text, isPartial = rest, entry.Partial
	}
	return text
}

// parseTail joins fragments, since a secret can lie across two of them. It also
// returns how many messages were too long to keep whole.
func parseTail(text []byte) (lines []logLine, cut int) {
	keep := func(entry crilog.Entry) {
		stream, message := " stdout F ", string(entry.Text)
		if entry.Stream == crilog.Stderr {
			stream = " stderr F "
		}
		if entry.Truncated {
			message, cut = markCut(message), cut+1
		}
		lines = append(lines, logLine{entry.Time.Format(time.RFC3339Nano) + stream, message})
	}
	lines = make([]logLine, 0, bytes.Count(text, []byte("\n"))+1)
	var joiner crilog.Joiner
	for line := range bytes.Lines(text) {
		if entry, ok := crilog.ParseAny(line); !ok {
			lines = append(lines, logLine{message: string(bytes.TrimRight(line, "\r\n"))})
		} else if message, complete := joiner.Add(entry); complete {
			keep(message)
		}
	}
	for message, found := joiner.Flush(); found; message, found = joiner.Flush() {
		keep(message)
	}
	return lines, cut
}
