// Package cluster reads saved API objects: nodes, pods, events, ClusterOperators,
// the ClusterVersion and MachineConfigPools, in JSON or YAML, and what kubectl and
// etcdctl print of a cluster. A list is decoded one item at a time,
// so its size does not matter.
package cluster

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// MaxObject is the size of the largest object that is decoded. etcd stores none
// above 1.5 MiB, but indented text is several times larger.
const MaxObject = 16 << 20

var errTooLarge = fmt.Errorf("an object is larger than %d MiB", MaxObject>>20)

var (
	objectStart = regexp.MustCompile(`^(?:\s*\[?\s*\{\s*"(?:apiVersion|kind|items|metadata|spec)"\s*:|` +
		`(?:\s*(?:#.*|---.*|%YAML.*|)\n)*(?:- )?["']?(?:apiVersion|kind|items|metadata|spec)["']?:)`)
	// A volume has items too, but only a list has them at the top.
	served = regexp.MustCompile(`(?m)^items:|\A\s*(?:\[\s*\{|\{(?:\s*"(?:apiVersion|kind)"\s*:\s*"[^"]*"\s*,)*\s*"items")|` +
		`(?:^[ -]*|")(?:resourceVersion"?:\s*['"]?\d|phase"?:\s*"?[A-Z]|(?:conditions|involvedObject|regarding)"?:\s*(?:$|[\[{]))`)
	anyKind    = regexp.MustCompile(`(?m)(?:^|")kind"?: *"?[A-Z]\w+`)
	podKind    = regexp.MustCompile(`(?m)(?:^|")kind["']?:\s*["']?Pod\b`)
	apiVersion = regexp.MustCompile(`^(?:\s*(?:#.*)?\n)*\s*apiVersion: *["']?([\w./-]+)`)
	wantedKind = regexp.MustCompile(`\b(?:Node|Pod|Event|ClusterOperator|ClusterVersion|MachineConfigPool|involvedObject|nodeName|nodeInfo|DiskPressure)\b`)
)

// IsObject reports whether a text starts like a Kubernetes object or a list.
func IsObject(head []byte) bool { return objectStart.Match(head[:min(len(head), 8<<10)]) }

// IsServed reports whether an object came from an API server, and is no manifest.
func IsServed(head []byte) bool { return served.Match(head) }

// DeclaresKind reports whether a text gives its kind, as every real object does.
func DeclaresKind(text []byte) bool { return anyKind.Match(text) }

// IsPod reports whether a text declares a Pod.
func IsPod(head []byte) bool { return podKind.Match(head) }

// decode calls visit with each object and the line on which it starts. It goes on
// after an object that it cannot decode where the format allows, and returns the
// first error.
func decode(text io.Reader, visit func(*object, int)) (lines int, err error) {
	counted := &lineCounter{source: text}
	reader := bufio.NewReader(counted)
	head, _ := reader.Peek(256)
	if head = bytes.TrimSpace(head); len(head) > 0 && (head[0] == '{' || head[0] == '[') {
		err = decodeJSON(reader, visit)
	} else {
		err = decodeYAML(reader, visit)
	}
	if counted.err != nil && !errors.Is(counted.err, io.EOF) {
		err = counted.err
	}
	return counted.lines, err
}

type lineCounter struct {
	source io.Reader
	lines  int
	err    error
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	var n int
	n, c.err = c.source.Read(p)
	c.lines += bytes.Count(p[:n], []byte("\n"))
	return n, c.err
}

// tolerate notes an error of type and returns any other. Another kind of object
// may use one of our field names.
func (o *object) tolerate(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		o.mistyped = mismatch.Field
		return nil
	}
	return err
}
