package alertmanager

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	prommodel "github.com/prometheus/common/model"

	"github.com/nodediag/nodediag/exporter/internal/delivery"
	"github.com/nodediag/nodediag/internal/sleep"
)

const (
	postTimeout = 10 * time.Second
	// minInterval spaces out the posts when findings change all the time.
	minInterval = 500 * time.Millisecond
	// skewLimit is more than the answer's delay and the rounding of its date explain.
	skewLimit = 15 * time.Second
)

// target is one Alertmanager.
type target struct {
	url     string
	client  *http.Client
	changed delivery.Signal
	tracker *delivery.Tracker
	// offset is how far its clock is ahead of the node's. Uncorrected, a node
	// whose clock is what broke would send alerts that have already expired.
	offset time.Duration
	// taken holds the firing alerts that it is known to have stored.
	taken map[prommodel.Fingerprint]bool
}

func (t *target) run(ctx context.Context, alerts *alertSet) {
	defer t.client.CloseIdleConnections()
	for ctx.Err() == nil {
		// An empty batch is sent too, so that a wrong URL or an expired token
		// shows before the outage.
		batch := alerts.batch(time.Now(), t.offset)
		err := t.post(ctx, batch)
		if err == nil {
			err = t.confirm(ctx, batch)
		}
		if ctx.Err() != nil {
			return
		}
		if t.tracker.Record(err); err != nil {
			t.tracker.Pause(ctx)
			continue
		}
		sleep.For(ctx, minInterval)
		t.changed.Wait(ctx, resendInterval-minInterval)
	}
}

func (t *target) post(ctx context.Context, batch []postedAlert) error {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	body, err := json.Marshal(batch)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "nodediag")
	response, err := t.client.Do(request)
	if urlError, ok := errors.AsType[*url.Error](err); ok {
		return urlError.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxLine)) // The status decides.
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s", line(response.Status), line(strings.TrimSpace(string(answer))))
	}
	if response.Request.Method != http.MethodPost {
		return errors.New("the post was redirected and lost: give the URL that it leads to")
	}
	t.followClock(response.Header.Get("Date"))
	return nil
}

func (t *target) followClock(date string) {
	theirs, err := http.ParseTime(date)
	if err != nil {
		return
	}
	offset := time.Until(theirs)
	if (offset - t.offset).Abs() < skewLimit {
		return
	}
	if t.offset = offset; offset.Abs() < skewLimit {
		t.offset = 0
	}
	t.changed.Raise()
}
