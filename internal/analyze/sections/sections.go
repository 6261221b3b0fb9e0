// Package sections splits a text that holds several logs under headings: the output
// of kubectl cluster-info dump, of minikube logs, and of tail with several files.
package sections

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/model"
)

var (
	podHeading = regexp.MustCompile(`^==== (START|END) logs for container (\S+) of pod ([^/\s]+)/(\S+) ====\s*$`)
	// minikube adds a container's ID, and its older versions a bullet.
	namedHeading = regexp.MustCompile(`^(?:\* )?==> (.+?)( \[["\w]+\])? <==\s*$`)
	// A dump's first log may follow megabytes of objects.
	dumpStart = regexp.MustCompile(`^\s*\{\s*"kind": "NodeList"|^apiVersion: v1\s*\nitems:\s*\n- metadata:`)
)

// Heading says what a section holds. It is empty for text under no heading.
type Heading struct {
	// Container is set in a dump, and Name otherwise.
	Container model.Container
	Name      string
	// OfContainer says that Name is a container's.
	OfContainer bool
}

// Begin reports whether a text that starts with head may have sections.
func Begin(head []byte) bool {
	if dumpStart.Match(head[:min(len(head), 256)]) {
		return true
	}
	for line := range bytes.Lines(head) {
		if _, ok := parseHeading(line); ok {
			return true
		}
	}
	return false
}

func parseHeading(line []byte) (Heading, bool) {
	if len(line) > 0 && line[0] == '\x1b' {
		line = plaintext.Clean(bytes.Clone(line))
	}
	if !bytes.HasPrefix(bytes.TrimPrefix(line, []byte("* ")), []byte("==")) {
		return Heading{}, false
	}
	if parts := podHeading.FindSubmatch(line); parts != nil {
		if string(parts[1]) == "END" {
			return Heading{}, true
		}
		return Heading{Container: model.Container{Name: string(parts[2]), Namespace: string(parts[3]), Pod: string(parts[4])}}, true
	}
	if parts := namedHeading.FindSubmatch(line); parts != nil {
		return Heading{Name: string(parts[1]), OfContainer: len(parts[2]) > 0}, true
	}
	return Heading{}, false
}

// Reader reads one section at a time. Read returns io.EOF at the end of each.
type Reader struct {
	// Heading and LinesBefore are those of the current section.
	Heading     Heading
	LinesBefore int

	source  *bufio.Reader
	lines   int
	unread  []byte
	midLine bool
	// next is the heading that has ended the current section.
	next *Heading
	err  error
}

// NewReader returns a reader that stands before the first section.
func NewReader(text io.Reader) *Reader {
	return &Reader{source: bufio.NewReader(text), next: &Heading{}}
}

// Next skips what is left of the section, and reports whether another follows.
func (r *Reader) Next() bool {
	for r.unread = nil; r.next == nil && r.err == nil; r.unread = nil {
		r.readLine()
	}
	if r.next == nil {
		return false
	}
	r.Heading, r.LinesBefore, r.next = *r.next, r.lines, nil
	return true
}

func (r *Reader) Read(p []byte) (n int, err error) {
	for n < len(p) && (len(r.unread) > 0 || r.next == nil && r.err == nil) {
		if len(r.unread) == 0 {
			r.readLine()
		}
		copied := copy(p[n:], r.unread)
		n, r.unread = n+copied, r.unread[copied:]
	}
	if n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (r *Reader) readLine() {
	starts := !r.midLine
	r.unread, r.err = r.source.ReadSlice('\n')
	if r.midLine = errors.Is(r.err, bufio.ErrBufferFull); r.midLine {
		r.err = nil
		return
	}
	r.lines++
	if heading, ok := parseHeading(r.unread); ok && starts {
		r.unread, r.next = nil, &heading
	}
}

// Err is the error that ended the text, unless that was its end.
func (r *Reader) Err() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}
