package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness"
)

// runProblemDetector gives node-problem-detector the peers' patterns, and waits
// until its counters have every problem line. If that takes more than the
// window, the cost is scaled up from the part that it did read.
func runProblemDetector(b *testing.B, journal string) usage {
	var rules []map[string]string
	for i, pattern := range lines(patternLines) {
		// Its patterns must match to the end of the line.
		rules = append(rules, map[string]string{"type": "temporary", "reason": fmt.Sprint("Rule", i), "pattern": "(?:" + pattern + ").*"})
	}
	encoded, err := json.Marshal(rules)
	must(b, err)
	var monitors []string
	for _, program := range []string{"kubelet", "containerd"} {
		path := filepath.Join(b.TempDir(), program+".json")
		must(b, os.WriteFile(path, fmt.Appendf(nil, `{"plugin":"journald","pluginConfig":{"source":%q},"source":%[1]q,`+
			`"logPath":%q,"lookback":"15m","bufferSize":1,"metricsReporting":true,"rules":%s}`, program, journal, encoded), 0o644))
		monitors = append(monitors, path)
	}
	detector := exec.Command(*npd, "--enable-k8s-exporter=false", "--port=0", "--prometheus-address=127.0.0.1", "--prometheus-port=20257",
		"--config.system-log-monitor="+strings.Join(monitors, ","))
	want, found := matchesOfAllPatterns(), 0.0
	must(b, detector.Start())
	for began := time.Now(); found < want && time.Since(began) < *window; {
		time.Sleep(250 * time.Millisecond)
		if scrape, err := get("http://127.0.0.1:20257/metrics"); err == nil {
			found = harness.Sum(scrape, "problem_counter")
		}
	}
	peak := memoryMiB(detector.Process.Pid, "VmHWM")
	_, _ = detector.Process.Kill(), detector.Wait()
	if found == 0 {
		b.Fatalf("%s counted no problem; it must be built with the tag journald", *npd)
	}
	return usage{cpu: time.Duration(float64(cpuOf(detector.ProcessState)) * max(want/found, 1)), peakMiB: peak}
}

// matchesOfAllPatterns counts a line once for each pattern that it matches.
func matchesOfAllPatterns() (count float64) {
	var patterns []*regexp.Regexp
	for _, pattern := range lines(patternLines) {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	for line := range nodeLog(*entries, time.Now()) {
		for _, pattern := range patterns {
			if line.problem && pattern.MatchString(line.message) {
				count++
			}
		}
	}
	return count
}
