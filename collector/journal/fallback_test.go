package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/collector/podlog"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/journaltest"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

// host is a watcher on a node that has been up for some time at noon.
type host struct {
	*watcher
	root   string
	booted time.Time
}

func newHost(t *testing.T, uptime time.Duration) host {
	root := t.TempDir()
	h := host{watch(t, root, noon), root, noon.Add(-uptime)}
	h.config.Syslog, h.config.IsNode = podlog.NewSyslog(hostfs.Root(root), nil), func() bool { return true }
	h.config.Procfs = filepath.Join(root, "proc")
	h.append("proc/sys/kernel/random/boot_id", "b007b007-b007-b007-b007-b007b007b007\n")
	h.wait(0)
	return h
}

func (h host) wait(d time.Duration) {
	h.now = h.now.Add(d)
	check(h.t, os.WriteFile(filepath.Join(h.root, "proc/uptime"), fmt.Appendf(nil, "%.2f 1.00\n", h.now.Sub(h.booted).Seconds()), 0o644))
}

func (h host) append(name, text string) {
	name = filepath.Join(h.root, name)
	check(h.t, os.MkdirAll(filepath.Dir(name), 0o755))
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	check(h.t, err)
	_, err = file.WriteString(text)
	check(h.t, err)
	check(h.t, file.Close())
	check(h.t, os.Chtimes(name, h.now, h.now))
}

// log writes as rsyslog does on a host whose zone is not the agent's.
func (h host) log(name string, ago time.Duration, rest string) {
	const zone = 5*time.Hour + 30*time.Minute
	h.append("var/log/"+name, h.now.Add(zone-ago).Format(time.Stamp)+" n1 "+rest+"\n")
}

func TestSyslogIsReadOnceWhereThereIsNoJournal(t *testing.T) {
	h := newHost(t, 2*time.Hour)
	h.log("messages", time.Hour, "kubelet[1]: old")
	h.log("messages", time.Minute, "kubelet[1]: recent")
	h.log("messages", 0, "shop[2]: an application's")
	h.expect(0, "recent")
	h.expectStatus(model.SourceOK, "no journal", "reading /var/log/messages")
	if lines := h.Lines(); len(lines) != 1 || !lines[0].Time.Equal(noon.Add(-time.Minute)) || lines[0].Source != "/var/log/messages" {
		t.Errorf("the lines are %+v", lines)
	}

	h.restart()
	h.log("messages", 0, "kubelet[1]: while the agent was down")
	check(t, os.Rename(filepath.Join(h.root, "var/log/messages"), filepath.Join(h.root, "var/log/messages-20260301")))
	h.append("var/log/messages", "")
	h.expectStatus(model.SourceOK)
	h.append("var/log/messages", "2026-03-01T13:00:00.000001+01:00 n1 kubelet[1]: rotated\n")
	h.expect(0, "recent", "while the agent was down", "rotated")
}

func TestALineInSeveralSyslogFilesCountsOnce(t *testing.T) {
	h := newHost(t, time.Hour)
	for _, name := range []string{"syslog", "messages", "kern.log"} {
		h.log(name, 0, "kernel: [    0.000000] Linux version 6.1.0")
		h.log(name, 0, "kernel: twice")
		h.log(name, 0, "kernel: twice")
		h.log(name, 0, "kernel: only in "+name)
	}
	h.catchUp()
	var got []string
	for _, line := range h.Lines() {
		if line.Writer == model.Kernel {
			got = append(got, string(line.Text))
		}
	}
	if want := []string{"Linux version 6.1.0", "twice", "twice", "only in syslog", "only in messages", "only in kern.log"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if events := sinktest.All[model.Event](&h.Sink); len(events) != 1 || events[0].Kind != model.Boot {
		t.Errorf("the events are %+v, want a boot", events)
	}
}

func TestSyslogStandsInOnlyWhileTheJournalIsSilent(t *testing.T) {
	h := newHost(t, time.Hour)
	both := func(message string) {
		write(t, h.root, "system.journal", kubelet(noon.Sub(h.now), message))
		h.log("syslog", 0, "kubelet[1]: "+message)
	}
	both("one")
	h.expect(0, "one")
	h.expectStatus(model.SourceOK, "following")

	h.wait(time.Second)
	h.log("syslog", 0, "kubelet[1]: two")
	h.wait(2 * maxLag)
	h.log("syslog", 0, "kubelet[1]: three")
	h.expect(0, "one", "two", "three")
	h.expectStatus(model.SourceOK, "lags")

	h.wait(time.Second)
	both("four")
	h.expect(0, "one", "two", "three", "four")
	h.expectStatus(model.SourceOK, "following")
}

func TestASystemLogThatIsNotWrittenIsNotOK(t *testing.T) {
	journal := func(ago time.Duration, boot string) func(host) {
		return func(h host) {
			entry := kubelet(ago, "last")
			entry.Boot = boot
			write(h.t, h.root, "system.journal", entry)
		}
	}
	other := strings.Repeat("1", 32)
	for name, test := range map[string]struct {
		uptime time.Duration
		setUp  func(host)
		state  model.SourceState
		detail string
	}{
		"neither":             {time.Hour, func(host) {}, model.SourceFailing, "Storage="},
		"neither, booting":    {20 * time.Second, func(host) {}, model.SourceAbsent, "no journal"},
		"no node":             {time.Hour, func(h host) { h.config.IsNode = func() bool { return false } }, model.SourceAbsent, "no journal"},
		"empty journal":       {time.Hour, func(h host) { write(h.t, h.root, "system.journal") }, model.SourceFailing, "is empty"},
		"only a user's":       {time.Hour, func(h host) { write(h.t, h.root, "user-1000.journal", kubelet(0, "x")) }, model.SourceFailing, "is empty"},
		"an earlier boot's":   {time.Hour, journal(2*time.Hour, other), model.SourceFailing, "ends at 2026-03-01T10:00:00Z"},
		"a container's":       {time.Hour, journal(30*time.Minute, other), model.SourceOK, "following"},
		"a quiet one":         {100 * time.Hour, journal(50*time.Hour, journaltest.BootID), model.SourceOK, "following"},
		"before a clock step": {time.Hour, journal(2*time.Hour, journaltest.BootID), model.SourceOK, "following"},
		"empty syslog":        {time.Hour, func(h host) { h.append("var/log/syslog", "") }, model.SourceFailing, "nothing writes"},
		"only kern.log":       {time.Hour, func(h host) { h.log("kern.log", 0, "kernel: x") }, model.SourceFailing, "kubelet's messages"},
		"only marks":          {time.Hour, func(h host) { h.log("syslog", 0, "-- MARK --") }, model.SourceOK, "reading"},
		"times in UTC":        {time.Hour, func(h host) { h.append("var/log/syslog", "2026-03-01T12:00:00Z n1 rsyslogd: start\n") }, model.SourceOK, "reading"},
		"unknown format":      {time.Hour, func(h host) { h.append("var/log/syslog", "6|kubelet|x\n") }, model.SourceFailing, "unknown format"},
		"an earlier boot's syslog": {time.Hour, func(h host) {
			h.log("syslog", 0, "kubelet[1]: x")
			check(h.t, os.Chtimes(filepath.Join(h.root, "var/log/syslog"), noon, noon.Add(-2*time.Hour)))
		}, model.SourceFailing, "nothing writes"},
		"an earlier boot's, and syslog": {time.Hour, func(h host) {
			journal(2*time.Hour, other)(h)
			h.log("syslog", 0, "kubelet[1]: x")
		}, model.SourceOK, "reading /var/log/syslog"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, test.uptime)
			test.setUp(h)
			h.expectStatus(test.state, test.detail)
		})
	}
}

func TestRecentNamesSyslogsSenders(t *testing.T) {
	h := newHost(t, time.Hour)
	h.now = time.Now().UTC()
	h.wait(0)
	h.log("syslog", 40*time.Minute, "crio[7]: earlier")
	h.log("syslog", 0, "kernel: now")
	h.config.LookBack = time.Hour
	var got []string
	check(t, Recent(t.Context(), h.config, func(line *model.Line) { got = append(got, line.Source+": "+string(line.Text)) }))
	if want := []string{"journal crio: earlier", "journal kernel: now"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
