package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// object carries a reduced value through the reflector. Of its metadata only the
// resource version is set. The value is never changed, so copies may share it.
type object[T any] struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	value T
}

func (o *object[T]) DeepCopyObject() runtime.Object { return new(*o) }

type objectList[T any] struct {
	metav1.TypeMeta
	metav1.ListMeta
	Items []*object[T]
}

func (l *objectList[T]) DeepCopyObject() runtime.Object {
	return &objectList[T]{ListMeta: l.ListMeta, Items: slices.Clone(l.Items)}
}

type metadata struct {
	ResourceVersion string `json:"resourceVersion"`
}

type objectDecoder[T any] func(json.RawMessage) (*object[T], error)

func decoderFor[Wire, T any](reduce func(*Wire) T) objectDecoder[T] {
	return func(raw json.RawMessage) (*object[T], error) {
		var header struct {
			Metadata metadata `json:"metadata"`
		}
		var wire Wire
		if err := errors.Join(json.Unmarshal(raw, &header), json.Unmarshal(raw, &wire)); err != nil {
			return nil, err
		}
		return &object[T]{ObjectMeta: metav1.ObjectMeta{ResourceVersion: header.Metadata.ResourceVersion}, value: reduce(&wire)}, nil
	}
}

// decodeList reads one item at a time. client-go would hold the whole answer,
// which can be larger than the agent's memory.
func decodeList[T any](body io.Reader, decode objectDecoder[T]) (*objectList[T], error) {
	limited := &budget{reader: body}
	decoder := json.NewDecoder(limited)
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return nil, errors.Join(errors.New("the answer is no JSON object"), err)
	}
	var (
		header metadata
		items  []*object[T]
	)
	for decoder.More() {
		key, err := decoder.Token()
		switch {
		case err != nil:
		case key == "metadata":
			err = decoder.Decode(&header)
		case key == "items":
			items, err = decodeItems(decoder, limited, decode)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return nil, err
		}
	}
	if _, err := decoder.Token(); err != nil {
		return nil, fmt.Errorf("the answer is cut short: %w", err)
	}
	if header.ResourceVersion == "" {
		return nil, errors.New("the answer has no resourceVersion")
	}
	return &objectList[T]{ListMeta: metav1.ListMeta{ResourceVersion: header.ResourceVersion}, Items: items}, nil
}

func decodeItems[T any](decoder *json.Decoder, limited *budget, decode objectDecoder[T]) (items []*object[T], _ error) {
	token, err := decoder.Token()
	if err != nil || token == nil {
		return nil, err
	}
	if token != json.Delim('[') {
		return nil, errors.New("items is no array")
	}
	for decoder.More() {
		limited.spent = 0
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return nil, err
		}
		item, err := decode(raw)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err = decoder.Token()
	return items, err
}

// eventDecoder is the watch.Decoder for the body of a watch.
type eventDecoder[T any] struct {
	limited *budget
	events  *json.Decoder
	decode  objectDecoder[T]
	close   func()
	// fail turns an error into the last event. The stream watcher would take a
	// timeout or a cut connection for the ordinary end of a watch.
	fail   func(error) runtime.Object
	failed bool
}

func newEventDecoder[T any](body io.Reader, decode objectDecoder[T]) *eventDecoder[T] {
	limited := &budget{reader: body}
	return &eventDecoder[T]{limited: limited, events: json.NewDecoder(limited), decode: decode}
}

func (d *eventDecoder[T]) Close() { d.close() }

// Decode returns no error but io.EOF.
func (d *eventDecoder[T]) Decode() (watch.EventType, runtime.Object, error) {
	if d.failed {
		return "", nil, io.EOF
	}
	kind, decoded, err := d.next()
	if errors.Is(err, io.EOF) {
		return "", nil, io.EOF
	}
	if d.failed = err != nil; d.failed {
		return watch.Error, d.fail(err), nil
	}
	return kind, decoded, nil
}

func (d *eventDecoder[T]) next() (watch.EventType, *object[T], error) {
	d.limited.spent = 0
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := d.events.Decode(&event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		var status statusError
		if err := json.Unmarshal(event.Object, &status); err != nil {
			return "", nil, err
		}
		return "", nil, &status
	}
	decoded, err := d.decode(event.Object)
	return event.Type, decoded, err
}
