package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// credentialLimit is how long a request waits for a credential plugin. It is
// below requestTimeout, so that the plugin is named and not the server.
const credentialLimit = 10 * time.Second

var errPluginHangs = fmt.Errorf("the credential plugin has not answered within %s", credentialLimit)

// CredentialsError says that a request failed for want of usable credentials,
// whatever state the server is in.
type CredentialsError struct {
	// Kubeconfig is empty for the pod's own credentials.
	Kubeconfig string
	Err        error
}

func (e *CredentialsError) Error() string { return e.source() + ": " + e.Err.Error() }
func (e *CredentialsError) Unwrap() error { return e.Err }

func (e *CredentialsError) source() string {
	if e.Kubeconfig == "" {
		return "the pod's service account"
	}
	return "kubeconfig " + e.Kubeconfig
}

// endpoint is a server, with the credentials for it.
type endpoint struct {
	http *http.Client
	base *url.URL
	// kubeconfig and content are the path and text of the file that it came from.
	kubeconfig, content string
	// hung counts the requests that were given up on and still wait for the plugin.
	hung atomic.Int32
	// failed says that the latest request did, so that the files are worth reading again.
	failed atomic.Bool
}

func newEndpoint(config *rest.Config) (*endpoint, error) {
	config.UserAgent = "nodediag"
	// A decompressor would cost more memory than one node's pods take.
	config.DisableCompression = true
	// This goes below the layer that adds credentials.
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return wire{next} })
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
	return &endpoint{http: &http.Client{Transport: transport, CheckRedirect: refuseRedirect}, base: base}, nil
}

// progress follows one request. Its timer runs while the request is not with the server.
type progress struct {
	timer *time.Timer
	sent  atomic.Bool
}

type progressKey struct{}

// wire notes when a request has its credentials and goes to the server.
type wire struct{ next http.RoundTripper }

func (w wire) RoundTrip(r *http.Request) (*http.Response, error) {
	if p, ok := r.Context().Value(progressKey{}).(*progress); ok {
		p.sent.Store(true)
		p.timer.Stop()
		defer p.timer.Reset(credentialLimit) // A 401 runs the plugin again.
	}
	return w.next.RoundTrip(r)
}

// WrappedRoundTripper lets idle connections be found and closed.
func (w wire) WrappedRoundTripper() http.RoundTripper { return w.next }

// do sends a request. client-go runs a credential plugin with no time limit and
// cannot be interrupted then, so such a request is left behind. No further one
// is started until it returns.
func (e *endpoint) do(r *http.Request) (*http.Response, error) {
	if e.hung.Load() > 0 {
		return nil, &CredentialsError{e.kubeconfig, errPluginHangs}
	}
	p := &progress{timer: time.NewTimer(credentialLimit)}
	defer p.timer.Stop()
	type result struct {
		response *http.Response
		err      error
	}
	done, left := make(chan result), make(chan struct{})
	var sending sync.WaitGroup
	sending.Go(func() {
		response, err := e.http.Do(r.WithContext(context.WithValue(r.Context(), progressKey{}, p)))
		select {
		case done <- result{response, err}:
		case <-left:
			if err == nil {
				_ = response.Body.Close()
			}
		}
	})
	defer close(left)
	select {
	case got := <-done:
		if urlError, ok := errors.AsType[*url.Error](got.err); ok {
			if !p.sent.Load() {
				return nil, &CredentialsError{e.kubeconfig, urlError.Err}
			}
			return nil, fmt.Errorf("%s: %w", e.base.Host, urlError.Err)
		}
		return got.response, got.err
	case <-r.Context().Done():
		return nil, fmt.Errorf("%s: %w", e.base.Host, r.Context().Err())
	case <-p.timer.C:
		e.hung.Add(1)
		go func() {
			sending.Wait()
			e.hung.Add(-1)
		}()
		return nil, &CredentialsError{e.kubeconfig, errPluginHangs}
	}
}
