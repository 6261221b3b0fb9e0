// Package cluster reads saved API objects: nodes, pods, events, ClusterOperators
// and MachineConfigPools, in JSON or YAML. A list is decoded one item at a time,
// so its size does not matter.
package cluster

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"sigs.k8s.io/yaml"

	"github.com/nodediag/nodediag/internal/analyze/lazyre"
)

// MaxObject is the size of the largest object that is decoded. etcd stores none
// above 1.5 MiB, but indented text is several times larger.
const MaxObject = 16 << 20

var errTooLarge = fmt.Errorf("an object is larger than %d MiB", MaxObject>>20)

var (
	objectStart = lazyre.New(`^(?:\s*\[?\s*\{\s*"(?:apiVersion|kind|items|metadata|spec)"\s*:|` +
		`(?:\s*(?:#.*|---.*|%YAML.*|)\n)*(?:- )?["']?(?:apiVersion|kind|items|metadata|spec)["']?:)`)
	// A volume has items too, but only a list has them at the top.
	served = lazyre.New(`(?m)^items:|\A\s*(?:\[\s*\{|\{(?:\s*"(?:apiVersion|kind)"\s*:\s*"[^"]*"\s*,)*\s*"items")|` +
		`(?:^[ -]*|")(?:resourceVersion"?:\s*['"]?\d|phase"?:\s*"?[A-Z]|(?:conditions|involvedObject|regarding)"?:\s*(?:$|[\[{]))`)
	podKind    = lazyre.New(`(?m)(?:^|")kind["']?:\s*["']?Pod\b`)
	wantedKind = lazyre.New(`\b(?:Node|Pod|Event|ClusterOperator|MachineConfigPool|involvedObject|nodeName|nodeInfo)\b`)
)

// IsObject reports whether a text starts like a Kubernetes object or a list.
func IsObject(head []byte) bool { return objectStart().Match(head[:min(len(head), 8<<10)]) }

// IsServed reports whether an object came from an API server, and is no manifest.
func IsServed(head []byte) bool { return served().Match(head) }

// IsPod reports whether a text declares a Pod.
func IsPod(head []byte) bool { return podKind().Match(head) }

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

// decodeYAML cuts the text at document markers and at the entries of a top-level
// list, which kubectl and oc always start on a line of their own.
func decodeYAML(text *bufio.Reader, visit func(*object, int)) error {
	var piece []byte
	var first error
	start, number, indent := 1, 0, -1
	inList, atLineStart := true, true
	flush := func() {
		if len(piece) > MaxObject {
			first = cmp.Or(first, errTooLarge)
		} else if wantedKind().Match(piece) {
			var o object
			if err := yaml.Unmarshal(piece, &o); err != nil && !isTypeError(err) {
				first = cmp.Or(first, fmt.Errorf("the object at line %d: %w", start, err))
			}
			o.each(visit, start)
		}
		piece, start = piece[:0], number
	}
	for {
		line, err := text.ReadSlice('\n')
		from := len(piece)
		if content := bytes.TrimLeft(line, " "); atLineStart && len(bytes.TrimSpace(content)) > 0 && content[0] != '#' {
			number++
			depth := len(line) - len(content)
			isEntry := inList && bytes.HasPrefix(content, []byte("- ")) && (indent < 0 || depth == indent)
			switch {
			case isEntry:
				flush()
				indent = depth
				piece = append(append(piece, line[:depth]...), ' ')
				line, from = line[depth+1:], 0
			case bytes.HasPrefix(line, []byte("---")):
				flush()
				line, start, inList, indent = nil, number+1, true, -1
			case depth == 0:
				if indent >= 0 {
					flush()
				}
				inList, indent = string(bytes.TrimSpace(line)) == "items:", -1
			}
		} else if atLineStart {
			number++
		}
		if from <= MaxObject {
			piece = append(piece, line...)
		}
		if atLineStart = err == nil; err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			flush()
			return first
		}
	}
}

// isTypeError is true where another kind of object uses one of our field names.
func isTypeError(err error) bool {
	var mismatch *json.UnmarshalTypeError
	return errors.As(err, &mismatch)
}

// decodeJSON walks the top of each value by tokens, and decodes what is below.
func decodeJSON(text io.Reader, visit func(*object, int)) error {
	stream := &jsonStream{visit: visit, source: text}
	stream.Decoder = json.NewDecoder(stream)
	for {
		token, err := stream.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case token == json.Delim('['):
			err = stream.items()
		case token == json.Delim('{'):
			err = stream.top()
		case err == nil:
			err = errors.New("not an object or a list")
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("near line %d: %w", stream.line(), err)
		}
	}
}

// jsonStream keeps what the decoder has read ahead, to count lines up to its position.
type jsonStream struct {
	*json.Decoder
	visit  func(*object, int)
	source io.Reader
	// ahead starts at offset counted, with breaks line breaks before it.
	ahead   []byte
	counted int64
	breaks  int
}

func (s *jsonStream) Read(p []byte) (int, error) {
	if len(s.ahead) > MaxObject {
		return 0, errTooLarge
	}
	n, err := s.source.Read(p)
	s.ahead = append(s.ahead, p[:n]...)
	return n, err
}

// line is the line of the next value.
func (s *jsonStream) line() int {
	passed := int(min(s.InputOffset()-s.counted, int64(len(s.ahead))))
	s.breaks += bytes.Count(s.ahead[:passed], []byte("\n"))
	s.ahead, s.counted = s.ahead[passed:], s.counted+int64(passed)
	gap := len(s.ahead) - len(bytes.TrimLeft(s.ahead, " \t\r\n,"))
	return s.breaks + bytes.Count(s.ahead[:gap], []byte("\n")) + 1
}

func (s *jsonStream) items() error {
	for s.More() {
		var raw json.RawMessage
		s.line()
		if err := s.Decode(&raw); err != nil {
			return err
		}
		s.line()
		s.emit(raw, s.breaks+1-bytes.Count(raw, []byte("\n")))
	}
	_, err := s.Token()
	return err
}

func (s *jsonStream) top() error {
	s.line()
	start := s.breaks + 1
	fields := map[string]json.RawMessage{}
	for size := 0; s.More(); {
		token, err := s.Token()
		if err != nil {
			return err
		}
		if key, _ := token.(string); key != "items" {
			var raw json.RawMessage
			err = s.Decode(&raw)
			if fields[key], size = raw, size+len(key)+len(raw); size > MaxObject {
				err = errTooLarge
			}
		} else if token, err = s.Token(); token == json.Delim('[') {
			err = s.items()
		}
		if err != nil {
			return err
		}
	}
	if whole, err := json.Marshal(fields); err == nil {
		s.emit(whole, start)
	}
	_, err := s.Token()
	return err
}

func (s *jsonStream) emit(raw []byte, line int) {
	var o object
	if err := json.Unmarshal(raw, &o); err == nil || isTypeError(err) {
		o.each(s.visit, line)
	}
}
