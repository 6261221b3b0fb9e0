package statefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// ReportFor is how long a file that was set aside counts as a recent loss.
const ReportFor = 24 * time.Hour

// SetAside renames the file at path to the first free name of path+suffix,
// path+suffix+".2" and so on, and returns that name. The file's modification time
// becomes now, so that the loss can be dated after a restart.
func SetAside(path, suffix string, now time.Time) (string, error) {
	aside := path + suffix
	for n := 2; ; n++ {
		if _, err := os.Lstat(aside); errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return "", err
		}
		aside = fmt.Sprintf("%s%s.%d", path, suffix, n)
	}
	if err := os.Rename(path, aside); err != nil {
		return "", err
	}
	_ = os.Chtimes(aside, now, now) // This fails for a broken link, which is out of the way all the same.
	return aside, nil
}

// RecentlySetAside returns the last file that SetAside made of path within
// ReportFor, or "" if none is left.
func RecentlySetAside(path, suffix string, now time.Time) string {
	dir, prefix := filepath.Split(path + suffix)
	entries, _ := os.ReadDir(dir) // The next write reports a directory that cannot be used.
	last, lastAt := "", time.Time{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()).Abs() < ReportFor && !info.ModTime().Before(lastAt) {
			last, lastAt = dir+entry.Name(), info.ModTime()
		}
	}
	return last
}
