package dial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// CallError is a server's own refusal of a call, so it proves that it answers.
type CallError struct {
	Code        codes.Code
	stage, text string
}

func (e *CallError) Error() string {
	return fmt.Sprintf("%s: gRPC status %d: %s", e.stage, e.Code, safetext.Quote(e.text))
}

// IsCallError reports whether err is a server's own refusal of a call.
func IsCallError(err error) bool {
	_, ok := errors.AsType[*CallError](err)
	return ok
}

// Call makes one unary call as one stage, and reads at most MaxAnswer bytes.
// The endpoint must be a gRPC one.
func (c *Conn) Call(ctx context.Context, t *Trace, stage, method string, limit time.Duration, request, reply proto.Message) error {
	var refusal error
	err := c.do(ctx, t, stage, limit, func(ctx context.Context) error {
		s := c.session.(*grpcSession)
		err := s.client.Invoke(ctx, method, request, reply)
		if err == nil {
			return nil
		}
		// gRPC turns every failure into a status, also one that no server sent.
		got := status.Convert(err)
		if got.Code() == codes.ResourceExhausted && strings.Contains(got.Message(), "larger than max") {
			return fmt.Errorf("%w (%d KiB)", ErrTooLong, MaxAnswer>>10)
		}
		// The server is told the deadline, and may answer before our own timer fires.
		if deadline, _ := ctx.Deadline(); !time.Now().Before(deadline) {
			return context.DeadlineExceeded
		}
		if cause := cmp.Or(ctx.Err(), s.conn.failure()); cause != nil {
			return cause
		}
		if s.client.GetState() != connectivity.Ready || strings.HasPrefix(got.Message(), "stream terminated by RST_STREAM") {
			return errors.New(got.Message())
		}
		refusal = &CallError{Code: got.Code(), stage: stage, text: got.Message()}
		return nil
	})
	if err == nil && refusal != nil {
		t.FailLastStage()
		return refusal
	}
	return err
}

// grpcSession is a gRPC client on a connection that is already made. The client
// cannot make another, since its stages would not be timed.
type grpcSession struct {
	client *grpc.ClientConn
	conn   *watchedConn
}

var errConnectionEnded = errors.New("the server has ended the connection")

func startGRPC(_ context.Context, conn net.Conn, to host.Endpoint) (session, error) {
	const bufferSize = 4 << 10
	watched := &watchedConn{Conn: conn, failed: make(chan struct{})}
	var used atomic.Bool
	security := insecure.NewCredentials()
	if to.Secure {
		security = finishedTLS{security}
	}
	client, err := grpc.NewClient("passthrough:///"+to.Authority(),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if used.Swap(true) {
				return nil, errConnectionEnded
			}
			return watched, nil
		}),
		grpc.WithTransportCredentials(security), grpc.WithUserAgent(userAgent),
		grpc.WithDisableRetry(), grpc.WithIdleTimeout(0),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxAnswer)), grpc.WithMaxHeaderListSize(MaxAnswer),
		grpc.WithReadBufferSize(bufferSize), grpc.WithWriteBufferSize(bufferSize),
		// Fixed windows spare the pings that would size them.
		grpc.WithStaticStreamWindowSize(MaxAnswer), grpc.WithStaticConnWindowSize(MaxAnswer),
	)
	if err != nil {
		return nil, fmt.Errorf("start gRPC: %w", err)
	}
	return &grpcSession{client: client, conn: watched}, nil
}

func (s *grpcSession) Err() error {
	if s.client.GetState() != connectivity.Ready {
		return errConnectionEnded
	}
	return s.conn.failure()
}

func (s *grpcSession) Close() error {
	// The client closes the connection only if it has come to use it.
	return errors.Join(s.client.Close(), s.conn.Close())
}

// finishedTLS tells gRPC that the connection has had its handshake, so that
// requests name the scheme https.
type finishedTLS struct {
	credentials.TransportCredentials
}

func (finishedTLS) Info() credentials.ProtocolInfo {
	return credentials.ProtocolInfo{SecurityProtocol: "tls"}
}

// watchedConn keeps the error that ended a connection, of which gRPC passes on
// only the text.
type watchedConn struct {
	net.Conn
	once   sync.Once
	failed chan struct{}
	err    error
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	// A connection that gRPC itself has closed says nothing about the server.
	if err != nil && !errors.Is(err, net.ErrClosed) {
		c.fail(err)
	}
	return n, err
}

func (c *watchedConn) Write(p []byte) (int, error) {
	const readerLimit = 100 * time.Millisecond
	n, err := c.Conn.Write(p)
	if err != nil && !errors.Is(err, net.ErrClosed) {
		// The server may have said why it hung up, as with a TLS alert.
		select {
		case <-c.failed:
		case <-time.After(readerLimit):
			c.fail(err)
		}
	}
	return n, err
}

func (c *watchedConn) fail(err error) {
	c.once.Do(func() {
		c.err = err
		close(c.failed)
	})
}

func (c *watchedConn) failure() error {
	select {
	case <-c.failed:
		return c.err
	default:
		return nil
	}
}
