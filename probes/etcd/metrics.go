package etcd

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/nodediag/nodediag/probes/dial"
)

const maxMetrics = 16 << 20

// etcdMetrics holds the few series that the probe uses.
type etcdMetrics struct {
	id                   string
	hasLeader, isLearner bool
	// active says, by ID, whether the member is connected to a peer. A peer is
	// missing until its first connection, and stays after it is removed.
	active map[string]bool
	// known lists the members, itself included, since etcd 3.6.
	known           []string
	size, quota     float64
	fsyncs, commits slowCount
}

// slowCount counts disk operations, and those within etcd's own alert threshold.
type slowCount struct{ total, quick float64 }

func askMetrics(ctx context.Context, conn *dial.Conn, t *dial.Trace) (*etcdMetrics, error) {
	var metrics *etcdMetrics
	err := conn.Stream(ctx, t, "metrics", "/metrics", etcdLimit, func(response *http.Response) (err error) {
		metrics, err = parseEtcdMetrics(response.Body)
		return err
	})
	return metrics, err
}

// parseEtcdMetrics passes over the thousands of other lines without allocating,
// where a general parser would build them all.
func parseEtcdMetrics(body io.Reader) (*etcdMetrics, error) {
	metrics := &etcdMetrics{active: map[string]bool{}}
	limited := &io.LimitedReader{R: body, N: maxMetrics}
	lines := bufio.NewScanner(limited)
	lines.Buffer(make([]byte, 16<<10), dial.MaxAnswer)
	isEtcd := false
	for lines.Scan() {
		line := lines.Bytes()
		end := bytes.IndexAny(line, "{ ")
		if end < 0 {
			continue
		}
		rest := line[end:]
		switch string(line[:end]) {
		case "etcd_server_has_leader":
			metrics.hasLeader, isEtcd = sampleValue(rest) == 1, true
		case "etcd_server_is_learner":
			metrics.isLearner = sampleValue(rest) == 1
		case "etcd_server_id":
			metrics.id = memberLabel(rest, "server_id")
		case "etcd_network_active_peers":
			if id := memberLabel(rest, "Remote"); id != "" && len(metrics.active) < maxMembers {
				metrics.active[id] = sampleValue(rest) > 0
			}
		case "etcd_network_known_peers":
			if id := memberLabel(rest, "Remote"); id != "" && sampleValue(rest) > 0 && len(metrics.known) < maxMembers {
				metrics.known = append(metrics.known, id)
			}
		case "etcd_mvcc_db_total_size_in_bytes":
			metrics.size = sampleValue(rest)
		case "etcd_server_quota_backend_bytes":
			metrics.quota = sampleValue(rest)
		case "etcd_disk_wal_fsync_duration_seconds_bucket":
			metrics.fsyncs.add(rest, "0.512")
		case "etcd_disk_backend_commit_duration_seconds_bucket":
			metrics.commits.add(rest, "0.256")
		}
	}
	switch {
	case limited.N == 0 || errors.Is(lines.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("%w (%d MiB, in lines of %d KiB)", dial.ErrTooLong, maxMetrics>>20, dial.MaxAnswer>>10)
	case lines.Err() != nil:
		return nil, lines.Err()
	case !isEtcd:
		return nil, errors.New("not etcd's metrics")
	}
	return metrics, nil
}

func (c *slowCount) add(bucket []byte, threshold string) {
	switch sampleLabel(bucket, "le") {
	case threshold:
		c.quick = sampleValue(bucket)
	case "+Inf":
		c.total = sampleValue(bucket)
	}
}

func sampleValue(sample []byte) float64 {
	value, _ := strconv.ParseFloat(string(sample[bytes.LastIndexByte(sample, ' ')+1:]), 64)
	return value
}

func sampleLabel(sample []byte, name string) string {
	_, rest, _ := strings.Cut(string(sample), name+`="`)
	value, _, _ := strings.Cut(rest, `"`)
	return value
}

// memberLabel returns a label that holds a member's ID, or else nothing.
func memberLabel(sample []byte, name string) string {
	id, err := strconv.ParseUint(sampleLabel(sample, name), 16, 64)
	if err != nil {
		return ""
	}
	return hexID(id)
}
