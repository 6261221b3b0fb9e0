package limits

import (
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness/hosttree"
)

func TestLimits(t *testing.T) {
	const arp = "entries table_fulls\n"
	for name, c := range map[string]struct {
		files           map[string]string
		exhausted, want string
	}{
		"healthy": {},
		"tasks": {files: map[string]string{"/proc/loadavg": "0.1 0.1 0.1 1/950 7\n", hosttree.PodCgroup + "pids.current": "760\n"},
			want: "PIDExhausted: The node has 950 tasks, and kernel.threads-max allows 1000; batch/export-7 has 80% of them"},
		"tasks of many": {files: map[string]string{"/proc/loadavg": "0.1 0.1 0.1 1/899 7\n"}},
		"files of another user": {files: map[string]string{"/proc/sys/fs/file-nr": "9000\t0\t10000\n", "/proc/40/status": "Name:\ta\nFDSize:\t8192\n"},
			want: "9,000 open files, and fs.file-max allows 10000; batch/export-7 holds 45% of them"},
		"the kubelet's files": {files: map[string]string{
			"/proc/7/limits": "Limit  Soft Limit  Hard Limit  Units\nMax open files  2  2  files\n", "/proc/7/status": "Name:\ta\nFDSize:\t64\n", "/proc/7/fd/0": "", "/proc/7/fd/1": "",
		}, want: "kubelet has 2 open files, and its own limit is 2"},
		"inotify": {exhausted: "watches", want: "All 8192 inotify watches that fs.inotify.max_user_watches allows"},
		"conntrack": {files: map[string]string{
			"/proc/sys/net/netfilter/nf_conntrack_count": "99\n", "/proc/40/net/dev": "", "/proc/40/net/fib_trie": "  |-- 10.244.0.9\n     /32 host LOCAL\n",
			"/proc/net/nf_conntrack": strings.Repeat("ipv4 2 tcp 6 9 CLOSE src=10.244.0.9 dst=192.0.2.1 src=192.0.2.1\n", 3) + "ipv4 2 udp 17 9 src=192.0.2.7 dst=192.0.2.1\n",
		}, want: "batch/export-7 (10.244.0.9) opened 75% of them"},
		"neighbours": {files: map[string]string{"/proc/net/stat/arp_cache": arp + "400 3\n", "/proc/40/net/arp": "IP address\n10.244.0.1\n"},
			want: "arp_cache, has reached the 1024 entries that net.ipv4.neigh.default.gc_thresh3 allows, so new addresses cannot be reached; batch/export-7 has 100%"},
	} {
		t.Run(name, func(t *testing.T) {
			n := hosttree.New(t)
			n.AddCgroups()
			for file, content := range map[string]string{
				"loadavg": "0.1 0.1 0.1 1/100 7\n", "sys/kernel/pid_max": "32768\n", "sys/kernel/threads-max": "1000\n",
				"sys/fs/file-nr": "10\t0\t10000\n", "sys/fs/file-max": "10000\n", "sys/fs/inotify/max_user_watches": "8192\n",
				"sys/net/netfilter/nf_conntrack_max": "100\n", "sys/net/ipv4/neigh/default/gc_thresh3": "1024\n", "net/stat/arp_cache": arp + "400 2\n",
			} {
				n.Write("/proc/"+file, content)
			}
			exhausted := ""
			check := &check{host: n.View(), tryInotify: func() string { return exhausted }}
			n.Expect(check.Check(t.Context()), "")
			for file, content := range c.files {
				n.Write(file, content)
			}
			exhausted, n.Now = c.exhausted, n.Now.Add(5*time.Second)
			n.Expect(check.Check(t.Context()), c.want)
		})
	}
}
