package journal

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/journaltest"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const seqnumIDOffset = 72

var noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// watcher runs the source step by step, on a clock of its own.
type watcher struct {
	sinktest.Sink
	t      testing.TB
	config Config
	feed   *feed
	// now is the real time if zero.
	now time.Time
}

func watch(t testing.TB, root string, now time.Time) *watcher {
	w := &watcher{t: t, config: Config{Root: hostfs.Root(root)}, now: now}
	t.Cleanup(w.restart)
	return w
}

// restart forgets everything but the committed position.
func (w *watcher) restart() {
	if w.feed != nil {
		w.feed.close()
	}
	w.feed = nil
}

func (w *watcher) step() (caughtUp bool) {
	w.t.Helper()
	now := w.now
	if now.IsZero() {
		now = time.Now()
	}
	if w.feed == nil {
		var err error
		w.feed, err = newFeed(w.config, w, now)
		check(w.t, err)
	}
	return w.feed.step(now)
}

func (w *watcher) catchUp() {
	w.t.Helper()
	for caughtUp := false; !caughtUp; {
		caughtUp = w.step()
	}
}

// messages returns the kubelet's.
func (w *watcher) messages() (texts []string) {
	for _, line := range w.Lines() {
		if line.Writer == model.Kubelet {
			texts = append(texts, string(line.Text))
		}
	}
	return texts
}

func (w *watcher) expect(gap int, messages ...string) {
	w.t.Helper()
	w.catchUp()
	if got := w.messages(); !slices.Equal(got, messages) {
		same := 0
		for same < min(len(got), len(messages)) && got[same] == messages[same] {
			same++
		}
		w.t.Fatalf("read %d messages, want %d; after %d come %.40q, want %.40q",
			len(got), len(messages), same, got[same:min(same+5, len(got))], messages[same:min(same+5, len(messages))])
	}
	if got := w.Drops(model.DropGap); got != gap {
		w.t.Fatalf("counted a gap of %d, want %d", got, gap)
	}
}

func (w *watcher) expectStatus(state model.SourceState, words ...string) {
	w.t.Helper()
	w.catchUp()
	got := w.LastStatus()
	lacks := func(word string) bool { return !strings.Contains(got.Detail, word) }
	if got.State != state || slices.ContainsFunc(words, lacks) || !lacks(string(w.config.Root)) {
		w.t.Fatalf("the status is %+v, want %s with %q", got, state, words)
	}
}

func numbers(from, to int) (texts []string) {
	for i := from; i <= to; i++ {
		texts = append(texts, fmt.Sprint("entry ", i, "."))
	}
	return texts
}

func kubelet(ago time.Duration, message string) journaltest.Entry {
	return journaltest.Service(noon.Add(-ago), "kubelet", message)
}

func write(t testing.TB, root, name string, entries ...journaltest.Entry) (path string) {
	t.Helper()
	path = filepath.Join(root, journaltest.PersistentDir, name)
	journaltest.Write(t, path, slices.Values(entries))
	return path
}

func patch(t testing.TB, path string, offset int, content []byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	check(t, err)
	_, err = file.WriteAt(content, int64(offset))
	check(t, err)
	check(t, file.Close())
}

func offsetOf(t testing.TB, path, text string) int {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return bytes.Index(content, []byte(text))
}

func TestOnlyTheNodesComponentsAreRead(t *testing.T) {
	root := t.TempDir()
	write(t, root, "system.journal",
		kubelet(time.Minute, "from the kubelet"),
		journaltest.Service(noon, "shop", strings.Repeat("x", 2*journalfile.MaxMessage)),
		journaltest.Service(noon, "gpu", "from an extra unit"),
		kubelet(0, strings.Repeat("y", 2*journalfile.MaxMessage)),
		journaltest.Entry{Time: noon, Fields: []string{"_TRANSPORT=kernel", "MESSAGE=from the kernel"}})
	w := watch(t, root, noon)
	w.config.ExtraUnits = []string{"gpu"}
	w.expectStatus(model.SourceOK, "/"+journaltest.PersistentDir)
	want := []model.Line{
		{Stamp: model.Stamp{Time: noon.Add(-time.Minute)}, Writer: model.Kubelet, Unit: "kubelet.service", Source: "journal kubelet.service", Text: []byte("from the kubelet")},
		{Stamp: model.Stamp{Time: noon}, Writer: model.Platform, Unit: "gpu.service", Source: "journal gpu.service", Text: []byte("from an extra unit")},
		{Stamp: model.Stamp{Time: noon}, Writer: model.Kernel, Unit: "kernel", Source: "journal kernel", Text: []byte("from the kernel")},
	}
	if diff := cmp.Diff(want, w.Lines()); diff != "" {
		t.Error(diff)
	}
	if got := w.Drops(model.DropOversize); got != 1 {
		t.Errorf("%d messages were too large, want only the kubelet's: the shop's is not read", got)
	}
}

func TestLookBackIsBoundedButAPositionIsNot(t *testing.T) {
	root := t.TempDir()
	write(t, root, "system.journal", kubelet(time.Hour, "old"), kubelet(16*time.Minute, "just too old"), kubelet(14*time.Minute, "recent"))
	w := watch(t, root, noon)
	w.expect(0, "recent")

	w.restart()
	write(t, root, "system.journal", kubelet(-time.Minute, "while the agent was down"))
	write(t, root, "user-1000.journal", kubelet(-2*time.Minute, "in a new file"))
	w.now = noon.Add(48 * time.Hour)
	w.expect(0, "recent", "while the agent was down", "in a new file")

	w = watch(t, root, noon)
	w.config.LookBack = 20 * time.Minute
	w.expect(0, "just too old", "recent", "while the agent was down", "in a new file")
}

func TestFilesAreMergedInOrder(t *testing.T) {
	root, texts := t.TempDir(), numbers(0, 299)
	var files [3][]journaltest.Entry
	for i, text := range texts {
		files[i*i%7%3] = append(files[i*i%7%3], kubelet(time.Duration(300-i)*time.Second, text))
	}
	original := write(t, root, "system.journal", files[0]...)
	write(t, root, "user-1000.journal", files[1]...)
	check(t, os.Rename(write(t, root, "crashed.journal", files[2]...), filepath.Join(filepath.Dir(original), "system@0005-0a.journal~")))
	check(t, os.Link(original, filepath.Join(filepath.Dir(original), "twin.journal")))
	watch(t, root, noon).expect(0, texts...)
}

func TestOtherMachinesAndNamespacesAreLeftOut(t *testing.T) {
	root := t.TempDir()
	write(t, root, "system.journal", kubelet(0, "ours"))
	for _, dir := range []string{strings.Repeat("e", 32), journaltest.MachineID + ".tenant", "remote"} {
		write(t, root, "../"+dir+"/system.journal", kubelet(0, dir))
	}
	check(t, os.Mkdir(filepath.Join(root, "etc"), 0o755))
	check(t, os.WriteFile(filepath.Join(root, "etc/machine-id"), []byte(journaltest.MachineID+"\n"), 0o644))
	watch(t, root, noon).expect(0, "ours")
}

func TestDirectoryThatAppearsLaterIsRead(t *testing.T) {
	root := t.TempDir()
	w := watch(t, root, noon)
	w.expectStatus(model.SourceAbsent, "/var/log/journal", "/run/log/journal")
	if made, _ := os.ReadDir(root); len(made) > 0 {
		t.Errorf("the source made %v", made)
	}
	write(t, root, "system.journal", kubelet(24*time.Hour, "history"), kubelet(0, "new"))
	w.expect(0, "new")
	w.expectStatus(model.SourceOK)
}

func TestDirectoryThatComesBackIsNotReadAgain(t *testing.T) {
	root := t.TempDir()
	write(t, root, "system.journal", kubelet(time.Minute, "one"))
	w := watch(t, root, noon)
	w.expect(0, "one")
	check(t, os.Rename(filepath.Join(root, "var"), filepath.Join(root, "away")))
	w.expectStatus(model.SourceAbsent)
	w.restart()
	w.catchUp()
	check(t, os.Rename(filepath.Join(root, "away"), filepath.Join(root, "var")))
	write(t, root, "system.journal", kubelet(0, "two"))
	w.expect(0, "one", "two")
}

func TestEmptyFileThatChangesItsStreamIsReadOnce(t *testing.T) {
	root := t.TempDir()
	path := write(t, root, "system.journal")
	w := watch(t, root, noon)
	w.expectStatus(model.SourceOK)
	w.catchUp()
	patch(t, path, seqnumIDOffset, bytes.Repeat([]byte{0x5e}, 16))
	write(t, root, "system.journal", kubelet(0, "one"))
	w.catchUp()
	w.now = noon.Add(listInterval)
	w.expect(0, "one")
}

func TestUnknownFormatMakesTheSourceFail(t *testing.T) {
	root := t.TempDir()
	path := write(t, root, "system.journal", kubelet(0, "one"))
	patch(t, path, 14, []byte{1})
	w := watch(t, root, noon)
	for range 3 {
		w.expectStatus(model.SourceFailing, "/system.journal", "unknown incompatible flags 0x10000")
	}
	patch(t, path, 14, []byte{0})
	w.now = noon.Add(listInterval)
	w.expectStatus(model.SourceOK)
	w.expect(0, "one")
}

func TestWreckIsAFailureOnlyInPlaceOfTheActiveFile(t *testing.T) {
	root := t.TempDir()
	path := write(t, root, "system.journal", kubelet(0, "one"))
	check(t, os.WriteFile(filepath.Join(filepath.Dir(path), "system@0005-0a.journal~"), make([]byte, 4096), 0o640))
	w := watch(t, root, noon)
	w.expectStatus(model.SourceOK, "cannot be read: 1")
	check(t, os.Truncate(path, 0))
	check(t, os.Chtimes(path, noon, noon))
	w.now = noon.Add(time.Minute)
	w.expectStatus(model.SourceFailing, "/system.journal", "corrupt")
}

func TestClockStepsAnHour(t *testing.T) {
	for _, step := range []time.Duration{time.Hour, -time.Hour} {
		at := func(minute int, message string) journaltest.Entry {
			entry := kubelet(time.Duration(-minute)*time.Minute, message)
			entry.Uptime = time.Duration(1000+minute) * time.Minute
			if minute > 0 {
				entry.Time = entry.Time.Add(step)
			}
			return entry
		}
		root := t.TempDir()
		path := write(t, root, "system.journal", at(-30, "old"), at(-5, "before"))
		following, stopped := watch(t, root, noon), watch(t, root, noon)
		following.expect(0, "before")
		stopped.expect(0, "before")
		stopped.restart()

		check(t, os.Rename(path, filepath.Join(filepath.Dir(path), "system@1.journal")))
		write(t, root, "system.journal", at(1, "after"))
		following.now, stopped.now = noon.Add(step+2*time.Minute), noon.Add(step+30*time.Minute)
		following.expect(0, "before", "after")
		stopped.expect(0, "before", "after")

		fresh := watch(t, root, following.now)
		fresh.expect(0, "before", "after")
		if age := fresh.now.Sub(fresh.Lines()[0].Time); age != 7*time.Minute {
			t.Errorf("after a step of %s, a line from 7 minutes ago seems %s old", step, age)
		}
	}
}

func TestBootIsStagedOnceAndNotForTheAgentsStart(t *testing.T) {
	root := t.TempDir()
	write(t, root, "system.journal", kubelet(10*time.Minute, "before"))
	w := watch(t, root, noon)
	w.expect(0, "before")
	w.restart()
	first, second := kubelet(time.Minute, "booting"), kubelet(0, "booted")
	first.Boot, first.Uptime = strings.Repeat("2", 32), 4*time.Second
	second.Boot, second.Uptime = first.Boot, 64*time.Second
	write(t, root, "system.journal", first)
	w.catchUp()
	w.restart()
	write(t, root, "system.journal", second)
	w.expect(0, "before", "booting", "booted")
	events := sinktest.All[model.Event](&w.Sink)
	if len(events) != 1 || events[0].Kind != model.Boot || events[0].Subject != first.Boot || !events[0].Time.Equal(noon.Add(-64*time.Second)) {
		t.Errorf("the events are %+v", events)
	}
}

func TestNumbersThatAPowerCutFreedAreReadAgain(t *testing.T) {
	root := t.TempDir()
	path := write(t, root, "system.journal", kubelet(5*time.Minute, "on disk"))
	onDisk, err := os.ReadFile(path)
	check(t, err)
	write(t, root, "system.journal", kubelet(4*time.Minute, "in"), kubelet(4*time.Minute, "memory"))
	w := watch(t, root, noon)
	w.expect(0, "on disk", "in", "memory")
	w.restart()
	check(t, os.WriteFile(path, onDisk, 0o640))
	booted := kubelet(0, "booted")
	booted.Boot, booted.Uptime = strings.Repeat("2", 32), 4*time.Second
	write(t, root, "system.journal", booted)
	for range 2 {
		w.expect(0, "on disk", "in", "memory", "booted")
		w.restart()
	}
}

func TestSavedPositionOfVersion1IsResumed(t *testing.T) {
	position, err := os.ReadFile("testdata/position-v1.json")
	check(t, err)
	root := t.TempDir()
	path := write(t, root, "system.journal", kubelet(3*time.Hour, "one"), kubelet(2*time.Hour, "two"), kubelet(time.Hour, "three"))
	patch(t, path, seqnumIDOffset, bytes.Repeat([]byte{0x5e}, 16))
	w := watch(t, root, noon)
	w.Commit(string(position))
	w.expect(0, "three")
}

func TestUnusablePositionFallsBackAndSaysSo(t *testing.T) {
	root := t.TempDir()
	write(t, root, "system.journal", kubelet(time.Hour, "old"), kubelet(0, "recent"))
	for position, why := range map[string]string{`{"version":1,"str`: "unreadable", `{"version":2}`: "version 2"} {
		w := watch(t, root, noon)
		w.Commit(position)
		w.expect(0, "recent")
		w.expectStatus(model.SourceOK, why)
	}
}

func TestBadConfigIsRefused(t *testing.T) {
	configs := map[string]Config{`"journalctl"`: {Reader: "journalctl"}, "negative": {LookBack: -time.Minute}}
	if _, err := libsystemdOpener(); err != nil {
		configs["-tags sdjournal"] = Config{Reader: Libsystemd}
	}
	for word, config := range configs {
		for _, err := range []error{config.Validate(), New(config).Run(t.Context(), &sinktest.Sink{})} {
			if err == nil || !strings.Contains(err.Error(), word) {
				t.Errorf("%+v gave %v, want %s in it", config, err, word)
			}
		}
	}
}

type statusCounter struct {
	sinktest.Sink
	linesAtStatus chan int
}

func (s *statusCounter) Status(model.SourceState, string) { s.linesAtStatus <- len(s.Lines()) }

func TestRunReportsOnceCaughtUpAndThenKeepsReporting(t *testing.T) {
	root := t.TempDir()
	var backlog []journaltest.Entry
	for _, text := range numbers(1, batchSize+1) {
		backlog = append(backlog, kubelet(0, text))
	}
	write(t, root, "system.journal", backlog...)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(noon))
		sink := &statusCounter{linesAtStatus: make(chan int, 100)}
		ctx, cancel := context.WithTimeout(t.Context(), 3*model.StatusInterval)
		defer cancel()
		check(t, New(Config{Root: hostfs.Root(root)}).Run(ctx, sink))
		if reports, first := len(sink.linesAtStatus), <-sink.linesAtStatus; reports < 4 || first != len(backlog) {
			t.Errorf("%d reports, the first after %d of %d lines", reports, first, len(backlog))
		}
	})
}

func TestRecentReadsOnce(t *testing.T) {
	root := t.TempDir()
	var got []string
	read := func() error {
		return Recent(t.Context(), Config{Root: hostfs.Root(root)}, func(line *model.Line) { got = append(got, string(line.Text)) })
	}
	if err := read(); err == nil || !strings.Contains(err.Error(), "no journal") {
		t.Errorf("without a journal: %v", err)
	}
	write(t, root, "system.journal", journaltest.Service(time.Now().Add(-time.Hour), "crio", "old"), journaltest.Service(time.Now(), "crio", "recent"))
	if err := read(); err != nil || !slices.Equal(got, []string{"recent"}) {
		t.Errorf("read %q: %v", got, err)
	}
}

func FuzzPosition(f *testing.F) {
	position, err := os.ReadFile("testdata/position-v1.json")
	check(f, err)
	f.Add(string(position))
	f.Add(`{"version":1,"streams":[{},{}],"copies":[{"count":1}]}`)
	f.Fuzz(func(t *testing.T, position string) {
		first, second := newFollower("", nativeOpener(), time.Minute, noon), newFollower("", nativeOpener(), time.Minute, noon)
		_ = first.restore(position) // either way it must have a position
		saved, _ := first.position()
		check(t, second.restore(saved))
		if again, _ := second.position(); again != saved {
			t.Errorf("%s became %s", saved, again)
		}
	})
}
