package kube_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/test/harness/kubetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object struct {
	Name string `json:"name"`
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestKubeconfig(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/prefix/moved" {
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
			return
		}
		fmt.Fprintf(w, `{"name": "%s %s"}`, r.URL.Path, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "ca.crt"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	write(t, filepath.Join(dir, "token"), "secret")
	write(t, filepath.Join(dir, "config"), `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
users: [{name: u, user: {tokenFile: token}}]
clusters: [{name: c, cluster: {certificate-authority: ca.crt, server: "`+server.URL+`/prefix"}}]`)

	client, err := kube.New(filepath.Join(dir, "config"))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := kube.Get[object](t.Context(), client, "/api/v1"); err != nil || got.Name != "/prefix/api/v1 Bearer secret" {
		t.Errorf("got %q, %v", got.Name, err)
	}
	if _, err := kube.Get[object](t.Context(), client, "/moved"); kube.StatusCode(err) != http.StatusFound {
		t.Errorf("the token followed a redirect: %v", err)
	}
}

func TestNoClient(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	if _, err := kube.New(""); !errors.Is(err, kube.ErrNoCredentials) || !strings.Contains(err.Error(), "--kubeconfig") {
		t.Errorf("outside a pod: %v", err)
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "empty"), "")
	write(t, filepath.Join(dir, "broken"), "clusters: [")
	for name, want := range map[string]string{"missing": "no such file", "empty": "names no server", "broken": "yaml"} {
		_, err := kube.New(filepath.Join(dir, name))
		if err == nil || errors.Is(err, kube.ErrNoCredentials) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestServerThatMisbehaves(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"refuses": {func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"kind": "Status", "message": "pods is forbidden\u001b"}`, http.StatusForbidden)
		}, `403 Forbidden: pods is forbidden\x1b`},
		"is silent": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, ""},
		"drips": {func(w http.ResponseWriter, r *http.Request) {
			for ; r.Context().Err() == nil; <-time.After(time.Second) {
				fmt.Fprint(w, " ")
				w.(http.Flusher).Flush()
			}
		}, "deadline exceeded"},
		"never ends": {func(w http.ResponseWriter, _ *http.Request) {
			for _, err := io.WriteString(w, `{"items": [{"name": "`); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("x", 1<<16))
			}
		}, "larger than"},
		"stops short": {func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"metadata": {"resourceVersion": "1"}, "items": [{}]`)
		}, "EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, getError := kube.Get[object](t.Context(), kubetest.InMemory(t, test.handler), "/pods")
				_, listError := followUntilFailure(t, test.handler)
				_, watchError := followUntilFailure(t, listing("", test.handler))
				for _, err := range []error{getError, listError, watchError} {
					if err == nil || !strings.Contains(err.Error(), test.want) {
						t.Errorf("got %v, want %q", err, test.want)
					}
				}
				time.Sleep(2 * time.Second) // The handlers notice.
			})
		})
	}
}

func TestListLargerThanAnObjectMayBe(t *testing.T) {
	const items = 100
	item := fmt.Sprintf(`{"name": %q},`, strings.Repeat("x", 50_000))
	listed, err := followUntilFailure(t, listing(strings.Repeat(item, items-1)+"{}", http.NotFound))
	if listed != items || kube.StatusCode(err) != http.StatusNotFound {
		t.Errorf("got %d items, then %v", listed, err)
	}
}

// listing answers lists with items, and leaves watches to a handler.
func listing(items string, watch http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("watch") {
			watch(w, r)
			return
		}
		fmt.Fprintf(w, `{"kind": "List", "items": [%s], "metadata": {"resourceVersion": "9"}}`, items)
	}
}

func followUntilFailure(t *testing.T, server http.HandlerFunc) (listed int, failure error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	failed := make(chan error, 1)
	kube.Follow(ctx, kubetest.InMemory(t, server), kube.Selection{Path: "/pods"}, func(o *object) string { return o.Name }, kube.Handler[string]{
		Listed: func(all []string) { listed = len(all) }, Changed: func(string) {}, Deleted: func(string) {},
		Status: func(err error) {
			if err != nil && ctx.Err() == nil {
				failed <- err
				cancel()
			}
		},
	})
	select {
	case failure = <-failed:
	default:
	}
	return listed, failure
}

// kubeconfigFor returns a kubeconfig for a new server, which answers with the token that it got.
func kubeconfigFor(t *testing.T, user string) string {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer old" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"name": %q}`, r.Header.Get("Authorization"))
	}))
	t.Cleanup(server.Close)
	return `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
users: [{name: u, user: ` + user + `}]
clusters: [{name: c, cluster: {insecure-skip-tls-verify: true, server: "` + server.URL + `"}}]`
}

func TestAKubeconfigIsLoadedOnceItIsThereAndAgainWhenReplaced(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "config")
	client, err := kube.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer client.CloseIdleConnections()
	get := func() (object, error) { return kube.Get[object](t.Context(), client, "/") }
	for _, next := range []func(){
		func() { write(t, path, "token: hunter2: [") },
		func() { write(t, path, kubeconfigFor(t, "{tokenFile: token}")) },
		func() { write(t, filepath.Join(dir, "token"), "old") },
	} {
		_, err := get()
		if _, ok := errors.AsType[*kube.CredentialsError](err); !ok || !strings.Contains(safetext.Public(kube.Describe(err)), path) {
			t.Errorf("got %v", err)
		}
		next()
	}
	if _, err := get(); kube.StatusCode(err) != http.StatusUnauthorized {
		t.Errorf("got %v", err)
	}
	write(t, path, kubeconfigFor(t, "{token: new}"))
	if got, err := get(); err != nil || got.Name != "Bearer new" {
		t.Errorf("got %q, %v", got.Name, err)
	}
}

func TestCredentialsThatHangAreNamedAndHoldOneRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plugin := hangingPlugin{calls: new(atomic.Int32), release: make(chan struct{})}
		if err := rest.RegisterAuthProviderPlugin(plugin.name(), func(string, map[string]string, rest.AuthProviderConfigPersister) (rest.AuthProvider, error) {
			return plugin, nil
		}); err != nil {
			t.Fatal(err)
		}
		client, err := kube.ForConfig(&rest.Config{
			Host: "http://apiserver.invalid", AuthProvider: &api.AuthProviderConfig{Name: plugin.name()},
			Transport: kubetest.Transport(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })),
		})
		if err != nil {
			t.Fatal(err)
		}
		for range 3 {
			if _, err := kube.Get[object](t.Context(), client, "/"); err == nil || !strings.Contains(err.Error(), "credential plugin has not answered") {
				t.Errorf("got %v", err)
			}
		}
		if calls := plugin.calls.Load(); calls != 1 {
			t.Errorf("%d requests wait", calls)
		}
		close(plugin.release)
		synctest.Wait()
		if _, err := kube.Get[object](t.Context(), client, "/"); err != nil {
			t.Error(err)
		}
	})
}

// hangingPlugin ignores a request's context, as client-go does while a plugin runs.
type hangingPlugin struct {
	next    http.RoundTripper
	calls   *atomic.Int32
	release chan struct{}
}

func (p hangingPlugin) name() string { return fmt.Sprintf("hang-%p", p.calls) }
func (p hangingPlugin) Login() error { return nil }

func (p hangingPlugin) WrapTransport(next http.RoundTripper) http.RoundTripper {
	p.next = next
	return p
}

func (p hangingPlugin) RoundTrip(r *http.Request) (*http.Response, error) {
	p.calls.Add(1)
	<-p.release
	return p.next.RoundTrip(r)
}
