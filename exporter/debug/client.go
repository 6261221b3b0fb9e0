package debug

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// ErrNoAgent means that nothing listens on the socket.
var ErrNoAgent = errors.New("no agent is listening")

// Client asks a running agent, over its socket.
type Client struct {
	Socket string
}

// Report returns the agent's active findings.
func (c Client) Report(ctx context.Context) (model.Report, error) {
	return c.report(ctx, "/debug/findings?format=json")
}

// Cluster returns the agent's cluster view.
func (c Client) Cluster(ctx context.Context, withWorkers bool) (model.Report, error) {
	return c.report(ctx, fmt.Sprintf("/debug/cluster?format=json&workers=%t", withWorkers))
}

func (c Client) report(ctx context.Context, path string) (model.Report, error) {
	const timeout = 10 * time.Second
	var r model.Report
	err := c.get(ctx, path, timeout, func(body io.Reader) error {
		if err := json.NewDecoder(body).Decode(&r); err != nil {
			return err
		}
		if r.Version != model.ReportVersion {
			return fmt.Errorf("its report has version %d, and this program reads version %d", r.Version, model.ReportVersion)
		}
		return nil
	})
	return r, err
}

// Bundle copies a bundle from the agent to w.
func (c Client) Bundle(ctx context.Context, w io.Writer) error {
	return c.get(ctx, "/debug/bundle", bundleTimeout, func(body io.Reader) error {
		_, err := io.Copy(w, body)
		return err
	})
}

func (c Client) get(ctx context.Context, path string, timeout time.Duration, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = exchange(ctx, conn, path, read)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the agent on %s did not answer in time: %w", c.Socket, context.DeadlineExceeded)
	}
	return fmt.Errorf("asking the agent on %s: %w", c.Socket, err)
}

func (c Client) dial(ctx context.Context) (net.Conn, error) {
	if err := checkSocketPath(c.Socket); err != nil {
		return nil, fmt.Errorf("debug socket %s: %w", c.Socket, err)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.Socket)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return nil, fmt.Errorf("%w on %s", ErrNoAgent, c.Socket)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("opening %s: %w; run this as root", c.Socket, fs.ErrPermission)
	}
	return conn, err
}

func exchange(ctx context.Context, conn net.Conn, path string, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost"+path, nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, maxDetailBytes))
		return fmt.Errorf("%s: %s", response.Status, safetext.Line(strings.TrimSpace(string(reason))))
	}
	return read(response.Body)
}
