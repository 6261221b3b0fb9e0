// Command demo runs the real agent over a scratch node directory, causes real
// faults there and prints what its endpoint says. It needs no root and no cluster.
package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "nodediag-demo")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	fmt.Println("Building the agent, and starting it over a scratch node directory...")
	node := harness.Node{Dir: dir, Root: filepath.Join(dir, "node")}
	if node.Binary, err = harness.Build(dir); err != nil {
		return err
	}
	apiserver := newAPIServer()
	defer apiserver.Close()

	const etcd = harness.ManifestDir + "/etcd.yaml"
	// The scratch node runs no etcd or kubelet, so there is none to probe.
	settings := filepath.Join(dir, "nodediag.yaml")
	if err := errors.Join(
		node.AddLogs(),
		node.Write(etcd, harness.Manifest("etcd", "etcd", "--data-dir=/var/lib/etcd", "--snapshot-count=20000")),
		os.WriteFile(settings, []byte("sources: {etcd: false, kubelet: false, runtime: false, exec: false, certificates: false}\n"), 0o600),
	); err != nil {
		return err
	}
	agent, err := node.Start("--config.file="+settings, "--apiserver.address="+apiserver.Listener.Addr().String())
	if err != nil {
		return err
	}
	defer agent.Stop(syscall.SIGTERM)

	old := harness.Manifest("etcd", "etcd", "--data-dir=/var/lib/etcd", "--snapshot-count=10000")
	for _, s := range []step{
		{"A healthy node", func() error { return nil }, ""},
		{"A tool leaves a backup beside etcd's manifest", func() error { return node.Write(etcd+".mcdorig", old) }, "StaticPodStrayFile"},
		{"The backup is removed", func() error { return os.Remove(node.Path(etcd + ".mcdorig")) }, ""},
		{"The API server's port accepts connections, but never answers", apiserver.hang, "APIServerTimeout"},
	} {
		if err := s.show(ctx, agent); err != nil {
			return err
		}
	}
	return nil
}

// step is one change to the node, and the root cause that should follow from it.
type step struct {
	title string
	do    func() error
	want  model.ProblemName
}

func (s step) show(ctx context.Context, agent *harness.Agent) error {
	const limit, poll = time.Minute, 50 * time.Millisecond
	start := time.Now()
	if err := s.do(); err != nil {
		return err
	}
	for {
		r, err := agent.Report()
		if err != nil {
			return errors.Join(ctx.Err(), err)
		}
		if s.want == "" && !r.Troubled() || slices.ContainsFunc(r.Findings, func(f model.Finding) bool { return f.Problem == s.want }) {
			break
		}
		if time.Since(start) > limit {
			return fmt.Errorf("%s: after %s the findings are %+v", s.title, limit, r.Findings)
		}
		time.Sleep(poll)
	}
	fmt.Printf("\n=== %s (%.1f s)\n\n$ curl --unix-socket %s http://localhost/debug/findings\n",
		s.title, time.Since(start).Seconds(), agent.Socket())
	text, err := agent.Get("/debug/findings")
	if err != nil {
		return err
	}
	fmt.Print(text)
	scrape, err := agent.Get("/metrics")
	if s.want != "" {
		fmt.Printf("\n$ curl -s http://%s/metrics | grep ^nodediag_finding_info\n", agent.MetricsAddress)
		for line := range strings.Lines(scrape) {
			if strings.HasPrefix(line, "nodediag_finding_info") {
				fmt.Print(line)
			}
		}
	}
	return err
}

// apiServer answers health checks over TLS until it is told to hang.
type apiServer struct {
	*httptest.Server
	hung atomic.Bool
}

func newAPIServer() *apiServer {
	s := &apiServer{Server: httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "ok")
	}))}
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.TLS = &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if s.hung.Load() {
			_, _ = io.Copy(io.Discard, hello.Conn) // until the client gives up
			return nil, net.ErrClosed
		}
		return nil, nil
	}}
	s.StartTLS()
	return s
}

func (s *apiServer) hang() error {
	s.hung.Store(true)
	s.CloseClientConnections()
	return nil
}
