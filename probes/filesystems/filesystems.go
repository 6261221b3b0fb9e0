// Package filesystems checks the file systems that the node's components write to: their
// space and inodes, that they are writable, and that no mount hangs.
package filesystems

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "filesystems", Area: "Kernel and resources", Interval: 10 * time.Second, ReadsKernel: true,
	New: func(env *probes.Env) probes.Check { return &check{env: env, statfs: unix.Statfs} },
}

type check struct {
	env    *probes.Env
	statfs func(string, *unix.Statfs_t) error
	// watched holds what is kept of each file system, by device number.
	watched map[string]*watched
	waiting waitingThreads
	logs    blocking.Gate
}

type watched struct {
	gate          blocking.Gate
	space, inodes trend
}

func (c *check) Check(context.Context) probes.Outcome {
	mounts, err := c.env.Host.Mounts()
	if errors.Is(err, fs.ErrNotExist) {
		return probes.Outcome{Absent: true, Detail: "the host's mount table is not in view"}
	} else if err != nil {
		return probes.Outcome{Blind: err}
	}
	var snapshot model.Snapshot
	var seen, unseen []string
	before := c.watched
	c.watched = map[string]*watched{}
	for _, f := range c.env.Host.Filesystems(mounts) {
		if c.watched[f.MajorMinorVer] = before[f.MajorMinorVer]; before[f.MajorMinorVer] == nil {
			c.watched[f.MajorMinorVer] = &watched{}
		}
		symptoms, isMeasured := c.examine(f, c.watched[f.MajorMinorVer])
		if snapshot.Symptoms = append(snapshot.Symptoms, symptoms...); isMeasured {
			seen = append(seen, f.MountPoint)
		} else {
			unseen = append(unseen, f.MountPoint)
		}
	}
	snapshot.Symptoms = append(snapshot.Symptoms, c.waiting.look(c.env.Host, mounts)...)
	detail := "measures " + strings.Join(seen, ", ")
	if len(unseen) > 0 {
		detail += "; cannot see the space on " + strings.Join(unseen, ", ")
	}
	return probes.Saw(snapshot, oneline.FromNode(detail))
}

func (c *check) examine(f *host.Filesystem, w *watched) (symptoms []model.Symptom, isMeasured bool) {
	const patience = 5 * time.Second
	if isReadOnly(f.MountInfo) {
		return []model.Symptom{{
			Problem: filesystemReadOnly, Subject: f.Device(), Summary: describe(f) + " is read-only",
			Evidence: probes.Evidence(fmt.Sprintf("the mount table has %s on %s as read-only", f.Source, f.MountPoint)),
		}}, true
	}
	if f.Local == "" {
		return nil, false
	}
	usage, err := blocking.Call(&w.gate, c.env.Scaled(patience), func() (usage unix.Statfs_t, err error) {
		err = c.statfs(f.Local, &usage)
		return usage, err
	})
	if errors.Is(err, blocking.ErrNoAnswer) {
		return []model.Symptom{{Problem: mountHung, Subject: f.MountPoint, Summary: describe(f) + " does not answer"}}, true
	} else if err != nil {
		return nil, false
	}
	return c.judgeSpace(f, w, &usage), true
}

// isReadOnly goes by the superblock, since an image-based host mounts a writable file
// system read-only in places. ext4 has a flag of its own for an error.
func isReadOnly(mount *procfs.MountInfo) bool {
	_, readOnly := mount.SuperOptions["ro"]
	_, failed := mount.SuperOptions["emergency_ro"]
	// A read-only root only means that the directory is reached through a link.
	isImage := mount.FSType == "squashfs" || mount.FSType == "erofs" || mount.FSType == "overlay"
	return (readOnly || failed) && !isImage
}

func describe(f *host.Filesystem) string {
	return oneline.FromNode(fmt.Sprintf("The file system %s (%s), which holds %s,", f.MountPoint, f.Device(), model.List(f.Holds)))
}
