package agent

import (
	"context"
	"time"

	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/host/kubeletconf"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

// withPodLogsDir runs a source that is told the kubelet's podLogsDir, and makes a
// new one when that changes.
func withPodLogsDir(root hostfs.Root, construct func(dir string) model.Source) model.Source {
	// The source must go on while the logs' disk hangs.
	const interval, diskLimit = time.Minute, 500 * time.Millisecond
	var disk blocking.Gate
	locate := func(known string) string {
		if dirs, err := blocking.Call(&disk, diskLimit, func() ([]string, error) { return kubeletconf.PodLogDirs(root), nil }); err == nil {
			return dirs[0]
		}
		return known
	}
	runWhileIn := func(ctx context.Context, dir string, sink model.Sink) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			defer stop()
			for sleep.For(ctx, interval) {
				if locate(dir) != dir {
					return
				}
			}
		}()
		return construct(dir).Run(ctx, sink)
	}
	return sourceFunc(func(ctx context.Context, sink model.Sink) (err error) {
		for dir := kubeletconf.DefaultPodLogsDir; err == nil && ctx.Err() == nil; {
			dir = locate(dir)
			err = runWhileIn(ctx, dir, sink)
		}
		return err
	})
}
