package filesystems

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/cgroups"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	// margin is the share of a file system that is kept above the kubelet's threshold.
	margin = 0.02
	// soon is how near the threshold must be in time, if it is not yet near in space.
	soon = 15 * time.Minute
)

// supply is the space or the inodes of a file system.
type supply struct {
	what, duFlags      string
	free, whole, floor float64
	trend              *trend
}

func (c *check) judgeSpace(f *host.Filesystem, w *watched, usage *unix.Statfs_t) (symptoms []model.Symptom) {
	block := float64(usage.Bsize)
	space := supply{what: "space", duFlags: "-xh", free: float64(usage.Bavail) * block, whole: float64(usage.Blocks) * block, trend: &w.space}
	inodes := supply{what: "inodes", duFlags: "-x --inodes", free: float64(usage.Ffree), whole: float64(usage.Files), trend: &w.inodes}
	if f.OfKubelet {
		kubelet := c.env.Host.Kubelet(false)
		space.floor, inodes.floor = kubelet.EvictsBelow("nodefs.available", 10, space.whole), kubelet.EvictsBelow("nodefs.inodesFree", 5, inodes.whole)
	}
	for _, s := range []supply{space, inodes} {
		// Some file systems have no fixed number of inodes.
		if s.whole == 0 {
			continue
		}
		s.trend.add(c.env.Host.Now(), s.free)
		if symptom, isShort := s.judge(f); isShort && len(symptoms) == 0 {
			symptom.Evidence = []model.Evidence{{Text: fmt.Sprintf("%s of %s, and %.0f of %.0f inodes, are free",
				model.Bytes(uint64(space.free)), model.Bytes(uint64(space.whole)), inodes.free, inodes.whole)}}
			if f.OfLogs && s.what == "space" {
				c.addLargestLogs(&symptom, int64(space.whole-space.free))
			}
			symptoms = append(symptoms, symptom)
		}
	}
	return symptoms
}

func (s *supply) judge(f *host.Filesystem) (symptom model.Symptom, isShort bool) {
	const none = 0.002
	symptom = model.Symptom{Problem: diskFilling, Subject: f.MountPoint, Advice: []string{
		fmt.Sprintf("Find what grew with `sudo du %s -d 3 %s | sort -h | tail`.", s.duFlags, safetext.ShellQuote(f.MountPoint)),
		"Delete nothing by hand from etcd's or the runtime's data directory, or from the kubelet's, where pods' volumes are mounted. The runbook says what can go.",
	}}
	symptom.Summary = fmt.Sprintf("%s has %.0f%% of its %s left", describe(f), 100*s.free/s.whole, s.what)
	left, isFalling := s.trend.timeUntil(s.floor)
	isSoon := isFalling && left < soon
	switch {
	case s.free < none*s.whole && (s.what == "inodes" || s.free < 1<<28):
		symptom.Problem, symptom.Summary = diskFull, fmt.Sprintf("%s has no %s left", describe(f), s.what)
		return symptom, true
	case s.free > s.floor+margin*s.whole && !isSoon:
		return symptom, false
	}
	if s.floor > 0 {
		symptom.Summary += fmt.Sprintf(", and the kubelet evicts pods below %.0f%%", 100*s.floor/s.whole)
	}
	if isFalling && s.free > s.floor {
		end := "it is full"
		if s.floor > 0 {
			end = "that is reached"
		}
		symptom.Summary += fmt.Sprintf("; at the present rate %s in %s", end, model.Count(int64(left.Minutes())+1, "minute"))
	}
	return symptom, true
}

// addLargestLogs reads three levels of the pods' log directory, and nothing else on the disk.
func (c *check) addLargestLogs(symptom *model.Symptom, used int64) {
	const patience, mostFiles, worthNaming = 3 * time.Second, 20000, 1 << 20
	sizes, _ := blocking.Call(&c.logs, patience, func() (cgroups.Usage, error) { // The finding stands without them.
		sizes, files := cgroups.Usage{}, 0
		dir, err := c.env.Host.Root.Resolve(c.env.Host.PodLogDirs()[0])
		if err != nil {
			return nil, err
		}
		return sizes, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			relative := strings.TrimPrefix(name, dir+"/")
			if files++; files > mostFiles {
				return fs.SkipAll
			} else if err == nil && entry.IsDir() && name != dir && strings.Count(relative, "/") > 1 {
				return fs.SkipDir
			}
			if pod, ok := crilog.ParsePodDirectory(path.Dir(path.Dir(relative))); ok && err == nil {
				if info, err := entry.Info(); err == nil {
					sizes[safetext.Line(pod.String())] += info.Size()
				}
			}
			return nil
		})
	})
	for i, share := range sizes.Largest(used) {
		text := fmt.Sprintf("the logs of %s take %s", share.Name, model.Bytes(uint64(share.Amount))) //nolint:gosec // A size is not negative.
		if share.Amount >= worthNaming {
			symptom.Evidence = append(symptom.Evidence, model.Evidence{Text: text})
		}
		if i == 0 && share.Percent >= 10 {
			symptom.Summary += "; " + text
		}
	}
}

// trend keeps one reading a minute.
type trend struct{ readings []reading }

type reading struct {
	at   time.Time
	free float64
}

// trendMinutes is how many minutes in a row must each lose something. An image pull is shorter.
const trendMinutes = 5

func (t *trend) add(at time.Time, free float64) {
	if count := len(t.readings); count == 0 || at.Sub(t.readings[count-1].at) >= time.Minute {
		t.readings = append(t.readings[max(count-trendMinutes, 0):], reading{at, free})
	}
}

// timeUntil goes by the slowest of those minutes, so that one burst foretells nothing.
func (t *trend) timeUntil(floor float64) (left time.Duration, isFalling bool) {
	const longest = 24 * time.Hour
	if len(t.readings) <= trendMinutes {
		return 0, false
	}
	above := max(t.readings[trendMinutes].free-floor, 0)
	for i, now := range t.readings[1:] {
		lost := t.readings[i].free - now.free
		seconds := above / lost * now.at.Sub(t.readings[i].at).Seconds()
		if lost <= 0 || seconds > longest.Seconds() {
			return 0, false
		}
		left = max(left, time.Duration(seconds*float64(time.Second)))
	}
	return left, true
}
