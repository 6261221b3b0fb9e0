package staticpod

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime returns when a file was last written, renamed or copied. Unlike
// its modification time, cp -p and mv do not carry it over.
func changeTime(info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctim.Unix())
	}
	return info.ModTime()
}
