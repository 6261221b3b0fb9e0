package pipeline

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/agent/history"
	"github.com/nodediag/nodediag/internal/host/statefile"
)

func TestAnUnreadHistoryIsAFindingThroughRestartsUntilItIsOldOrTakenAway(t *testing.T) {
	for name, end := range map[string]func(aside string) error{
		"taken away": os.Remove,
		"old":        func(aside string) error { return os.Chtimes(aside, time.Time{}, time.Now().Add(-statefile.ReportFor)) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const lost = stray + " SourceFailing:history"
				dir := t.TempDir()
				path := history.NewStore(dir).Path()
				if err := os.WriteFile(path, []byte("{"), 0o600); err != nil {
					t.Fatal(err)
				}
				r := start(t, Config{Store: history.NewStore(dir)}, spec("files", steady(seesStray)))
				r.after(time.Minute, lost)
				r.stop()
				r = start(t, Config{Store: history.NewStore(dir)}, spec("files", steady(seesStray)))
				r.after(time.Minute, lost)
				if err := end(path + ".unreadable"); err != nil {
					t.Fatal(err)
				}
				r.after(time.Minute, stray)
			})
		})
	}
}
