package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	listTimeout  = time.Minute
	minWatchTime = 5 * time.Minute
)

// Selection is a collection, such as /api/v1/pods, narrowed by a field selector.
type Selection struct {
	Path, Fields string
}

type metadata struct {
	ResourceVersion string `json:"resourceVersion"`
}

// List passes each selected object to visit, one at a time so that the whole
// list is never in memory. It returns the version to watch from.
func List[T any](ctx context.Context, c *Client, selection Selection, visit func(*T)) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	// Version 0 is served from the API server's cache. Otherwise every node
	// would make etcd read every pod, just as the cluster comes back.
	query := url.Values{"fieldSelector": {selection.Fields}, "resourceVersion": {"0"}}
	body, err := c.open(ctx, request{method: http.MethodGet, path: selection.Path, query: query})
	if err != nil {
		return "", err
	}
	defer body.Close()
	if version, err = decodeList(body, visit); err != nil {
		return "", fmt.Errorf("listing %s: %w", selection.Path, err)
	}
	return version, nil
}

func decodeList[T any](body io.Reader, visit func(*T)) (string, error) {
	limited := &budget{reader: body}
	decoder := json.NewDecoder(limited)
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return "", errors.Join(errors.New("the answer is no JSON object"), err)
	}
	var list metadata
	for decoder.More() {
		key, err := decoder.Token()
		switch {
		case err != nil:
		case key == "metadata":
			err = decoder.Decode(&list)
		case key == "items":
			err = decodeItems(decoder, limited, visit)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return "", err
		}
	}
	if _, err := decoder.Token(); err != nil {
		return "", fmt.Errorf("the answer is cut short: %w", err)
	}
	if list.ResourceVersion == "" {
		return "", errors.New("the answer has no resourceVersion")
	}
	return list.ResourceVersion, nil
}

func decodeItems[T any](decoder *json.Decoder, limited *budget, visit func(*T)) error {
	token, err := decoder.Token()
	if err != nil || token == nil {
		return err
	}
	if token != json.Delim('[') {
		return errors.New("items is no array")
	}
	for decoder.More() {
		limited.spent = 0
		var item T
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		visit(&item)
	}
	_, err = decoder.Token()
	return err
}

// Watcher receives the changes to a selection.
type Watcher[T any] struct {
	// Opened is called once the server has accepted the watch.
	Opened           func()
	Changed, Deleted func(*T)
}

// Watch follows the changes after version until the server ends the watch,
// which it does every few minutes. It returns the version to go on from, also
// with an error. Status 410 means that only a new List can catch up.
func Watch[T any](ctx context.Context, c *Client, selection Selection, version string, watcher Watcher[T]) (string, error) {
	lifetime := minWatchTime + rand.N(minWatchTime)
	ctx, cancel := context.WithTimeout(ctx, lifetime+requestTimeout)
	defer cancel()
	query := url.Values{
		"fieldSelector": {selection.Fields}, "resourceVersion": {version}, "watch": {"true"},
		"allowWatchBookmarks": {"true"}, "timeoutSeconds": {strconv.Itoa(int(lifetime.Seconds()))},
	}
	unanswered := time.AfterFunc(requestTimeout, cancel)
	body, err := c.open(ctx, request{method: http.MethodGet, path: selection.Path, query: query})
	if !unanswered.Stop() && err != nil {
		return version, fmt.Errorf("the API server gave no answer within %s", requestTimeout)
	}
	if err != nil {
		return version, err
	}
	defer body.Close()
	watcher.Opened()
	if version, err = decodeChanges(body, version, watcher); err != nil {
		return version, fmt.Errorf("watching %s: %w", selection.Path, err)
	}
	return version, nil
}

func decodeChanges[T any](body io.Reader, version string, watcher Watcher[T]) (string, error) {
	limited := &budget{reader: body}
	decoder := json.NewDecoder(limited)
	for {
		limited.spent = 0
		var change struct {
			Type   string          `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		if err := decoder.Decode(&change); errors.Is(err, io.EOF) {
			return version, nil
		} else if err != nil {
			return version, err
		}
		var header struct {
			statusError
			Metadata metadata `json:"metadata"`
		}
		if err := json.Unmarshal(change.Object, &header); err != nil {
			return version, err
		}
		deliver := watcher.Changed
		switch change.Type {
		case "ERROR":
			return version, &header.statusError
		case "DELETED":
			deliver = watcher.Deleted
			fallthrough
		case "ADDED", "MODIFIED":
			var object T
			if err := json.Unmarshal(change.Object, &object); err != nil {
				return version, err
			}
			deliver(&object)
		}
		if header.Metadata.ResourceVersion != "" {
			version = header.Metadata.ResourceVersion
		}
	}
}
