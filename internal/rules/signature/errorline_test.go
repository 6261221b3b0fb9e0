package signature

import (
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

var complaints = map[string]string{
	`F0604 10:00:00.000000 1 server.go:261] failed to run Kubelet: swap is on`:                                      "swap is on",
	`E0604 10:00:00.000000 1 run.go:74] "command failed" err="no file \"/a\", path: &TypeMeta{Kind:,}"`:             `no file "/a"`,
	`E0604 10:00:00.000000 1 kubelet.go:1] "Failed to start" err="rpc error: code = Unknown desc = no: no: thanks"`: "Failed to start: no: thanks",
	`time="2026-03-04T10:00:00Z" level=fatal msg="Failed to run" error="bad state"`:                                 "Failed to run: bad state",
	`{"level":"fatal","ts":"2026-03-04T10:00:00Z","msg":"discovery failed","error":"no route"}`:                     "discovery failed: no route",
	`2020-04-01 00:06:36.009071 C | etcdmain: listen tcp: bind: in use`:                                             "listen tcp: bind: in use",
	`Error: unknown flag: --x`:                                     "unknown flag: --x",
	`containerd: failed to load TOML: (3, 1): unclosed`:            "containerd: failed to load TOML: (3, 1): unclosed",
	`I0604 10:00:00.000000 1 server.go:1] "Failed, and no matter"`: "",
	`      --fail-swap-on   Makes the Kubelet fail with an error`:  "",
	`k8s.io/klog/v2.(*loggingT).printWithError(0x1, 0x2)`:          "",
}

func TestErrorLinesLoseTheirFraming(t *testing.T) {
	matcher, _ := Compile(nil, nil)
	for text, want := range complaints {
		if got, _ := matcher.ErrorLine(&model.Line{Writer: model.Kubelet, Text: []byte(text)}); got.Message != want {
			t.Errorf("%s\ngives %q, want %q", text, got.Message, want)
		}
	}
}

func TestRecentErrorsKeepTheLastWordsOfAFlood(t *testing.T) {
	var recent RecentErrors
	line := model.Line{Writer: model.Kubelet, Text: []byte("E0604 10:00:00.000000 1 a.go:1] noise")}
	if allocations := testing.AllocsPerRun(100, func() { recent.Add(&line) }); allocations > 0 {
		t.Errorf("%v allocations for each line", allocations)
	}
	for _, text := range []string{"panic: nil map", "created by error handler", "more errors", "and more errors"} {
		recent.Add(&model.Line{Writer: model.Kubelet, Text: []byte(text)})
	}
	var last string
	if recent.Flush(func(line *model.Line) { last = string(line.Text) }); last != "panic: nil map" {
		t.Errorf("the last words are %q", last)
	}
}

func FuzzErrorLine(f *testing.F) {
	for text := range complaints {
		f.Add(text)
	}
	matcher, _ := Compile(nil, nil)
	f.Fuzz(func(t *testing.T, text string) {
		if got, _ := matcher.ErrorLine(&model.Line{Writer: model.Kubelet, Text: []byte(text)}); strings.Contains(got.Message, "\n") {
			t.Errorf("%q is not one line", got.Message)
		}
	})
}
