package etcd

import "fmt"

// diskView follows the member's database size and disk latency from scrape to
// scrape, with the thresholds of etcd's own alerts.
type diskView struct {
	size, quota float64
	// history holds the last few scrapes, oldest first.
	history []diskSample
}

type diskSample struct{ fsyncs, commits slowCount }

// slowSpans is in how many spans between scrapes, in a row, the disk must be slow.
// One stall on a busy node falls in one span or two.
const slowSpans = 3

func (d *diskView) update(metrics *etcdMetrics) {
	d.size, d.quota = metrics.size, metrics.quota
	d.history = append(d.history, diskSample{metrics.fsyncs, metrics.commits})
	d.history = d.history[max(len(d.history)-slowSpans-1, 0):]
}

func (d *diskView) nearlyFull() bool {
	const share = 0.95
	return d.quota > 0 && d.size >= share*d.quota
}

func (d *diskView) usage() string {
	const mebibyte = 1 << 20
	if d.quota <= 0 {
		return ""
	}
	return fmt.Sprintf("the database takes %.1f of %.1f MiB", d.size/mebibyte, d.quota/mebibyte)
}

// slowness describes a disk that has stayed slow, or is empty.
func (d *diskView) slowness() string {
	if slow, total := d.staysSlow(func(s diskSample) slowCount { return s.fsyncs }); slow > 0 {
		return fmt.Sprintf("%.0f of the last %.0f log syncs took over 0.5 s", slow, total)
	}
	if slow, total := d.staysSlow(func(s diskSample) slowCount { return s.commits }); slow > 0 {
		return fmt.Sprintf("%.0f of the last %.0f database commits took over 0.25 s", slow, total)
	}
	return ""
}

// staysSlow counts the operations of all spans, if in each the 99th percentile
// was over the threshold. A restart, which resets the counters, is not slow.
func (d *diskView) staysSlow(of func(diskSample) slowCount) (slow, total float64) {
	const share = 0.01
	if len(d.history) <= slowSpans {
		return 0, 0
	}
	for i := 1; i < len(d.history); i++ {
		before, after := of(d.history[i-1]), of(d.history[i])
		all := after.total - before.total
		late := all - (after.quick - before.quick)
		if all <= 0 || late <= share*all {
			return 0, 0
		}
		slow, total = slow+late, total+all
	}
	return slow, total
}
