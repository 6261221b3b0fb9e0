package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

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
	if o.tolerate(json.Unmarshal(raw, &o)) == nil {
		o.each(s.visit, line)
	}
}
