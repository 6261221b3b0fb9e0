package execproc

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

type discardingSink struct{ sinktest.Sink }

func (*discardingSink) Emit(model.Observation) {}

// BenchmarkIdleScan scans the real /proc beside idle containers of ten processes
// each, and reports what scanning at the usual pace costs.
func BenchmarkIdleScan(b *testing.B) {
	for _, containers := range []int{25, 250} {
		b.Run(fmt.Sprint(containers*10, "-processes"), func(b *testing.B) {
			startIdleContainers(b, containers)
			files, err := openProcfs("/proc")
			must(b, err)
			s, sink := newSource(Config{Root: hostfs.Root(b.TempDir())}, files), &discardingSink{}
			time.Sleep(settleTime)
			must(b, s.scan(sink))
			if len(s.table.containers) < containers {
				b.Fatalf("found %d containers", len(s.table.containers))
			}
			b.ReportAllocs()
			before := cpuTime(b)
			for b.Loop() {
				must(b, s.scan(sink))
			}
			b.ReportMetric(1000*(cpuTime(b)-before).Seconds()/float64(b.N)/scanInterval.Seconds(), "millicores")
		})
	}
}

// startIdleContainers has shells pose as conmon, with its name and arguments.
func startIdleContainers(b *testing.B, count int) {
	conmon := filepath.Join(b.TempDir(), "conmon")
	must(b, os.Symlink(testenv.Tool(b, "dash", "sh"), conmon))
	const script = `sh -c 'for i in 1 2 3 4 5 6 7 8; do cat <&3 & done; echo; wait' 3<&0; :`
	input, hold, err := os.Pipe()
	must(b, err)
	defer input.Close()
	var monitors []*exec.Cmd
	b.Cleanup(func() {
		hold.Close()
		for _, monitor := range monitors {
			must(b, monitor.Wait())
		}
	})
	for i := range count {
		monitor := exec.Command(conmon, "-c", script, "-c", fmt.Sprintf("%064x", i), "-n", fmt.Sprintf("k8s_app_pod-%d_shop_uid_0", i))
		monitor.Stdin = input
		output, err := monitor.StdoutPipe()
		must(b, err)
		must(b, monitor.Start())
		monitors = append(monitors, monitor)
		_, err = bufio.NewReader(output).ReadByte()
		must(b, err)
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
