package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

// The limits keep a bundle small enough to attach, and the agent within its memory.
const (
	maxPodLogs     = 100
	maxPodLogBytes = 12 << 20
	// A crash is in the run before the current one.
	runsPerContainer = 2
)

// podDirectory holds the logs of one pod.
type podDirectory struct {
	model.Container
	path string
}

// podLogs adds pods' logs to an archive, until the room or the time is used up.
type podLogs struct {
	*archive
	deadline   time.Time
	runs, size int
}

// addPodLogs writes the ends of the static and the platform pods' logs, the control
// plane's first. What an application logs is not the node's, and may be anything.
func (a *archive) addPodLogs(wanted func(podDirectory) bool) {
	if a.host == nil {
		return
	}
	p := podLogs{archive: a, deadline: time.Now().Add(partLimit)}
	for _, pod := range p.pods() {
		switch {
		case a.failure != nil:
			return
		case !pod.IsStatic() && pod.Component() == model.Application:
			a.omit(pod.path, "it is an application's")
		case !wanted(pod):
			a.omit(pod.path, "no finding cites it")
		case isAddOn(pod.Container) && !a.learned.covers(pod.Container, a.node):
			a.omit(pod.path, "its manifest was not read in full, so secrets could not be taken out")
		case p.isFull():
			a.omit(pod.path, podLogsFull)
		default:
			for _, container := range p.list(pod.path) {
				p.addContainer(pod, container)
			}
		}
	}
}

func wantedPods(contents *Contents) func(podDirectory) bool {
	cited, all := map[string]bool{}, !contents.OnlyCited
	for i := range contents.Report.Findings {
		for _, evidence := range contents.Report.Findings[i].Evidence {
			cited[path.Dir(path.Dir(evidence.Source))] = true
		}
	}
	return func(pod podDirectory) bool { return all || pod.IsStatic() || cited[pod.path] }
}

var podLogsFull = fmt.Sprintf("pods' logs are over the limit of %d runs or %d MiB", maxPodLogs, maxPodLogBytes>>20)

func (p *podLogs) isFull() bool { return p.runs >= maxPodLogs || p.size >= maxPodLogBytes }

func (p *podLogs) pods() (pods []podDirectory) {
	dirs, err := readBefore(p.deadline, &p.gates.podLogs, func() ([]string, error) { return p.host.PodLogDirs(), nil })
	if err != nil {
		p.omitUnread(host.DefaultPodLogsDir, err)
	}
	for _, dir := range dirs {
		entries, err := p.readDir(dir)
		if err != nil {
			p.omitUnread(dir, err)
		}
		for _, entry := range entries {
			if pod, ok := crilog.ParsePodDirectory(entry.Name()); ok {
				pods = append(pods, podDirectory{pod, path.Join(dir, entry.Name())})
			} else {
				p.omit(path.Join(dir, entry.Name()), "it is not named like a pod's logs")
			}
		}
	}
	rank := func(pod podDirectory) int {
		return slices.Index([]bool{pod.Component().IsControlPlane(), pod.IsStatic(), true}, true)
	}
	slices.SortStableFunc(pods, func(a, b podDirectory) int { return cmp.Compare(rank(a), rank(b)) })
	return pods
}

func (p *podLogs) readDir(dir string) ([]fs.DirEntry, error) {
	return readBefore(p.deadline, &p.gates.podLogs, func() ([]fs.DirEntry, error) { return p.host.Root.ReadDir(dir) })
}

func (p *podLogs) list(dir string) (names []string) {
	entries, err := p.readDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.omitUnread(dir, err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// addContainer writes the newest runs. A run's files share the room for one log, so
// that the lines from before a rotation are there too.
func (p *podLogs) addContainer(pod podDirectory, container string) {
	dir := path.Join(pod.path, container)
	runs := map[int][]string{}
	// By name, N.log comes before its rotated files, and those are oldest first.
	for _, name := range p.list(dir) {
		switch file, ok := crilog.ParseName(name); {
		case !ok:
			p.omit(path.Join(dir, name), "it is not named like a log")
		case file.Compressed:
			p.omit(path.Join(dir, name), "it is an older, compressed part of the log")
		case file.Rotation == "":
			runs[file.Restarts] = append(runs[file.Restarts], name)
		default:
			names := runs[file.Restarts]
			current := slices.Index(names, fmt.Sprintf("%d.log", file.Restarts))
			runs[file.Restarts] = slices.Insert(names, current+1, name)
		}
	}
	for age, run := range slices.SortedFunc(maps.Keys(runs), func(a, b int) int { return cmp.Compare(b, a) }) {
		leftOut := ""
		if age >= runsPerContainer {
			leftOut = fmt.Sprintf("only a container's last %d runs are included", runsPerContainer)
		} else if p.isFull() {
			leftOut = podLogsFull
		}
		var files []logFile
		for _, name := range runs[run] {
			if leftOut != "" {
				p.omit(path.Join(dir, name), leftOut)
				continue
			}
			file := logFile{path.Join(dir, name), path.Join("pods", path.Base(pod.path), container, name)}
			files = append(append(files, file), p.rotatedByDocker(file)...)
		}
		if len(files) > 0 {
			p.runs++
			p.size += p.addTail(files, p.deadline, logCleaner(&p.filter, pod.Container))
		}
	}
}

// rotatedByDocker returns the earlier parts of a log that is a link to Docker's file.
func (p *podLogs) rotatedByDocker(file logFile) []logFile {
	// The log itself is read next, which names any failure.
	earlier, _ := readBefore(p.deadline, &p.gates.podLogs, func() ([]logFile, error) {
		target, err := p.host.Root.Readlink(file.path)
		if err != nil {
			return nil, err
		}
		return numberedAfter(p.host.Root, logFile{target, file.member}), nil
	})
	return earlier
}

// numberedAfter returns FILE.1, FILE.2 and so on, as Docker and logrotate name them.
func numberedAfter(root hostfs.Root, file logFile) (files []logFile) {
	const most = 20
	for n := 1; n <= most; n++ {
		suffix := fmt.Sprintf(".%d", n)
		if _, err := root.Stat(file.path + suffix); err != nil {
			if _, err := root.Stat(file.path + suffix + ".gz"); err != nil {
				break
			}
			suffix += ".gz"
		}
		files = append(files, logFile{file.path + suffix, file.member + suffix})
	}
	return files
}
