package reboot

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/test/harness/hosttree"
)

func TestWhyTheLastBootEnded(t *testing.T) {
	const routine, record = "Started cron.service.", "/var/lib/systemd/pstore/7312/dmesg.txt"
	const crash = "Panic#1 Part1\n<0>[  81.2] Kernel panic - not syncing: Fatal exception\n"
	for name, c := range map[string]struct {
		logged, file, content string
		fileAge               time.Duration
		uptime, want          string
	}{
		"orderly":          {logged: "Shutting down."},
		"orderly, earlier": {logged: "Reached target reboot.target - System Reboot."},
		"a first boot":     {},
		"no trace":         {logged: routine, want: "no shutdown and no trace"},
		"long ago":         {logged: routine, uptime: "2000"},
		"memory":           {logged: "Out of memory: Killed process 7 (java)", want: "just after the node ran out of memory"},
		"a lock-up":        {logged: "watchdog: BUG: soft lockup - CPU#2 stuck for 26s!", want: "stuck in the kernel"},
		"a panic":          {logged: routine, file: record, content: crash, want: "in a kernel panic: Fatal exception"},
		"no journal":       {file: record, content: crash, want: "in a kernel panic"},
		"an older panic":   {logged: "Shutting down.", file: record, content: crash, fileAge: time.Hour},
		"a watchdog":       {logged: routine, file: "/sys/class/watchdog/watchdog0/bootstatus", content: "32\n", want: "hardware watchdog"},
	} {
		t.Run(name, func(t *testing.T) {
			n := hosttree.New(t)
			n.Write("/proc/uptime", max(c.uptime, "100")+" 0\n")
			n.Write("/proc/sys/kernel/random/boot_id", "0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60\n")
			if now := n.Now; c.file != "" {
				n.Now = now.Add(-c.fileAge)
				n.Write(c.file, c.content)
				n.Now = now
			}
			check := &check{env: &probes.Env{Host: n.View()}, sysfs: filepath.Join(n.Root, "sys"), lastLines: func(_ hostfs.Root, boot hostfs.Boot) []model.Evidence {
				if c.logged == "" {
					return nil
				}
				return []model.Evidence{{Time: boot.Time.Add(-time.Minute), Text: c.logged}}
			}}
			n.Expect(check.Check(t.Context()), c.want)
		})
	}
}
