package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/nodediag/nodediag/internal/sleep"
)

const listTimeout = time.Minute

// Selection is a collection, such as /api/v1/pods, narrowed by a field selector.
type Selection struct {
	Path, Fields string
}

// Handler receives what is kept of the selected objects.
type Handler[T any] struct {
	// Listed replaces everything that came before.
	Listed           func([]T)
	Changed, Deleted func(T)
	// Status gets each failure, and nil whenever the server accepts a watch.
	Status func(error)
}

// Follow lists and watches a selection until ctx ends. Each object is decoded into
// a Wire and reduced at once, so a whole list of objects is never in memory.
func Follow[Wire, T any](ctx context.Context, c *Client, selection Selection, reduce func(*Wire) T, handler Handler[T]) {
	source := &listWatcher[T]{client: c, selection: selection, decode: decoderFor(reduce), status: handler.Status}
	// The pauses grow to between 8 and 16 s, so that a returning server is soon found.
	backoff := wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 5, Cap: 8 * time.Second}
	reflector := cache.NewReflectorWithOptions(source, &object[T]{}, store[T]{handler}, cache.ReflectorOptions{Name: selection.Path, Backoff: &backoff})
	// Failures go to Status. The reflector's own Run would log each one as well.
	_ = backoff.DelayWithReset(clock.RealClock{}, 2*time.Minute).Until(logr.NewContext(ctx, logr.Discard()), true, true, func(ctx context.Context) (bool, error) {
		_ = reflector.ListAndWatchWithContext(ctx)
		return false, nil
	})
}

// listWatcher makes the reflector's requests.
type listWatcher[T any] struct {
	// ListerWatcher stays nil: the reflector calls only the methods with a context.
	cache.ListerWatcher
	client    *Client
	selection Selection
	decode    objectDecoder[T]
	status    func(error)
	// notBefore is when the server's latest Retry-After ends.
	notBefore time.Time
}

// IsWatchListSemanticsUnSupported makes the reflector begin with a plain list,
// which every version of the API server answers.
func (*listWatcher[T]) IsWatchListSemanticsUnSupported() bool { return true }

func (l *listWatcher[T]) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	sleep.For(ctx, time.Until(l.notBefore))
	limited, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	// Version 0 is served from the API server's cache. Otherwise every node
	// would make etcd read every pod, just as the cluster comes back.
	body, err := l.open(limited, url.Values{"resourceVersion": {"0"}})
	if err != nil {
		return nil, l.fail(ctx, err)
	}
	defer body.Close()
	list, err := decodeList(body, l.decode)
	if err != nil {
		return nil, l.fail(ctx, fmt.Errorf("listing %s: %w", l.selection.Path, err))
	}
	return list, nil
}

func (l *listWatcher[T]) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	sleep.For(ctx, time.Until(l.notBefore))
	limited, cancel := context.WithTimeout(ctx, time.Duration(*options.TimeoutSeconds)*time.Second+requestTimeout)
	unanswered := time.AfterFunc(requestTimeout, cancel)
	body, err := l.open(limited, url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"},
		"resourceVersion": {options.ResourceVersion}, "timeoutSeconds": {strconv.FormatInt(*options.TimeoutSeconds, 10)},
	})
	if !unanswered.Stop() && err != nil {
		err = fmt.Errorf("the API server gave no answer within %s", requestTimeout)
	}
	if err != nil {
		cancel()
		return nil, l.fail(ctx, err)
	}
	l.status(nil)
	events := newEventDecoder(body, l.decode)
	events.close = func() { cancel(); _ = body.Close() }
	events.fail = func(err error) runtime.Object {
		if errors.Is(limited.Err(), context.Canceled) {
			return &metav1.Status{} // The reflector has stopped this watch itself.
		}
		return &l.fail(ctx, fmt.Errorf("watching %s: %w", l.selection.Path, err)).ErrStatus
	}
	return watch.NewStreamWatcherWithLogger(logr.Discard(), events, nil), nil
}

func (l *listWatcher[T]) open(ctx context.Context, query url.Values) (io.ReadCloser, error) {
	query.Set("fieldSelector", l.selection.Fields)
	body, err := l.client.open(ctx, request{method: http.MethodGet, path: l.selection.Path, query: query})
	if status, ok := errors.AsType[*statusError](err); ok {
		l.notBefore = time.Now().Add(status.retryAfter)
	}
	return body, err
}

// fail reports err, and returns what the reflector is to see of it. After a 429
// the watch goes on from its version. Anything else leads to a new list, since
// old versions mean nothing if the server comes back from a restore of etcd.
func (l *listWatcher[T]) fail(ctx context.Context, err error) *apierrors.StatusError {
	if ctx.Err() == nil && StatusCode(err) != http.StatusGone {
		l.status(err)
	}
	if StatusCode(err) == http.StatusTooManyRequests {
		return apierrors.NewTooManyRequests(err.Error(), 0)
	}
	return apierrors.NewServiceUnavailable(err.Error())
}

// store passes the reflector's changes on to a Handler.
type store[T any] struct{ handler Handler[T] }

func (s store[T]) Add(o any) error    { return s.Update(o) }
func (s store[T]) Update(o any) error { s.handler.Changed(o.(*object[T]).value); return nil }
func (s store[T]) Delete(o any) error { s.handler.Deleted(o.(*object[T]).value); return nil }
func (s store[T]) Resync() error      { return nil }

func (s store[T]) Replace(objects []any, _ string) error {
	values := make([]T, len(objects))
	for i, o := range objects {
		values[i] = o.(*object[T]).value
	}
	s.handler.Listed(values)
	return nil
}
