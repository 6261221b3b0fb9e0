package dial

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

func startHTTP(ctx context.Context, conn net.Conn, to host.Endpoint) (session, error) {
	ready := func(context.Context, string, string) (net.Conn, error) { return conn, nil }
	transport := &http.Transport{
		DialContext: ready, DialTLSContext: ready, Protocols: new(http.Protocols),
		DisableCompression: true, MaxResponseHeaderBytes: MaxAnswer,
	}
	transport.Protocols.SetHTTP1(true)
	client, err := transport.NewClientConn(ctx, to.Scheme(), to.Authority())
	if err != nil {
		return nil, fmt.Errorf("start HTTP: %w", err)
	}
	return client, nil
}

// Stream makes a GET request as one stage, and passes the response to read,
// which must limit how much it reads. The endpoint must not be a gRPC one.
func (c *Conn) Stream(ctx context.Context, t *Trace, stage, path string, limit time.Duration, read func(*http.Response) error) error {
	return c.do(ctx, t, stage, limit, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Endpoint.Scheme()+"://"+c.Endpoint.Authority()+path, nil)
		if err != nil {
			return err
		}
		request.Header.Set("User-Agent", userAgent)
		response, err := c.session.(*http.ClientConn).RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return read(response)
	})
}

// FailingChecks picks the names from lines such as "[-]etcd failed: reason withheld".
func FailingChecks(body string) []string {
	const most, longest = 8, 80
	var names []string
	for line := range strings.Lines(body) {
		rest, failed := strings.CutPrefix(line, "[-]")
		if words := strings.Fields(rest); failed && len(words) > 0 {
			if len(names) == most {
				return append(names, "and more")
			}
			names = append(names, oneline.FromNode(words[0][:min(len(words[0]), longest)]))
		}
	}
	return names
}

// Answer is a short HTTP response.
type Answer struct {
	Code int
	Body string
}

// Get makes a GET request as one stage, and reads at most MaxAnswer bytes.
func (c *Conn) Get(ctx context.Context, t *Trace, stage, path string, limit time.Duration) (Answer, error) {
	var got Answer
	err := c.Stream(ctx, t, stage, path, limit, func(response *http.Response) error {
		body, err := readAnswer(response.Body)
		got = Answer{Code: response.StatusCode, Body: string(body)}
		return err
	})
	return got, err
}

func readAnswer(body io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(body, MaxAnswer+1))
	if len(content) > MaxAnswer {
		return nil, fmt.Errorf("%w (%d KiB)", ErrTooLong, MaxAnswer>>10)
	}
	return content, err
}
