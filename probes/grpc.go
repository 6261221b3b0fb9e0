package probes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// The probes make five small unary gRPC calls. The gRPC library and the
// generated types would add megabytes to the agent's resident size, so the calls
// are made over net/http, and tests hold them to the real servers.

const (
	grpcHeaderSize    = 5
	grpcUnimplemented = "12"
)

// callError is a server's own refusal of a call, so it proves that it answers.
type callError struct{ method, code, text string }

func (e *callError) Error() string {
	return fmt.Sprintf("%s: gRPC status %s: %s", e.method, e.code, safetext.Quote(e.text))
}

func isCallError(err error) bool {
	_, ok := errors.AsType[*callError](err)
	return ok
}

// call makes one unary call and returns the reply.
func (l *link) call(ctx context.Context, t *trace, stage, method string, argument []byte, limit time.Duration) (message, error) {
	frame := binary.BigEndian.AppendUint32([]byte{0}, uint32(len(argument))) //nolint:gosec // Arguments are a few bytes.
	frame = append(frame, argument...)
	var reply message
	var refusal error
	err := l.do(ctx, t, request{
		stage: stage, limit: limit,
		build: func(ctx context.Context, base string) (*http.Request, error) {
			outgoing, err := http.NewRequestWithContext(ctx, http.MethodPost, base+method, bytes.NewReader(frame))
			if err == nil {
				outgoing.Header.Set("Content-Type", "application/grpc")
				outgoing.Header.Set("Te", "trailers")
			}
			return outgoing, err
		},
		read: func(response *http.Response) error {
			body, err := readAnswer(response.Body)
			if err != nil {
				return err
			}
			// A call that fails at once has its trailers among the headers.
			field := func(name string) string { return cmp.Or(response.Trailer.Get(name), response.Header.Get(name)) }
			if code := field("Grpc-Status"); code != "0" {
				text, _ := url.PathUnescape(field("Grpc-Message"))
				refusal = &callError{method: stage, code: cmp.Or(code, "none"), text: cmp.Or(text, response.Status)}
				return nil
			}
			reply, err = unframe(body)
			return err
		},
	})
	if err == nil && refusal != nil {
		t.reject()
		return nil, refusal
	}
	return reply, err
}

var errMalformed = errors.New("malformed gRPC reply")

func unframe(body []byte) (message, error) {
	if len(body) < grpcHeaderSize || body[0] != 0 || int64(binary.BigEndian.Uint32(body[1:])) != int64(len(body)-grpcHeaderSize) {
		return nil, errMalformed
	}
	reply := message(body[grpcHeaderSize:])
	if !reply.walk(func(protowire.Number, protowire.Type, []byte) {}) {
		return nil, errMalformed
	}
	return reply, nil
}

// message is an encoded protocol buffer. A missing field reads as zero.
type message []byte

// walk visits each field's encoded value, and reports whether m is well formed.
func (m message) walk(visit func(protowire.Number, protowire.Type, []byte)) bool {
	for len(m) > 0 {
		number, wireType, tagSize := protowire.ConsumeTag(m)
		if tagSize < 0 {
			return false
		}
		size := protowire.ConsumeFieldValue(number, wireType, m[tagSize:])
		if size < 0 {
			return false
		}
		visit(number, wireType, m[tagSize:tagSize+size])
		m = m[tagSize+size:]
	}
	return true
}

func (m message) uint(field protowire.Number) (value uint64) {
	m.walk(func(number protowire.Number, wireType protowire.Type, encoded []byte) {
		if number == field && wireType == protowire.VarintType {
			value, _ = protowire.ConsumeVarint(encoded)
		}
	})
	return value
}

// all returns the values of a repeated field of messages or strings.
func (m message) all(field protowire.Number) (values []message) {
	m.walk(func(number protowire.Number, wireType protowire.Type, encoded []byte) {
		if number == field && wireType == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(encoded)
			values = append(values, value)
		}
	})
	return values
}

// one returns the value of a message or string field.
func (m message) one(field protowire.Number) message {
	if values := m.all(field); len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}

func encodeField(field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), value)
}
