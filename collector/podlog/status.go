package podlog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	// startPatience is how long a log may come after what writes it.
	startPatience = 10 * time.Second
	// kubeletPatience is how long a kubelet may take to begin on a manifest.
	kubeletPatience = 5 * time.Minute

	outOfView = "which is not among the host's files that the agent is given: mount it in the agent's pod"
	findLogs  = "find them with `sudo crictl inspect` (logPath), and mount their directory in the agent's pod"
)

var errTooManyPods = fmt.Errorf("there are log directories of more than %d pods or containers, and the rest are not read: "+
	"remove those of pods that are gone", maxEntries)

func (p *pods) status(now time.Time) (model.SourceState, string) {
	if err := cmp.Or(p.failure, p.unreadLog()); err != nil {
		return model.SourceFailing, err.Error()
	}
	if err := cmp.Or(p.missingRoot(now), p.missingLogs(now)); err != nil {
		return model.SourceFailing, err.Error()
	}
	if p.podCount == 0 && p.roots[0].listed == nil {
		return model.SourceAbsent, "there is no " + p.roots[0].hostPath
	}
	detail := "reading " + model.Count(len(p.streams), "log") + ", and noting the starts of " + model.Count(p.containers, "container")
	if dir := p.roots[0].hostPath; dir != host.DefaultPodLogsDir {
		detail += " in " + dir
	}
	if p.unwatched != nil {
		detail += "; polling: " + p.unwatched.Error()
	}
	return model.SourceOK, detail
}

func (p *pods) allPods() iter.Seq[*pod] {
	return func(yield func(*pod) bool) {
		for _, root := range p.roots {
			for _, each := range root.pods {
				if !yield(each) {
					return
				}
			}
		}
	}
}

// unreadLog says why a log that was found is not being read. Of several reasons
// it gives the same one each time.
func (p *pods) unreadLog() error {
	var reasons []error
	for _, s := range p.streams {
		if s.err != nil {
			reasons = append(reasons, fmt.Errorf("read %s: %w", s.line.Source, errors.Unwrap(s.err)))
		} else if s.isForeign() {
			reasons = append(reasons, fmt.Errorf("%s is in neither the CRI's format nor Docker's json-file: check how the runtime is set to log", s.line.Source))
		}
	}
	if slices.ContainsFunc(p.roots, func(root *logRoot) bool { return root.isIncomplete }) {
		reasons = append(reasons, errTooManyPods)
	}
	for each := range p.allPods() {
		if each.isIncomplete {
			reasons = append(reasons, errTooManyPods)
		}
		for _, c := range each.containers {
			if c.unread != nil {
				reasons = append(reasons, c.unread)
			}
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	return slices.MinFunc(reasons, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
}

// missingRoot says why the directory that the kubelet is known to use is not there.
func (p *pods) missingRoot(now time.Time) error {
	root := p.roots[0]
	if root.listed != nil {
		return nil
	}
	if link, target := danglingLink(p.config.Host.Root, root.hostPath); link != "" {
		return fmt.Errorf("%s is a link to %s, %s", link, target, outOfView)
	}
	if root.hostPath != host.DefaultPodLogsDir && !hostfs.ReadBoot(p.config.Host.Procfs, now).IsRecent(now) {
		return fmt.Errorf("the kubelet's podLogsDir is %s, %s", root.hostPath, outOfView)
	}
	return nil
}

// missingLogs says that a static pod must have a log, and that none is in view.
// One that has yet to start, as at a boot or during a pull, has none either.
func (p *pods) missingLogs(now time.Time) error {
	dir := p.roots[0].hostPath
	for _, wanted := range p.config.Host.StaticPods() {
		if p.hasLog(func(id model.Container) bool {
			return id.Namespace == wanted.Namespace && strings.HasPrefix(id.Pod, wanted.Name+"-")
		}) {
			continue
		}
		name, age := wanted.Namespace+"/"+wanted.Name, p.manifestAge(wanted.Path, now)
		switch {
		case age < startPatience:
		case p.runsWithoutLog(now):
			return fmt.Errorf("a static pod runs with no log in %s, and %s has none there: %s; Docker must log with json-file", dir, name, findLogs)
		case p.config.Answers != nil && p.config.Answers(wanted.Component):
			return fmt.Errorf("the static pod %s runs, but its logs are not in %s: %s", name, dir, findLogs)
		case p.podCount > 0:
			// The logs are in view, and that a pod does not start is a finding of its own.
		case age >= kubeletPatience || p.roots[0].listed == nil && !hostfs.ReadBoot(p.config.Host.Procfs, now).IsRecent(now):
			return fmt.Errorf("no pod's logs are in %s, not even those of the static pod %s: if pods run, %s", dir, name, findLogs)
		}
	}
	return nil
}

// hasLog reports whether any of some pods has a log in view.
func (p *pods) hasLog(matches func(model.Container) bool) bool {
	for each := range p.allPods() {
		if !matches(each.id) {
			continue
		}
		for _, c := range each.containers {
			// A pod whose manifest chose its UID does not look static, and is not followed.
			if len(c.streams) > 0 || !each.followed && c.latest >= 0 {
				return true
			}
		}
	}
	return false
}

func (p *pods) runsWithoutLog(now time.Time) bool {
	return slices.ContainsFunc(p.running.list(p.config.Host.Procfs, now), func(uid string) bool {
		return !p.hasLog(func(id model.Container) bool { return id.UID == uid })
	})
}

// manifestAge is how long the kubelet has had to start a pod.
func (p *pods) manifestAge(manifest string, now time.Time) time.Duration {
	// A hang of the manifests' disk is their own source's to report.
	const diskLimit = time.Second
	root := p.config.Host.Root
	info, err := blocking.Call(&p.manifestDisk, diskLimit, func() (fs.FileInfo, error) { return root.Stat(manifest) })
	if err != nil {
		return 0
	}
	return min(now.Sub(info.ModTime()).Abs(), now.Sub(hostfs.ReadBoot(p.config.Host.Procfs, now).Time))
}
