package journal

import (
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/test/harness/journaltest"
)

func TestEndOfLastBootHasTheSystemsLastLines(t *testing.T) {
	kernel := func(boot string, ago time.Duration, message string) journaltest.Entry {
		return journaltest.Entry{Time: noon.Add(-ago), Boot: strings.Repeat(boot, 32), Fields: []string{"_TRANSPORT=kernel", "MESSAGE=" + message}}
	}
	chatter := kubelet(61*time.Minute, "not the system's")
	chatter.Boot = strings.Repeat("2", 32)
	root, now := t.TempDir(), hostfs.Boot{ID: strings.Repeat("3", 32)}
	write(t, root, "system.journal", kernel("3", 0, "this boot"))
	if got := EndOfLastBoot(hostfs.Root(root), now); got != nil {
		t.Errorf("on a first boot: %v", got)
	}
	write(t, root, "system@1.journal", kernel("1", 9*time.Hour, "an older boot"))
	write(t, root, "system@2.journal", kernel("2", 3*time.Hour, "long before"), kernel("2", 62*time.Minute, "last words"), chatter, kernel("3", time.Minute, "booting"))
	if got := EndOfLastBoot(hostfs.Root(root), now); len(got) != 1 || got[0].Text != "last words" {
		t.Errorf("got %v", got)
	}
	setBack := kernel("2", 5*time.Hour, "after the clock was set back")
	setBack.Uptime = 100_000 * time.Hour
	write(t, root, "system@3.journal", setBack)
	if got := EndOfLastBoot(hostfs.Root(root), now); len(got) != 1 || !strings.Contains(got[0].Text, "set back") {
		t.Errorf("got %v", got)
	}
}
