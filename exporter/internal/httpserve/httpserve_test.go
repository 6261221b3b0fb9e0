package httpserve

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// pipes is a listener whose connections buffer nothing and obey a fake clock.
type pipes struct {
	accepted chan net.Conn
	close    func()
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p.accepted; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error { p.close(); return nil }
func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

func start(t *testing.T, handler http.HandlerFunc) (dial func(request string) net.Conn) {
	accepted := make(chan net.Conn)
	go func() {
		listener := pipes{accepted, sync.OnceFunc(func() { close(accepted) })}
		if err := Run(t.Context(), handler, nil, func(s *http.Server) error { return s.Serve(listener) }); err != nil {
			t.Error(err)
		}
	}()
	return func(request string) net.Conn {
		client, server := net.Pipe()
		accepted <- server
		if _, err := io.WriteString(client, request); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		return client
	}
}

const get = "GET / HTTP/1.0\r\n\r\n"

func TestClientThatNeverReadsIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failed := make(chan error, 1)
		dial := start(t, func(w http.ResponseWriter, _ *http.Request) {
			_, err := w.Write(make([]byte, 1<<20))
			failed <- err
		})
		began := time.Now()
		dial(get)
		if err := <-failed; err == nil || time.Since(began) > time.Minute {
			t.Errorf("the write gave %v after %s", err, time.Since(began))
		}
	})
}

func TestClientThatNeverFinishesItsRequestIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		conn := start(t, func(http.ResponseWriter, *http.Request) { t.Error("served") })("GET / HTTP/1.1\r\nHost")
		if _, err := io.ReadAll(conn); err != nil || time.Since(began) > time.Minute {
			t.Errorf("got %v after %s", err, time.Since(began))
		}
	})
}

func TestStalledClientsMakeRoomForANewOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dial := start(t, func(http.ResponseWriter, *http.Request) {})
		began, oldest := time.Now(), dial("G")
		for range 2 * MaxConnections {
			dial(get)
		}
		answer, err := io.ReadAll(dial(get))
		_, closed := oldest.Read(make([]byte, 1))
		if err != nil || len(answer) == 0 || !errors.Is(closed, io.EOF) || time.Since(began) > 0 {
			t.Errorf("after %s the new client got %q, %v and the oldest %v", time.Since(began), answer, err, closed)
		}
	})
}

func TestFailureToServeIsReturned(t *testing.T) {
	if err := Run(context.Background(), nil, nil, func(*http.Server) error { return net.ErrClosed }); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
