package evidence

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

func rootCiting(problem model.ProblemName, files ...string) model.Finding {
	f := model.Finding{ID: string(problem), Problem: problem, Severity: model.Critical}
	for _, file := range files {
		f.Evidence = append(f.Evidence, model.Evidence{Source: file})
	}
	return f
}

func TestWhenACaptureIsDue(t *testing.T) {
	var when trigger
	began := time.Now()
	step := func(what string, second int, manifests string, want model.ProblemName, findings ...model.Finding) {
		t.Helper()
		if got := when.due(&model.Report{Findings: findings}, manifests, began.Add(time.Duration(second)*time.Second)); got != want {
			t.Errorf("%s: due for %q, want %q", what, got, want)
		}
	}
	stray, effect, info := rootCiting("Stray", "/m/a"), rootCiting("Crash", "/log/0.log"), rootCiting("Reboot")
	effect.CausedBy, info.Severity = &stray.ID, model.Info
	step("nothing that pages", 0, "a", "", info, rootCiting("SourceFailing"))
	step("a new root", 1, "a", "Stray", stray)
	step("another process", 2, "a", "", rootCiting("Stray", "/m/a", "/proc/7/cmdline"))
	step("no change", 2, "a", "", stray)
	step("an effect cites a log", 3, "a", "Stray", stray, effect)
	step("the same log", 4, "a", "", stray, effect)
	step("a minute later", 61, "a", "Stray", stray, effect)
	step("an hour later", 3600, "a", "", stray, effect)
	step("the fix", 3601, "b", "Stray", stray, effect)
	for i, want := range []model.ProblemName{"Stray", "Stray", "", ""} {
		effect.Evidence[0].Source = fmt.Sprintf("/log/%d.log", i+1)
		step("a crash loop's next log", 3602+i, "b", want, stray, effect)
	}
	step("the end", 3700, "b", "")
	step("it comes back", 3800, "b", "Stray", stray)
}

func TestAProblemThatKeepsComingBackCrowdsOutNoOther(t *testing.T) {
	store, now := Store(filepath.Join(t.TempDir(), "evidence")), time.Now()
	save := func(problem model.ProblemName, ago time.Duration, size int) {
		t.Helper()
		if err := store.save(problem, now.Add(-ago), make([]byte, size)); err != nil {
			t.Fatal(err)
		}
	}
	save("Ancient", maxAge+24*time.Hour, 1)
	save("Outage", 9*time.Hour, 1)
	for i := range 2 * maxCaptures {
		save("Noise", time.Duration(2*maxCaptures-i)*time.Minute, 1)
	}
	paths, err := store.Paths()
	if err != nil || len(paths) != maxCaptures || !strings.HasSuffix(paths[1], "-Outage.tar.gz") || strings.Contains(fmt.Sprint(paths), "Ancient") {
		t.Fatalf("kept %v, %v", paths, err)
	}
	for _, path := range []string{string(store), paths[0]} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not for its owner alone: %v, %v", path, info.Mode(), err)
		}
	}
	save("Noise", time.Second, maxBytes/2)
	save("Noise", 0, maxBytes/2)
	captures, _ := store.list()
	if large := slices.DeleteFunc(captures, func(c capture) bool { return c.size == 1 }); len(large) != 1 {
		t.Errorf("kept %v", large)
	}
}

func TestAFailedCaptureIsReportedAndMadeLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mended atomic.Bool
		store, sink := Store(t.TempDir()), &sinktest.Sink{}
		sink.Start(t, Recorder{
			Store: store, Manifests: func() string { return "" },
			Report: func() *model.Report { return &model.Report{Findings: []model.Finding{rootCiting("DiskFull")}} },
			Write: func(io.Writer) error {
				if !mended.Load() {
					return errors.New("no space left")
				}
				return nil
			},
		})
		time.Sleep(5 * time.Minute)
		if status := sink.LastStatus(); status.State != model.SourceFailing || !strings.Contains(status.Detail, "no space left") {
			t.Errorf("got %+v", status)
		}
		mended.Store(true)
		time.Sleep(time.Hour)
		if paths, _ := store.Paths(); len(paths) != 1 || sink.LastStatus().State != model.SourceOK {
			t.Errorf("got %v and %+v", paths, sink.LastStatus())
		}
	})
}
