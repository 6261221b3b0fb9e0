package podlog

import (
	"time"

	"golang.org/x/sys/unix"
)

// birthTime returns when a file was created, if the file system records that.
func birthTime(path string) (time.Time, bool) {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil ||
		stat.Mask&unix.STATX_BTIME == 0 || stat.Btime.Sec == 0 {
		return time.Time{}, false
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)), true
}
