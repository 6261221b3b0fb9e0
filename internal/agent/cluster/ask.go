package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	// askLimit is each peer's time. All are asked at once.
	askLimit = 3 * time.Second
	// The first detailedPeers may send maxAnswer bytes, and the rest are asked to be brief.
	detailedPeers             = 12
	maxAnswer, maxBriefAnswer = 512 << 10, 24 << 10
)

// failure is how a peer did not answer.
type failure struct {
	state model.PeerState
	text  string
}

// ask makes one request, to an address that the agent knew before the view was asked for.
func (c *Client) ask(ctx context.Context, address string, isBrief bool) (*model.PeerReport, *failure) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{ConnectDone: func(_, _ string, err error) {
		connected.CompareAndSwap(false, err == nil)
	}})
	to, limit := url.URL{Scheme: c.scheme, Host: address, Path: model.PeerReportPath}, int64(maxAnswer)
	if isBrief {
		to.RawQuery, limit = "brief=1", maxBriefAnswer
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, to.String(), nil)
	if err != nil {
		return nil, &failure{model.PeerSilent, "its address cannot be used"}
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, describe(err, connected.Load())
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return nil, &failure{model.PeerTooOld, "its agent is too old to answer peers"}
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden:
		return nil, &failure{model.PeerSilent, fmt.Sprintf("its agent answers HTTP %d; it may want TLS or a password, which --cluster.http-config.file gives", response.StatusCode)}
	default:
		return nil, &failure{model.PeerSilent, fmt.Sprintf("its port answers HTTP %d", response.StatusCode)}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, describe(err, true)
	}
	if int64(len(body)) > limit {
		return nil, &failure{model.PeerSilent, fmt.Sprintf("its answer is longer than %d KiB", limit>>10)}
	}
	report, err := decode(body)
	if err != nil {
		return nil, &failure{model.PeerSilent, "its answer is not an agent's report"}
	}
	return report, nil
}

func describe(err error, connected bool) *failure {
	const longest = 200
	_, isUnknownName := errors.AsType[*net.DNSError](err)
	switch timedOut := errors.Is(err, context.DeadlineExceeded); {
	case isUnknownName:
		return &failure{model.PeerSilent, "its name does not resolve"}
	case errors.Is(err, syscall.ECONNREFUSED):
		return &failure{model.PeerSilent, "the machine is up, and refuses connections to the agent's port"}
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return &failure{model.PeerUnreachable, "there is no route to it"}
	case timedOut && !connected:
		return &failure{model.PeerUnreachable, "connections to it time out"}
	case timedOut:
		return &failure{model.PeerSilent, "its agent takes the connection, and gives no answer within " + askLimit.String()}
	}
	return &failure{model.PeerSilent, "asking its agent failed: " + safetext.Truncate(safetext.Line(err.Error()), longest)}
}

// decode reads a report without building more of its lists than a view takes, since
// two bytes of JSON can stand for a hundred of memory.
func decode(body []byte) (*model.PeerReport, error) {
	type finding struct {
		model.PeerFinding
		Evidence [maxEvidence]*model.Evidence `json:"evidence"`
	}
	var wire struct {
		model.PeerReport
		Findings     [model.MaxPeerFindings]*finding `json:"findings"`
		OutOfService [2]model.Component              `json:"out_of_service"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	report := wire.PeerReport
	if !isName(report.Node) || report.Time.IsZero() {
		return nil, errors.New("no node or no time")
	}
	for _, f := range wire.Findings {
		if f == nil {
			break
		}
		if !problemName.MatchString(string(f.Problem)) || f.Severity == 0 {
			return nil, errors.New("a finding has no problem or no severity")
		}
		for _, e := range f.Evidence {
			if e != nil {
				f.PeerFinding.Evidence = append(f.PeerFinding.Evidence, *e)
			}
		}
		report.Findings = append(report.Findings, f.PeerFinding)
	}
	for _, component := range wire.OutOfService {
		if component.IsControlPlane() {
			report.OutOfService = append(report.OutOfService, component)
		}
	}
	return &report, nil
}
