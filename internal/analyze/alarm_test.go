package analyze

import (
	"strings"
	"testing"
)

func TestACorruptAlarmNamesItsMemberNotItsLogger(t *testing.T) {
	const (
		start = `{"level":"info","ts":"2026-03-04T09:00:01.000Z","caller":"etcdserver/server.go:845","msg":"starting etcd server","local-member-id":"aaaa05c52164694d"}` + "\n"
		warn  = `{"level":"warn","ts":"2026-03-04T10:00:01.000Z","caller":"etcdserver/apply.go:737",`
		later = `{"level":"warn","ts":"2026-03-04T10:01:01.000Z","caller":"etcdhttp/health.go:101","msg":"/health error","output":"ALARM CORRUPT"}` + "\n"
	)
	for alarm, want := range map[string]string{
		`"msg":"alarm raised","alarm":"CORRUPT","from":"8e9e05c52164694d"}`:                                     "member 8e9e05c52164694d",
		`"msg":"serving /health false due to an alarm","alarm":"memberID:10276657743932975437 alarm:CORRUPT "}`: "member 10276657743932975437",
		`"msg":"alarm raised","alarm":"CORRUPT","from":"0"}`:                                                    "does not say which",
	} {
		got := find(t, analyzeText(t, start+warn+alarm+"\n"+later), "EtcdDataCorrupt")
		if !strings.Contains(got.Summary, want) || strings.Contains(got.Summary, "aaaa") {
			t.Errorf("the summary is %q, want %q", got.Summary, want)
		}
		mentions(t, got.Advice[:1], "Delete nothing")
	}
}
