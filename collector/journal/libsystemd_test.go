//go:build sdjournal && cgo && linux

package journal

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/journaltest"
)

func TestBothReadersGiveTheSameEntries(t *testing.T) {
	journald, native := watchJournald(t, journaltest.Options{Volatile: true, Settings: smallFiles})
	library, alternating := watch(t, journald.Root, time.Time{}), watch(t, journald.Root, time.Time{})
	library.config.Reader = Libsystemd
	var texts []string
	for round := range 8 {
		for i := range 400 {
			text := fmt.Sprint(round, " ", i, " \xff", strings.Repeat("\nlong enough to compress", i%2*i%100*40))
			check(t, journald.SendAs(uint32(i/100%2*1000), text))
			texts = append(texts, text)
		}
		if round == 1 {
			journald.Sync()
			journald.Flush()
		} else if round%3 == 2 {
			journald.Rotate()
		}
		journald.Sync()
		alternating.restart()
		alternating.config.Reader = []Reader{Native, Libsystemd}[round%2]
		for _, w := range []*watcher{native, library, alternating} {
			w.expect(0, texts...)
		}
	}
	want, got := native.Lines(), library.Lines()
	if len(got) != len(want) {
		t.Fatalf("libsystemd read %d lines, and the native reader %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(want[i], got[i]) {
			t.Fatal(cmp.Diff(want[i], got[i]))
		}
	}
}

func TestFormatThatLibsystemdLacksIsNotPassedOverInSilence(t *testing.T) {
	root := t.TempDir()
	patch(t, write(t, root, "system.journal", kubelet(0, "one")), 14, []byte{1})
	w := watch(t, root, noon)
	w.config.Reader = Libsystemd
	w.expectStatus(model.SourceFailing, "/system.journal", "libsystemd")
}
