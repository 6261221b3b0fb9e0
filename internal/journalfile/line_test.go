package journalfile

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
)

func build(fields ...string) *Entry {
	var builder Builder
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		builder.Set([]byte(name), []byte(value))
	}
	return builder.Entry()
}

func TestWriterIsDecidedByWhatJournaldVouchesFor(t *testing.T) {
	const pod = "_SYSTEMD_UNIT=crio-1a2b.scope _SYSTEMD_CGROUP=/kubepods.slice/crio-1a2b.scope _UID=0 "
	selector := Selector{ExtraUnits: []string{"nvidia-persistenced", "watchdog.service"}}
	for _, test := range []struct {
		fields string
		writer model.Component
		name   string
	}{
		{"_SYSTEMD_UNIT=kubelet.service SYSLOG_IDENTIFIER=kubenswrapper", model.Kubelet, "kubelet.service"},
		{"_SYSTEMD_UNIT=kubelet.service SYSLOG_IDENTIFIER=bash", model.Kubelet, "kubelet.service"},
		{"_SYSTEMD_UNIT=etcd.service SYSLOG_IDENTIFIER=kubelet _UID=998", model.Etcd, "etcd.service"},
		{"_TRANSPORT=kernel SYSLOG_IDENTIFIER=kernel", model.Kernel, "kernel"},
		{"_TRANSPORT=kernel", model.Kernel, "kernel"},
		{"_TRANSPORT=kernel SYSLOG_IDENTIFIER=systemd-shutdown", model.Systemd, "systemd-shutdown"},
		{"_TRANSPORT=driver", model.Systemd, "systemd-journald"},
		{"_PID=1 _SYSTEMD_UNIT=init.scope SYSLOG_IDENTIFIER=systemd UNIT=kubelet.service", model.Systemd, "systemd"},
		{"_PID=1", model.Systemd, "systemd"},
		{"_PID=77 _SYSTEMD_UNIT=init.scope SYSLOG_IDENTIFIER=(kubelet)", model.Systemd, "systemd"},
		{"_SYSTEMD_UNIT=nvidia-persistenced.service", model.Platform, "nvidia-persistenced.service"},
		{"_SYSTEMD_UNIT=gpu.service SYSLOG_IDENTIFIER=nvidia-persistenced _UID=0", model.Platform, "nvidia-persistenced"},
		{"SYSLOG_IDENTIFIER=watchdog _UID=0", model.Platform, "watchdog"},

		// An identifier is believed from root outside any service.
		{"_SYSTEMD_UNIT=session-4.scope SYSLOG_IDENTIFIER=kubelet _UID=0", model.Kubelet, "kubelet"},
		{"_SYSTEMD_UNIT=init.scope _PID=77 SYSLOG_IDENTIFIER=kubelet _UID=0", model.Kubelet, "kubelet"},
		{"SYSLOG_IDENTIFIER=hyperkube", model.Kubelet, "hyperkube"},
		{"SYSLOG_IDENTIFIER=kernel", model.Kernel, "kernel"},
		{pod + "SYSLOG_IDENTIFIER=machine-config-daemon", model.MachineConfig, "machine-config-daemon"},
		{"_SYSTEMD_UNIT=crio-conmon-1a2b.scope _SYSTEMD_CGROUP=/kubepods.slice/x SYSLOG_IDENTIFIER=conmon", model.Runtime, "conmon"},

		{"_SYSTEMD_UNIT=shop.service SYSLOG_IDENTIFIER=kubelet _UID=0", model.Application, "shop.service"},
		{"_SYSTEMD_UNIT=shop.service SYSLOG_IDENTIFIER=watchdog _UID=0", model.Application, "shop.service"},
		{"_SYSTEMD_UNIT=session-4.scope SYSLOG_IDENTIFIER=kubelet _UID=1000", model.Application, "session-4.scope"},
		{"_SYSTEMD_UNIT=user@1000.service SYSLOG_IDENTIFIER=systemd _UID=1000", model.Application, "user@1000.service"},
		{"SYSLOG_IDENTIFIER=kernel _TRANSPORT=syslog _UID=0", model.Application, "kernel"},
		{"SYSLOG_IDENTIFIER=machine-config-daemon _UID=1000", model.Application, "machine-config-daemon"},
		{pod + "SYSLOG_IDENTIFIER=kubelet", model.Application, "crio-1a2b.scope"},
		{pod + "SYSLOG_IDENTIFIER=kernel", model.Application, "crio-1a2b.scope"},
		{"_SYSTEMD_CGROUP=/kubepods/burstable/pod1/2 SYSLOG_IDENTIFIER=kubelet _UID=0", model.Application, "kubelet"},
		{"_SYSTEMD_UNIT=docker.service CONTAINER_ID_FULL=1a2b", model.Application, "docker.service"},
		{"PRIORITY=3", "", ""},
	} {
		entry := build(append(strings.Fields(test.fields), "MESSAGE=hello", "_HOSTNAME=node-1", "__REALTIME_TIMESTAMP=1767225600000000")...)
		want := model.Line{
			Stamp:  model.Stamp{Time: epoch, Node: "node-1"},
			Writer: test.writer, Unit: test.name, Source: strings.TrimSpace("journal " + test.name), Text: []byte("hello"),
		}
		var got model.Line
		if err := selector.Line(entry, &got); err != nil || !cmp.Equal(want, got) || selector.Writer(entry) != test.writer {
			t.Errorf("%s: %v\n%s", test.fields, err, cmp.Diff(want, got))
		}
	}
}

func TestTablesOfNamesAreBounded(t *testing.T) {
	var builder Builder
	var selector Selector
	for i := range 5000 {
		builder.Set([]byte("_SYSTEMD_UNIT"), fmt.Append(nil, i, strings.Repeat("x", 1000)))
		selector.Writer(builder.Entry())
	}
	if len(builder.names) > 512 || len(selector.known) > 512 || len(builder.Entry().Unit) > maxName {
		t.Errorf("%d names and %d senders are kept", len(builder.names), len(selector.known))
	}
}

func TestBootIsFoundOnlyWhereOneBegins(t *testing.T) {
	const (
		kernel  = "_TRANSPORT=kernel|MESSAGE=Linux version 6.1"
		started = "_TRANSPORT=driver|MESSAGE=Journal started"
		kubelet = "_SYSTEMD_UNIT=kubelet.service|MESSAGE=Reached target sysinit.target."
		reached = "_PID=1|MESSAGE=Reached target sysinit.target - System Initialization."
		stopped = "_PID=1|MESSAGE=Stopped target sysinit.target."
	)
	// Times are in seconds.
	type logged struct {
		boot       byte
		at, uptime int
		fields     string
	}
	for name, test := range map[string]struct {
		resumed byte
		entries []logged
		want    []int
	}{
		"machine":                {0, []logged{{1, 100, 3, kernel}, {1, 101, 4, started}, {1, 102, 5, reached}}, []int{97}},
		"long after the boot":    {0, []logged{{1, 100, 9000, kubelet}}, nil},
		"resumed in the boot":    {1, []logged{{1, 100, 30, kubelet}}, nil},
		"resumed after a reboot": {1, []logged{{2, 100, 3, kernel}}, []int{97}},
		"start was vacuumed":     {0, []logged{{1, 100, 9000, kubelet}, {2, 5000, 4000, kubelet}}, []int{1000}},
		"container":              {0, []logged{{1, 100, 9000, started}, {1, 101, 9001, reached}, {1, 102, 9002, reached}}, []int{100}},
		"container reboots":      {1, []logged{{2, 100, 9000, started}, {2, 101, 9001, reached}}, []int{100}},
		"soft reboot":            {1, []logged{{1, 100, 9000, kubelet}, {1, 110, 9010, started}, {1, 111, 9011, reached}}, []int{110}},
		"journald restarts":      {0, []logged{{1, 100, 9000, started}, {1, 101, 9001, kubelet}, {1, 102, 9002, stopped}, {1, 400, 9300, reached}}, nil},
		"boots interleave":       {1, []logged{{2, 100, 3, kernel}, {1, 50, 200, kubelet}, {2, 101, 4, kernel}}, []int{97}},
		"no monotonic time":      {0, []logged{{1, 100, 0, kubelet}, {2, 200, 0, kernel}}, []int{200}},
	} {
		var boots Boots
		boots.Resume(ID{test.resumed})
		var got []int
		for _, e := range test.entries {
			entry := build(strings.Split(e.fields, "|")...)
			entry.Stamp = Stamp{Boot: ID{e.boot}, Realtime: uint64(epoch.UnixMicro()) + uint64(e.at)*1e6, Monotonic: uint64(e.uptime) * 1e6}
			if event := boots.Observe(entry); event != nil {
				got = append(got, int(event.Time.Sub(epoch)/time.Second))
				if event.Kind != model.Boot || event.Subject != entry.Boot.String() {
					t.Errorf("%s: the event is %+v", name, event)
				}
			}
		}
		if !cmp.Equal(got, test.want) {
			t.Errorf("%s: boots at %v, want %v", name, got, test.want)
		}
	}
}
