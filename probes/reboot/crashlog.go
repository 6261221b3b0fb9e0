package reboot

import (
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

// crashPlaces are where pstore, systemd's copy of it, and kdump keep the kernel's last lines.
var crashPlaces = []string{"/sys/fs/pstore", "/var/lib/systemd/pstore", "/var/crash"}

var kernelPrefix = regexp.MustCompile(`^(?:<\d+>)?(?:\[[ \d.]+\] ?)?`)

// crashLog returns the lines of the records that the last boot left. Older ones stay
// for good, so only those written since its last logged line count.
func crashLog(root hostfs.Root, boot hostfs.Boot, lastLogged time.Time) (lines []model.Evidence) {
	const deepest, mostFiles, largest = 3, 16, 4 << 20
	files := 0
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		entries, _ := root.ReadDir(dir) // Most nodes have none.
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			info, err := entry.Info()
			switch {
			case err != nil || files == mostFiles:
			case entry.IsDir() && depth < deepest:
				visit(name, depth+1)
			case strings.Contains(entry.Name(), "dmesg") && info.ModTime().After(lastLogged) && info.ModTime().Before(boot.Time.Add(reportedFor)):
				files++
				content, _ := root.ReadFile(name, largest) // Then the journal has to do.
				for line := range strings.Lines(string(content)) {
					lines = append(lines, model.Evidence{Text: kernelPrefix.ReplaceAllString(strings.TrimSpace(line), "")})
				}
			}
		}
	}
	for _, dir := range crashPlaces {
		visit(dir, 1)
	}
	return lines
}
