// Package kube makes the few requests that the agent needs of the Kubernetes
// API. client-go supplies credentials and the transport; objects are small
// structs of the caller's, which keeps the typed clientset out of the binary.
package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	requestTimeout = 15 * time.Second
	// maxObjectBytes is above the JSON form of the largest object that etcd stores.
	maxObjectBytes = 4 << 20
)

// ErrNoCredentials means that the agent was given no way to reach the API.
var ErrNoCredentials = errors.New("no API credentials")

// Client talks to one API server. It is safe for concurrent use.
type Client struct {
	http *http.Client
	base *url.URL
}

// New makes a client from a kubeconfig file or, if that is empty, from the
// pod's service account. It does not contact the server.
func New(kubeconfig string) (*Client, error) {
	if kubeconfig == "" {
		return inCluster()
	}
	client, err := fromFile(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s: %w", kubeconfig, err)
	}
	return client, nil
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

func fromFile(path string) (*Client, error) {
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
	return ForConfig(config)
}

// ForConfig makes a client from settings that are already loaded.
func ForConfig(config *rest.Config) (*Client, error) {
	config.UserAgent = "nodediag"
	// A decompressor would cost more memory than one node's pods take.
	config.DisableCompression = true
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	// The transport adds the token to every request, wherever it goes.
	refuseRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{http: &http.Client{Transport: transport, CheckRedirect: refuseRedirect}, base: base}, nil
}

// CloseIdleConnections closes the connections that no request is using.
func (c *Client) CloseIdleConnections() { utilnet.CloseIdleConnectionsFor(c.http.Transport) }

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
	method, path, contentType string
	query                     url.Values
	body                      []byte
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
	target := c.base.JoinPath(r.path)
	target.RawQuery = r.query.Encode()
	httpRequest, err := http.NewRequestWithContext(ctx, r.method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	httpRequest.Header.Set("Accept", "application/json")
	if r.contentType != "" {
		httpRequest.Header.Set("Content-Type", r.contentType)
	}
	response, err := c.http.Do(httpRequest)
	if urlError, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s: %w", c.base.Host, urlError.Err)
	} else if err != nil {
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
