// Package kube makes the few requests that the agent needs of the Kubernetes
// API. client-go supplies credentials and the transport; objects are small
// structs of the caller's, which keeps the typed clientset out of the binary.
package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/localfile"
)

const (
	requestTimeout = 15 * time.Second
	readLimit      = 5 * time.Second
	maxKubeconfig  = 4 << 20
	// maxObjectBytes is above the JSON form of the largest object that etcd stores.
	maxObjectBytes = 4 << 20
)

// ErrNoCredentials means that the agent was given no way to reach the API.
var ErrNoCredentials = errors.New("no API credentials")

// Client talks to one API server. It is safe for concurrent use.
type Client struct {
	// kubeconfig is empty if there is no file to read again.
	kubeconfig string
	current    atomic.Pointer[endpoint]
	loading    sync.Mutex
	reading    blocking.Gate
}

// New makes a client from a kubeconfig file or, if that is empty, from the
// pod's service account. It does not contact the server.
func New(kubeconfig string) (*Client, error) {
	client, err := Open(kubeconfig)
	if err == nil {
		err = client.Check()
	}
	if err != nil {
		return nil, err
	}
	return client, nil
}

// Open is New for a kubeconfig that may not be usable yet. The file is read for
// the first request and again after each failure, so requests fail with a
// *CredentialsError only until it and the files that it names are in place.
func Open(kubeconfig string) (*Client, error) {
	if kubeconfig == "" {
		return inCluster()
	}
	return &Client{kubeconfig: kubeconfig}, nil
}

// Check reports whether the kubeconfig can be loaded.
func (c *Client) Check() error {
	_, err := c.endpoint()
	return err
}

func (c *Client) endpoint() (*endpoint, error) {
	c.loading.Lock()
	defer c.loading.Unlock()
	old := c.current.Load()
	if old != nil && (c.kubeconfig == "" || !old.failed.Load()) {
		return old, nil
	}
	fresh, err := blocking.Call(&c.reading, readLimit, func() (*endpoint, error) { return fromFile(c.kubeconfig) })
	if err != nil {
		return nil, &CredentialsError{c.kubeconfig, err}
	}
	if old != nil && old.hung.Load() > 0 && old.content == fresh.content {
		return old, nil // The new one would wait for the same plugin.
	}
	if old != nil {
		utilnet.CloseIdleConnectionsFor(old.http.Transport)
	}
	c.current.Store(fresh)
	return fresh, nil
}

func inCluster() (*Client, error) {
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, fmt.Errorf("%w: not in a pod, and no --kubeconfig", ErrNoCredentials)
	}
	var client *Client
	if err == nil {
		client, err = ForConfig(config)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: the pod's service account is unusable: %w", ErrNoCredentials, err)
	}
	return client, nil
}

func fromFile(path string) (*endpoint, error) {
	content, err := localfile.Read(path, maxKubeconfig)
	if err != nil {
		return nil, err
	}
	file, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	if err := clientcmd.ResolveLocalPaths(file); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("its current context names no server")
	}
	if err != nil {
		return nil, err
	}
	loaded, err := newEndpoint(config)
	if err != nil {
		return nil, err
	}
	loaded.kubeconfig, loaded.content = path, string(content)
	return loaded, nil
}

// ForConfig makes a client from settings that are already loaded.
func ForConfig(config *rest.Config) (*Client, error) {
	loaded, err := newEndpoint(config)
	if err != nil {
		return nil, err
	}
	client := &Client{}
	client.current.Store(loaded)
	return client, nil
}

// CloseIdleConnections closes the connections that no request is using.
func (c *Client) CloseIdleConnections() {
	if e := c.current.Load(); e != nil {
		utilnet.CloseIdleConnectionsFor(e.http.Transport)
	}
}

// Get reads the object at path, such as /api/v1/nodes/NAME.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return exchange[T, struct{}](ctx, c, request{method: http.MethodGet, path: path}, nil)
}

// Create adds object to the collection at path.
func Create[T any](ctx context.Context, c *Client, path string, object *T) error {
	_, err := exchange[struct{}](ctx, c, request{method: http.MethodPost, path: path, contentType: "application/json"}, object)
	return err
}

// Patch applies a strategic merge patch and returns the resulting object.
func Patch[T any](ctx context.Context, c *Client, path string, patch *T) (T, error) {
	return exchange[T](ctx, c, request{method: http.MethodPatch, path: path, contentType: "application/strategic-merge-patch+json"}, patch)
}

type request struct {
	method, path, contentType, accept string
	query                             url.Values
	body                              []byte
}

func exchange[Out, In any](ctx context.Context, c *Client, r request, in *In) (out Out, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if in != nil {
		if r.body, err = json.Marshal(in); err != nil {
			return out, err
		}
	}
	body, err := c.open(ctx, r)
	if err != nil {
		return out, err
	}
	defer body.Close()
	if err := json.NewDecoder(&budget{reader: body}).Decode(&out); err != nil {
		return out, fmt.Errorf("reading %s: %w", r.path, err)
	}
	return out, nil
}

// open sends a request and returns the body of a successful answer.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	server, err := c.endpoint()
	if err != nil {
		return nil, err
	}
	target := server.base.JoinPath(r.path)
	target.RawQuery = r.query.Encode()
	httpRequest, err := http.NewRequestWithContext(ctx, r.method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	httpRequest.Header.Set("Accept", cmp.Or(r.accept, "application/json"))
	if r.contentType != "" {
		httpRequest.Header.Set("Content-Type", r.contentType)
	}
	response, err := server.do(httpRequest)
	server.failed.Store(err != nil || response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, refusal(response)
	}
	return response.Body, nil
}

var errTooLarge = fmt.Errorf("an object is larger than %d bytes", maxObjectBytes)

// budget stops a decoder from buffering an endless object.
type budget struct {
	reader io.Reader
	spent  int
}

func (b *budget) Read(p []byte) (int, error) {
	if b.spent >= maxObjectBytes {
		return 0, errTooLarge
	}
	n, err := b.reader.Read(p[:min(len(p), maxObjectBytes-b.spent)])
	b.spent += n
	return n, err
}
