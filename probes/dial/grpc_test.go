package dial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/nodediag/nodediag/internal/host"
)

// statusServer answers CRI's Status with whatever answer returns.
type statusServer struct {
	cri.UnimplementedRuntimeServiceServer
	answer func(context.Context) (*cri.StatusResponse, error)
}

func (s statusServer) Status(ctx context.Context, _ *cri.StatusRequest) (*cri.StatusResponse, error) {
	return s.answer(ctx)
}

func listen(t *testing.T, address string) net.Listener {
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func serveStatus(t *testing.T, listener net.Listener, answer func(context.Context) (*cri.StatusResponse, error)) *grpc.Server {
	server := grpc.NewServer()
	cri.RegisterRuntimeServiceServer(server, statusServer{answer: answer})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return server
}

func connTo(t *testing.T, listener net.Listener) *Conn {
	var conn Conn
	conn.SetEndpoint(host.Endpoint{Address: listener.Addr().String(), GRPC: true}, time.Hour, nil)
	t.Cleanup(conn.Close)
	return &conn
}

func callStatus(t *testing.T, conn *Conn, limit time.Duration) (stages string, err error) {
	var trace Trace
	err = conn.Call(t.Context(), &trace, "status", cri.RuntimeService_Status_FullMethodName, limit, &cri.StatusRequest{}, &cri.StatusResponse{})
	for _, stage := range trace.Stages {
		stages += fmt.Sprintf("%s=%t ", stage.Name, stage.OK)
	}
	return strings.TrimSpace(stages), err
}

func TestAServersRefusalIsToldFromAFailedCall(t *testing.T) {
	for _, code := range []codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Internal} {
		listener := listen(t, "127.0.0.1:0")
		serveStatus(t, listener, func(context.Context) (*cri.StatusResponse, error) { return nil, status.Error(code, "no") })
		conn := connTo(t, listener)
		stages, err := callStatus(t, conn, time.Minute)
		if refusal, ok := errors.AsType[*CallError](err); !ok || refusal.Code != code || stages != "tcp=true status=false" || !conn.IsOpen(Pace{}) {
			t.Errorf("%s: got %v after %s", code, err, stages)
		}
	}
}

func TestFailedCallsAreSorted(t *testing.T) {
	rawServer := func(text string) func(net.Listener) {
		return func(listener net.Listener) {
			go func() {
				defer listener.Close()
				if conn, err := listener.Accept(); err == nil {
					_, _ = io.WriteString(conn, text)
					_ = conn.Close()
				}
			}()
		}
	}
	for _, c := range []struct {
		name  string
		serve func(net.Listener)
		limit time.Duration
		want  FailureKind
	}{
		{"hangs up", rawServer(""), time.Minute, Broken},
		{"is no gRPC server", rawServer("HTTP/1.1 400 Bad Request\r\n\r\n"), time.Minute, Broken},
		{"never accepts", func(l net.Listener) { t.Cleanup(func() { _ = l.Close() }) }, 50 * time.Millisecond, TimedOut},
		{"gives up at our deadline", func(l net.Listener) {
			serveStatus(t, l, func(ctx context.Context) (*cri.StatusResponse, error) { <-ctx.Done(); return nil, ctx.Err() })
		}, 50 * time.Millisecond, TimedOut},
		{"says too much", func(l net.Listener) {
			serveStatus(t, l, func(context.Context) (*cri.StatusResponse, error) {
				return &cri.StatusResponse{Info: map[string]string{"a": strings.Repeat("x", MaxAnswer)}}, nil
			})
		}, time.Minute, AgentLimit},
	} {
		listener := listen(t, "127.0.0.1:0")
		c.serve(listener)
		if _, err := callStatus(t, connTo(t, listener), c.limit); err == nil || IsCallError(err) || KindOf(err) != c.want {
			t.Errorf("a server that %s: got %v", c.name, err)
		}
	}
}

func TestEveryNewGRPCConnectionIsTimed(t *testing.T) {
	healthy := func(context.Context) (*cri.StatusResponse, error) { return &cri.StatusResponse{}, nil }
	listener := listen(t, "127.0.0.1:0")
	conn := connTo(t, listener)
	for _, stop := range []func(*grpc.Server){(*grpc.Server).Stop, (*grpc.Server).GracefulStop, (*grpc.Server).Stop} {
		server := serveStatus(t, listener, healthy)
		for _, want := range []string{"tcp=true status=true", "status=true"} {
			if stages, err := callStatus(t, conn, time.Minute); err != nil || stages != want {
				t.Fatalf("got %v after %s, want %s", err, stages, want)
			}
		}
		stop(server)
		listener = listen(t, listener.Addr().String())
	}
	_ = listener.Close()
}
