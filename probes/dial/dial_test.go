package dial

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

func TestPanicReachesTheSourcesOwnGoroutine(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.HasPrefix(got, "broken") {
			t.Errorf("recovered %s", got)
		}
	}()
	InParallel(3, func(i int) {
		if i == 2 {
			panic("broken")
		}
	})
}

func TestWhatAServerSaysIsQuoted(t *testing.T) {
	for _, err := range []error{errors.New("malformed HTTP response: hunter2"), &CallError{stage: "status", text: "hunter2"}} {
		detail := new(Trace).Result(&stageError{stage: "status", err: err}).Detail
		if public := safetext.Public(detail); strings.Contains(public, "hunter2") || !strings.HasPrefix(public, "status: ") || !strings.Contains(detail, "hunter2") {
			t.Errorf("got %q", detail)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("[-]etcd failed\n")
	f.Add("heading\n0: 0100007F:192B 00000000:0000 0A 00000000:00000002 00:0 0 0 0 7\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range FailingChecks(text) {
			if safetext.Line(name) != name {
				t.Errorf("unsafe name %q", name)
			}
		}
		parseListeners(strings.NewReader(text))
	})
}
