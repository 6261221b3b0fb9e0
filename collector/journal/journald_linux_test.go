package journal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/journaltest"
	"github.com/nodediag/nodediag/test/harness/sinktest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

var smallFiles = []string{"SystemMaxFileSize=512K", "SystemMaxUse=1G", "SystemMaxFiles=1000"}

func watchJournald(t *testing.T, options journaltest.Options) (*journaltest.Journald, *watcher) {
	t.Helper()
	journald := journaltest.Start(t, options)
	w := watch(t, journald.Root, time.Time{})
	w.expectStatus(model.SourceOK)
	return journald, w
}

func send(t testing.TB, journald *journaltest.Journald, from, to int) {
	t.Helper()
	for _, text := range numbers(from, to) {
		check(t, journald.Send(text))
	}
	journald.Sync()
}

func activeFile(journald *journaltest.Journald) string {
	return filepath.Join(journald.Root, journaltest.PersistentDir, "system.journal")
}

// lastSeqnum is how many entries a journald that was never restarted has written.
func lastSeqnum(t *testing.T, journald *journaltest.Journald) int {
	t.Helper()
	file, err := os.Open(activeFile(journald))
	check(t, err)
	defer file.Close()
	header, err := journalfile.ReadHeader(file)
	check(t, err)
	return int(header.Tail.Seqnum)
}

func TestRunFollowsJournald(t *testing.T) {
	journald := journaltest.Start(t, journaltest.Options{Unit: "session-1.scope"})
	var sink sinktest.Sink
	sink.Start(t, New(Config{Root: hostfs.Root(journald.Root)}))
	testenv.Eventually(t, "a status", func() bool { return sink.LastStatus().State == model.SourceOK })
	check(t, journald.Send("two\nlines", "SYSLOG_IDENTIFIER=kubelet"))
	testenv.Eventually(t, "the line", func() bool {
		return slices.ContainsFunc(sink.Lines(), func(l model.Line) bool { return l.Writer == model.Kubelet && string(l.Text) == "two\nlines" })
	})
	// On a machine that has just booted there is an event, but not for journald's start.
	if events := sinktest.All[model.Event](&sink); len(events) > 0 && events[0].Time.Equal(sink.Lines()[0].Time) {
		t.Errorf("the start of journald was taken for a boot: %+v", events)
	}
}

func TestRotationAndUsersFilesLoseNothing(t *testing.T) {
	for _, formats := range [][]journaltest.Format{nil, {journaltest.Regular, journaltest.Unkeyed}} {
		journald, w := watchJournald(t, journaltest.Options{Settings: smallFiles, Formats: formats})
		random := rand.New(rand.NewPCG(1, 2))
		texts := numbers(1, 6000)
		for i, text := range texts {
			check(t, journald.SendAs([]uint32{0, 0, 0, 1000, 1001}[i/7%5], text))
			switch random.IntN(600) {
			case 0:
				w.restart()
			case 1, 2, 3:
				w.step()
			}
		}
		journald.Sync()
		w.expect(0, texts...)
		if len(w.feed.journal.files) < 6 {
			t.Errorf("only %d files were written", len(w.feed.journal.files))
		}
	}
}

func TestFlushRepeatsNothing(t *testing.T) {
	for name, restart := range map[string]bool{"running": false, "restarted": true} {
		t.Run(name, func(t *testing.T) {
			journald, w := watchJournald(t, journaltest.Options{Volatile: true})
			for round := range 3 {
				// Lines of one write to a stream share a timestamp.
				stream, err := net.Dial("unix", filepath.Join(journald.Root, "run/systemd/journal/stdout"))
				check(t, err)
				first := round*300 + 1
				_, err = fmt.Fprintf(stream, "kubelet\n\n6\n0\n0\n0\n0\n%s\n", strings.Join(numbers(first, first+99), "\n"))
				check(t, err)
				testenv.Eventually(t, "the stream's lines", func() bool { w.catchUp(); return len(w.messages()) >= first+99 })
				check(t, stream.Close())
				w.expectStatus(model.SourceOK, "/run/log/journal")
				if restart {
					w.restart()
				}
				send(t, journald, first+100, first+199)
				journald.Flush()
				send(t, journald, first+200, first+299)
				w.expect(0, numbers(1, first+299)...)
				w.expectStatus(model.SourceOK, "following /var/log/journal")
				journald.Relinquish()
			}
		})
	}
}

func TestRestartOfJournaldLosesNothing(t *testing.T) {
	journald, w := watchJournald(t, journaltest.Options{})
	for i, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM} {
		send(t, journald, i*100+1, i*100+49)
		check(t, journald.SendAs(1000, numbers(i*100+50, i*100+50)[0]))
		journald.Sync()
		check(t, journald.Send("leaves the file open", "CONTAINER_ID_FULL=1"))
		journald.Stop(signal)
		journald.Resume()
		send(t, journald, i*100+51, i*100+100)
		w.expect(0, numbers(1, i*100+100)...)
	}
}

func TestVacuumedEntriesAreCounted(t *testing.T) {
	journald, w := watchJournald(t, journaltest.Options{Settings: []string{"SystemMaxFiles=2", "SystemMaxFileSize=1M"}})
	for i := range 5 {
		send(t, journald, i*100+1, i*100+100)
		journald.Rotate()
	}
	send(t, journald, 501, 510)
	w.catchUp()
	gap := lastSeqnum(t, journald) - len(w.Lines())
	if w.expect(gap, numbers(401, 510)...); gap < 400 {
		t.Errorf("the gap is %d", gap)
	}
}

func TestEveryEntryIsSeenOnceOrCountedAtFullSpeed(t *testing.T) {
	const count = 30_000
	journald, w := watchJournald(t, journaltest.Options{Settings: []string{"SystemMaxFileSize=1M", "SystemMaxFiles=3"}})
	sent := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < count && err == nil; i++ {
			err = journald.Send(fmt.Sprintf("%08d %200s", i, ""))
		}
		sent <- err
	}()
	random := rand.New(rand.NewPCG(5, 6))
	stallAt, stalledAt := count/10, 0
	testenv.Eventually(t, "the last entry", func() bool {
		// Now and then the reader stalls until its files are being vacuumed.
		if stalledAt > 0 && firstSeqnum(journald) <= stalledAt+1 {
			return len(sent) > 0
		}
		if random.IntN(10) == 0 {
			w.restart()
		}
		w.catchUp()
		if stalledAt = 0; int(w.feed.journal.latest.Seqnum) > stallAt {
			stallAt, stalledAt = stallAt+count/3, int(w.feed.journal.latest.Seqnum)
		}
		return len(sent) > 0
	})
	check(t, <-sent)
	journald.Sync()
	w.catchUp()

	messages, gap := w.messages(), w.Drops(model.DropGap)
	if !slices.IsSorted(messages) || len(slices.Compact(slices.Clone(messages))) != len(messages) {
		t.Error("entries were repeated or out of order")
	}
	// journald's own notices, and entries that it wrote twice, may be in a gap too.
	if lost, own := count-len(messages), lastSeqnum(t, journald)-count; lost == 0 || gap < lost || gap > lost+own {
		t.Errorf("%d entries were lost and %d counted; journald added %d", lost, gap, own)
	}
	t.Logf("%d entries seen, %d counted as a gap", len(messages), gap)
}

// firstSeqnum is the oldest entry that was not vacuumed, or 0 during a rotation.
func firstSeqnum(journald *journaltest.Journald) int {
	first := uint64(0)
	for _, listed := range (&directories{root: hostfs.Root(journald.Root)}).list() {
		if head := listed.header.HeadSeqnum; head > 0 && (first == 0 || head < first) {
			first = head
		}
	}
	return int(first)
}

func TestDamageUnderTheReaderIsCountedAndSurvived(t *testing.T) {
	for name, damage := range map[string]func(t *testing.T, path string, at int){
		"truncated":         func(t *testing.T, path string, at int) { check(t, os.Truncate(path, int64(at))) },
		"truncated to none": func(t *testing.T, path string, _ int) { check(t, os.Truncate(path, 0)) },
		"zeroed":            func(t *testing.T, path string, _ int) { patch(t, path, 0, make([]byte, 8<<20)) },
		"partly zeroed":     func(t *testing.T, path string, at int) { patch(t, path, at, make([]byte, 8192)) },
		"overwritten":       func(t *testing.T, path string, at int) { patch(t, path, at, bytes.Repeat([]byte{3, 0xa5, 1}, 3000)) },
	} {
		t.Run(name, func(t *testing.T) {
			journald, w := watchJournald(t, journaltest.Options{})
			send(t, journald, 1, 100)
			w.expect(0, numbers(1, 100)...)
			send(t, journald, 101, 600)
			journald.Rotate()
			archived, err := filepath.Glob(filepath.Join(journald.Root, journaltest.PersistentDir, "system@*"))
			check(t, err)
			// Stopping waits for journald to finish with the archive.
			journald.Stop(syscall.SIGTERM)
			damage(t, archived[0], offsetOf(t, archived[0], "entry 200."))
			journald.Resume()
			w.catchUp()
			send(t, journald, 601, 610)
			w.expectStatus(model.SourceOK)

			got, gap := w.messages(), w.Drops(model.DropGap)
			if len(got) >= 610 || len(w.Lines())+gap != lastSeqnum(t, journald) || !slices.Equal(got[len(got)-10:], numbers(601, 610)) {
				t.Errorf("read %d lines up to %q and counted %d, of %d", len(w.Lines()), got[len(got)-1], gap, lastSeqnum(t, journald))
			}
		})
	}
}

func TestActiveFileTruncatedUnderJournaldIsSurvived(t *testing.T) {
	journald, w := watchJournald(t, journaltest.Options{})
	send(t, journald, 1, 100)
	w.catchUp()
	send(t, journald, 101, 200)
	check(t, os.Truncate(activeFile(journald), 0))
	w.catchUp()
	// journald loses some entries itself, and may even crash, before it starts a new file.
	journald.Stop(syscall.SIGKILL)
	journald.Resume()
	send(t, journald, 201, 210)
	w.expectStatus(model.SourceOK)
	if got := w.messages(); !slices.Equal(got, append(numbers(1, 100), numbers(201, 210)...)) || w.Drops(model.DropGap) == 0 {
		t.Errorf("read %d messages up to %q, with a gap of %d", len(got), got[len(got)-1], w.Drops(model.DropGap))
	}
}

func TestSuppressedMessagesAreCounted(t *testing.T) {
	journald, w := watchJournald(t, journaltest.Options{Settings: []string{"RateLimitBurst=5", "RateLimitIntervalSec=500ms"}})
	check(t, journald.Send("Suppressed 1000000 messages from nothing"))
	sent := 1
	// journald owns up only with the first message that it lets through again.
	testenv.Eventually(t, "journald's notice", func() bool {
		send(t, journald, 1, 50)
		sent += 50
		w.catchUp()
		return w.Drops(model.DropSuppressed) > 0
	})
	testenv.Eventually(t, "every message being accounted for", func() bool {
		send(t, journald, 1, 1)
		sent++
		w.catchUp()
		return len(w.messages())+w.Drops(model.DropSuppressed) == sent
	})
}

func TestDeniedPermissionFailsAndRecovers(t *testing.T) {
	journald, w := watchJournald(t, journaltest.Options{})
	send(t, journald, 1, 10)
	w.expect(0, numbers(1, 10)...)
	check(t, os.Chmod(journald.Root, 0o755))
	for denied, mode := range map[string]os.FileMode{"/system.journal": 0o755, journaltest.MachineID: 0o700} {
		check(t, os.Chmod(filepath.Dir(activeFile(journald)), mode))
		w.restart()
		asNobody(t, func() { w.expectStatus(model.SourceFailing, denied+": permission denied") })
	}
	send(t, journald, 11, 20)
	w.now = time.Now().Add(listInterval)
	w.expectStatus(model.SourceOK)
	w.expect(0, numbers(1, 20)...)
}

// asNobody takes away this thread's right to root's files.
func asNobody(t *testing.T, do func()) {
	const nobody = 65534
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(t, syscall.Setfsgid(nobody))
	check(t, syscall.Setfsuid(nobody))
	defer func() {
		check(t, syscall.Setfsuid(0))
		check(t, syscall.Setfsgid(0))
	}()
	do()
}
