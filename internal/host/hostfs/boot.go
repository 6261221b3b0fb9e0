package hostfs

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/localfile"
)

// Boot is the host's current boot. What could not be read is left zero, which
// stands for a boot long ago.
type Boot struct {
	// ID has 32 hexadecimal digits, as in the journal.
	ID   string
	Time time.Time
}

// ReadBoot reads the boot from the host's /proc, which may be empty.
func ReadBoot(procfs string, now time.Time) (boot Boot) {
	if procfs == "" {
		return boot
	}
	firstWord := func(name string) string {
		const limit = 128
		content, _ := localfile.Read(filepath.Join(procfs, name), limit)
		word, _, _ := strings.Cut(strings.TrimSpace(string(content)), " ")
		return word
	}
	if uptime, err := time.ParseDuration(firstWord("uptime") + "s"); err == nil {
		boot.Time = now.Add(-uptime)
	}
	boot.ID = strings.ReplaceAll(firstWord("sys/kernel/random/boot_id"), "-", "")
	return boot
}

// IsRecent reports whether the host's services may have yet to make their logs.
func (b Boot) IsRecent(now time.Time) bool { return now.Sub(b.Time) < 90*time.Second }
