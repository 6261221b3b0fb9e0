package bench

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// BenchmarkCluster asks 500 simulated peers, of which one in ten hangs. The rest send as
// many findings as they may.
func BenchmarkCluster(b *testing.B) {
	const peers, views = 500, 5
	var flags []string
	for i := range peers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(b, err)
		server := &http.Server{Handler: simulatedPeer(i)}
		go server.Serve(listener) //nolint:errcheck // it only ever reports being closed
		b.Cleanup(func() { server.Close() })
		flags = append(flags, "--cluster.peer="+listener.Addr().String())
	}
	a := newLiveNode(b, usualContainers).start(flags...)
	time.Sleep(8 * time.Second)
	var longest time.Duration
	before := cpuSoFar(b, a.Process.Pid)
	for range views {
		began := time.Now()
		text, err := a.Get("/debug/cluster")
		must(b, err)
		if longest = max(longest, time.Since(began)); !strings.Contains(text, "451 of 501 nodes answered") {
			b.Fatalf("the view is incomplete:\n%.2000s", text)
		}
	}
	cpu := (cpuSoFar(b, a.Process.Pid) - before) / views
	results.judge("A cluster view of 500 peers", fmt.Sprintf("%.1f s, %.2f CPU s", longest.Seconds(), cpu.Seconds()), "5 s", longest < 5*time.Second)
	judgeMemory("in that view", a.stop().peakMiB)
}

func simulatedPeer(number int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if number%10 == 9 {
			<-r.Context().Done()
			return
		}
		report, count := model.PeerReport{Node: fmt.Sprint("worker-", number), Time: time.Now()}, model.MaxPeerFindings
		if r.URL.Query().Has("brief") {
			count = model.BriefPeerFindings
		}
		for i := range count {
			f := model.PeerFinding{Problem: "PodEviction", Severity: model.Warning, Subject: fmt.Sprint("shop/web-", i), Since: time.Now(), Cause: 1}
			if i == 0 {
				f.Problem, f.Cause, f.PublicSummary = "DiskFull", 0, strings.Repeat("word ", 50)
			}
			report.Findings = append(report.Findings, f)
		}
		_ = json.NewEncoder(w).Encode(report) // The agent reports a cut answer.
	}
}
