package podlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
)

// timestampGrain is the coarsest step in which a file system records times.
const timestampGrain = 2 * time.Second

// folder is a directory that is listed again only when it has changed.
type folder struct {
	// hostPath is the host's name for it, and path ours.
	hostPath, path string
	// listed describes it as it was when last listed, at listedAt.
	listed   *listing
	listedAt time.Time
	// watched says that inotify covers it.
	watched bool
	// isIncomplete says that an entry could not be taken in, so it is listed again.
	isIncomplete bool
}

// fileID and listing keep what is needed of an fs.FileInfo, in a tenth of its
// memory: a node may have thousands of containers.
type fileID struct{ device, inode uint64 }

type listing struct {
	fileID
	modifiedNanos int64
}

func idOf(info fs.FileInfo) fileID {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev's type differs between systems
}

func listingOf(info fs.FileInfo) listing { return listing{idOf(info), info.ModTime().UnixNano()} }

func (l *listing) modified() time.Time { return time.Unix(0, l.modifiedNanos) }

func (f *folder) child(name string) folder {
	return folder{hostPath: f.hostPath + "/" + name, path: f.path + "/" + name}
}

// danglingLink finds the link, at or above a missing directory, that leads nowhere.
func danglingLink(root hostfs.Root, hostPath string) (link, target string) {
	for link = hostPath; link != path.Dir(link); link = path.Dir(link) {
		if _, err := root.Stat(link); err == nil {
			break
		}
		if target, err := root.Readlink(link); err == nil {
			return link, target
		}
	}
	return "", ""
}

// relist returns the folder's entries if they may have changed. A folder that has
// gone is empty. A watch is set first, so that no change can slip between the two.
func (p *pods) relist(f *folder, watch bool, now time.Time) (entries []fs.DirEntry, changed bool) {
	info, err := os.Stat(f.path)
	if err == nil {
		// A change in the same tick as the last would leave the time as it is.
		same := f.listed != nil && !f.isIncomplete && *f.listed == listingOf(info) &&
			f.listedAt.Sub(info.ModTime()).Abs() > timestampGrain
		if watch && (!same || !f.watched) {
			failure := p.notifier.watch(f.path)
			if f.watched = failure == nil; !f.watched {
				p.unwatched = failure
			}
		}
		if same {
			return nil, false
		}
		entries, err = os.ReadDir(f.path)
	}
	f.listed, f.listedAt, f.isIncomplete = nil, now, false
	if err == nil {
		f.listed = new(listingOf(info))
	} else if !hostfs.IsMissing(err) {
		p.failure = fmt.Errorf("list %s: %w", f.hostPath, errors.Unwrap(err))
		return nil, false
	}
	return entries, true
}
