package etcd

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/test/harness/nodetest"
)

func diskMetrics(fsyncs, slow int) string {
	return fmt.Sprintf(`# TYPE etcd_disk_wal_fsync_duration_seconds histogram
etcd_disk_wal_fsync_duration_seconds_bucket{le="0.256"} 0
etcd_disk_wal_fsync_duration_seconds_bucket{le="0.512"} %d
etcd_disk_wal_fsync_duration_seconds_bucket{le="+Inf"} %d
etcd_mvcc_db_total_size_in_bytes 2.1e+09
etcd_network_active_peers{Local="a",Remote="b"} 1
etcd_server_has_leader 1
etcd_server_quota_backend_bytes 2.147483648e+09
`, fsyncs-slow, fsyncs)
}

func TestDiskIsSlowOnlyIfItStaysSlow(t *testing.T) {
	for _, c := range []struct {
		name         string
		fsyncs, slow []int
		want         string
	}{
		{"slow throughout", []int{100, 200, 300, 400}, []int{0, 5, 10, 15}, "15 of the last 300 log syncs took over 0.5 s"},
		{"one stall", []int{100, 200, 300, 400}, []int{0, 40, 60, 60}, ""},
		{"slow long ago", []int{100, 200, 300, 400}, []int{90, 90, 90, 90}, ""},
		{"under one in a hundred", []int{0, 1000, 2000, 3000}, []int{0, 5, 10, 15}, ""},
		{"restarted", []int{100, 200, 300, 10}, []int{0, 5, 10, 5}, ""},
	} {
		var disk diskView
		for i := range c.fsyncs {
			disk.update(nodetest.Must(parseEtcdMetrics(strings.NewReader(diskMetrics(c.fsyncs[i], c.slow[i])))))
		}
		if got := disk.slowness(); got != c.want || !disk.nearlyFull() {
			t.Errorf("%s: got %q and %s, want %q and nearly full", c.name, got, disk.usage(), c.want)
		}
	}
}

func TestOversizeMetricsAreRefused(t *testing.T) {
	for _, body := range []string{strings.Repeat("x", dial.MaxAnswer+1), strings.Repeat(strings.Repeat("#", 1023)+"\n", maxMetrics/1024+1)} {
		if _, err := parseEtcdMetrics(strings.NewReader(body)); !errors.Is(err, dial.ErrTooLong) {
			t.Errorf("%d bytes: got %v", len(body), err)
		}
	}
}

func FuzzEtcdMetrics(f *testing.F) {
	f.Add(diskMetrics(10, 1))
	f.Fuzz(func(t *testing.T, body string) {
		if got, err := parseEtcdMetrics(strings.NewReader(body)); err == nil && len(got.active)+len(got.known) > 2*maxMembers {
			t.Errorf("unbounded: %+v", got)
		}
	})
}
