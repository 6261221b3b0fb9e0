package alertmanager

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	prommodel "github.com/prometheus/common/model"

	"github.com/nodediag/nodediag/internal/model"
)

// confirm reads new alerts back, because an Alertmanager that is over its limit
// for an alert's name drops the alert and still answers 200.
func (t *target) confirm(ctx context.Context, batch []postedAlert) error {
	var fresh []prommodel.LabelSet
	taken := map[prommodel.Fingerprint]bool{}
	for _, a := range batch {
		switch id := a.Labels.Fingerprint(); {
		case !a.EndsAt.After(time.Now().Add(t.offset + lifetime/2)): // resolved
		case t.taken[id]:
			taken[id] = true
		default:
			fresh = append(fresh, a.Labels)
		}
	}
	if t.taken = taken; len(fresh) == 0 {
		return nil
	}
	stored, readable := t.stored(ctx, fresh[0]["node"])
	missing := 0
	for _, set := range fresh {
		if id := set.Fingerprint(); stored[id] || !readable {
			taken[id] = true
		} else {
			missing++
		}
	}
	if missing > 0 {
		return fmt.Errorf("it answered 200 and did not store %s: see its --alerts.per-alertname-limit", model.Count(missing, "alert"))
	}
	return nil
}

// stored lists the node's direct alerts. The credentials may allow only posting,
// so a failure to read proves nothing.
func (t *target) stored(ctx context.Context, node prommodel.LabelValue) (ids map[prommodel.Fingerprint]bool, readable bool) {
	const maxAnswer = 1 << 20
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.url, nil)
	if err != nil {
		return nil, false
	}
	query := request.URL.Query()
	query["filter"] = []string{`route="direct"`, "node=" + strconv.Quote(string(node))}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("User-Agent", "nodediag")
	response, err := t.client.Do(request)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	var alerts []postedAlert
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&alerts) != nil {
		return nil, false
	}
	ids = map[prommodel.Fingerprint]bool{}
	for _, a := range alerts {
		ids[a.Labels.Fingerprint()] = true
	}
	return ids, true
}
