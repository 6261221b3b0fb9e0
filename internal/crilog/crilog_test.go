package crilog

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
)

var moment = time.Date(2026, 3, 1, 10, 29, 51, 120000000, time.UTC)

var goodLines = map[string]Entry{
	"2026-03-01T10:29:51.12Z stderr F from containerd\n":      {Time: moment, Stream: Stderr, Text: []byte("from containerd")},
	"2026-03-01T10:29:51.120000000+00:00 stdout P  conmon \n": {Time: moment, Partial: true, Text: []byte(" conmon ")},
	"2026-03-01T15:59:51.120000000+05:30 stdout F half hour":  {Time: moment, Text: []byte("half hour")},
	"2026-03-01T02:29:51.120000000-08:00 stdout F:x west\r\n": {Time: moment, Text: []byte("west")},
	"2026-03-01T10:29:51Z stdout F":                           {Time: moment.Truncate(time.Second)},
}

func TestParse(t *testing.T) {
	for line, want := range goodLines {
		got, ok := Parse([]byte(line))
		if diff := cmp.Diff(want, got); !ok || diff != "" {
			t.Errorf("Parse(%q) = %v:\n%s", line, ok, diff)
		}
	}
	for _, line := range []string{
		"", "E0301 10:29:51.120000 1 main.go:1] klog", "2026-03-01T10:29:51Z kubectl logs --timestamps",
		"2026-03-01T10:29:51Z stdout Fine", "2026-03-01T10:29:51Z stdout", "2026-13-01T10:29:51Z stdout F month",
		"2026-03-01T10:29:51+24:00 stdout F zone", "2026-03-01T10:29:51+0x:00 stdout F zone", "2026-03-01T10:29:51.123456 stdout F no zone",
	} {
		if entry, ok := Parse([]byte(line)); ok {
			t.Errorf("Parse(%q) = %+v, want a refusal", line, entry)
		}
	}
}

func TestALineCostsNoAllocation(t *testing.T) {
	var lines [][]byte
	for line := range goodLines {
		lines = append(lines, []byte(line))
	}
	var joiner Joiner
	allocations := testing.AllocsPerRun(100, func() {
		for _, line := range lines {
			entry, _ := Parse(line)
			joiner.Add(entry)
		}
		joiner.Flush()
	})
	if allocations != 0 {
		t.Errorf("%v allocations, want none", allocations)
	}
}

func TestJoinerKeepsStreamsApart(t *testing.T) {
	var joiner Joiner
	var got []string
	note := func(message Entry) { got = append(got, message.Time.Format("5 ")+string(message.Text)) }
	for _, line := range []string{"1Z stdout P a", "2Z stderr P x", "3Z stdout P b", "4Z stderr F y", "5Z stderr F z", "6Z stdout F c", "7Z stderr P last"} {
		entry, _ := Parse([]byte("2026-03-01T10:29:0" + line))
		if message, complete := joiner.Add(entry); complete {
			note(message)
		}
	}
	for message, ok := joiner.Flush(); ok; message, ok = joiner.Flush() {
		note(message)
	}
	if want := []string{"2 xy", "5 z", "1 abc", "7 last"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJoinerIsBounded(t *testing.T) {
	var joiner Joiner
	for range 100 {
		joiner.Add(Entry{Partial: true, Text: bytes.Repeat([]byte("x"), 8192)})
	}
	if message, _ := joiner.Add(Entry{}); len(message.Text) != MaxMessage || !message.Truncated {
		t.Errorf("kept %d bytes, truncated %v", len(message.Text), message.Truncated)
	}
	joiner.Add(Entry{Partial: true, Text: []byte("a")})
	if message, _ := joiner.Add(Entry{Text: []byte("b")}); string(message.Text) != "ab" || message.Truncated {
		t.Errorf("the next message is %+v", message)
	}
}

func TestParsePath(t *testing.T) {
	const dir = "/var/log/pods/kube-system_etcd-n1_0cf0/etcd/"
	etcd := model.Container{Namespace: "kube-system", Pod: "etcd-n1", UID: "0cf0", Name: "etcd"}
	for name, want := range map[string]File{
		"0.log":                     {Container: etcd},
		"12.log.20260301-102951":    {Container: etcd, Restarts: 12, Rotation: "20260301-102951"},
		"1.log.20260301-102951.gz":  {Container: etcd, Restarts: 1, Rotation: "20260301-102951", Compressed: true},
		"1.log.20260301-102951.tmp": {Container: etcd, Restarts: 1, Rotation: "20260301-102951", Compressed: true},
		"-1.log":                    {}, "x.log": {}, "0.logs": {}, "0.log.bak": {}, "0.log.1.zip": {}, "deeper/0.log": {},
	} {
		if got, ok := ParsePath(dir + name); got != want || ok != (want != File{}) {
			t.Errorf("%s: got %+v, %v", name, got, ok)
		}
	}
}

func TestParseLink(t *testing.T) {
	id := strings.Repeat("ab12", 16)
	got, ok := ParseLink("etcd-n1_kube-system_etcd-metrics-" + id + ".log")
	if want := (model.Container{Namespace: "kube-system", Pod: "etcd-n1", Name: "etcd-metrics", ID: id}); !ok || got != want {
		t.Errorf("got %+v, %v", got, ok)
	}
	for _, name := range []string{"a_b_c.log", "a_b_-" + id + ".log", "a_b_c-" + id, "a_b_c-not-an-identifier.log"} {
		if _, ok := ParseLink(name); ok {
			t.Errorf("accepted %s", name)
		}
	}
}

func TestSidecarsAreNotTheComponent(t *testing.T) {
	for name, want := range map[string]model.Component{
		"openshift-etcd/etcd-m0/etcd":                                           model.Etcd,
		"openshift-etcd/etcd-member-m0/etcd-member":                             model.Etcd,
		"openshift-etcd/etcd-m0/etcdctl":                                        model.Platform,
		"openshift-etcd/etcd-m0/etcd-metrics":                                   model.Platform,
		"openshift-kube-apiserver/kube-apiserver-m0/kube-apiserver-7":           model.APIServer,
		"openshift-kube-apiserver/kube-apiserver-m0/kube-apiserver-cert-syncer": model.Platform,
		"openshift-kube-scheduler/openshift-kube-scheduler-m0/scheduler":        model.Scheduler,
		"shop/etcd-0/etcd": model.Application,
	} {
		parts := strings.Split(name, "/")
		if got := Writer(model.Container{Namespace: parts[0], Pod: parts[1], Name: parts[2]}); got != want {
			t.Errorf("%s is written by %s, want %s", name, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for line := range goodLines {
		f.Add([]byte(line))
	}
	f.Add([]byte("a_b_c/d/0.log.20260301-102951.gz"))
	f.Fuzz(func(t *testing.T, line []byte) {
		ParsePath(string(line))
		ParseLink(string(line))
		entry, ok := Parse(line)
		if !ok {
			return
		}
		stamp, _, _ := strings.Cut(string(line), " ")
		if want, err := time.Parse(time.RFC3339Nano, stamp); err != nil || !want.Equal(entry.Time) {
			t.Errorf("%q is read as %v, but the standard parser says %v, %v", stamp, entry.Time, want, err)
		}
	})
}
