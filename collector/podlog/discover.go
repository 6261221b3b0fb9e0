package podlog

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/model"
)

// maxEntries bounds the pods, the containers and the links that are tracked. The
// pods that are followed have further room, so that no others can crowd them out.
const maxEntries, followedEntries = 5000, 1000

type pod struct {
	folder
	id         model.Container
	followed   bool
	containers map[string]*container
}

// logRoot is a directory of pods: the kubelet's podLogsDir, now or earlier.
type logRoot struct {
	folder
	pods map[string]*pod
}

// discover looks for pods, containers and logs that have come or gone. Only the
// pods that are followed are watched, so the rest wait for a sweep.
func (p *pods) discover(now time.Time, sweep bool) {
	if sweep {
		p.failure, p.unwatched, p.sweptAt, p.sweepWanted = nil, nil, now, false
		p.sweepLinks(now)
	}
	for _, root := range p.roots {
		if sweep && !p.resolve(&root.folder) {
			continue
		}
		if entries, changed := p.relist(&root.folder, true, now); changed {
			p.updatePods(root, entries)
		}
		for _, each := range root.pods {
			if each.followed || sweep {
				p.visit(each, now)
			}
		}
	}
}

// sweepLinks reads the containers' links, which also show where the logs are.
func (p *pods) sweepLinks(now time.Time) {
	const locateInterval = time.Minute
	hasNew := false
	if p.resolve(&p.links) {
		if entries, changed := p.relist(&p.links, true, now); changed {
			hasNew = p.updateLinks(entries, now)
		}
	}
	if hasNew || len(p.roots) == 0 || len(p.roots[0].pods) == 0 && now.Sub(p.locatedAt) >= sweepInterval ||
		now.Sub(p.locatedAt) >= locateInterval {
		p.locatedAt = now
		p.setRoots(p.config.Host.PodLogDirs())
	}
}

func (p *pods) setRoots(dirs []string) {
	roots := make([]*logRoot, len(dirs))
	for i, dir := range dirs {
		roots[i] = &logRoot{folder{hostPath: dir}, map[string]*pod{}}
	}
	for _, old := range p.roots {
		if i := slices.Index(dirs, old.hostPath); i >= 0 {
			roots[i] = old
		} else {
			p.updatePods(old, nil)
		}
	}
	p.roots = roots
}

func (p *pods) resolve(f *folder) bool {
	resolved, err := p.config.Host.Root.Resolve(f.hostPath)
	if err != nil {
		p.failure = err
		return false
	}
	f.path = resolved
	return true
}

func directories(entries []fs.DirEntry) map[string]bool {
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		if entry.IsDir() {
			names[entry.Name()] = true
		}
	}
	return names
}

func (p *pods) updatePods(root *logRoot, entries []fs.DirEntry) {
	names := directories(entries)
	for name, known := range root.pods {
		if !names[name] {
			p.updateContainers(known, nil)
			delete(root.pods, name)
			p.podCount--
		}
	}
	for name := range names {
		id, ok := crilog.ParsePodDirectory(name)
		if !ok || root.pods[name] != nil {
			continue
		}
		if followed := p.follows(id); p.admits(&root.folder, p.podCount, followed) {
			root.pods[name] = &pod{folder: root.child(name), id: id, followed: followed, containers: map[string]*container{}}
			p.podCount++
		}
	}
}

// admits reports whether one more of a folder's entries can be tracked.
func (p *pods) admits(f *folder, used int, followed bool) bool {
	if followed && used < maxEntries+followedEntries {
		return true
	}
	if !f.isIncomplete && !p.hasRoom(used, maxEntries) {
		f.isIncomplete = true
	}
	return !f.isIncomplete
}

func (p *pods) hasRoom(used, limit int) bool {
	if used >= limit {
		p.sink.Dropped(model.DropOverflow, 1)
	}
	return used < limit
}

func (p *pods) follows(id model.Container) bool {
	return id.IsStatic() || slices.ContainsFunc(p.config.Pods, func(pattern string) bool {
		matched, _ := path.Match(pattern, id.Namespace+"/"+id.Pod) // Run has checked the patterns
		return matched
	})
}

func (p *pods) visit(owner *pod, now time.Time) {
	if entries, changed := p.relist(&owner.folder, owner.followed, now); changed {
		p.updateContainers(owner, entries)
	}
	for _, c := range owner.containers {
		if entries, changed := p.relist(&c.folder, owner.followed, now); changed {
			p.updateLogs(c, entries, owner.followed, now)
		}
	}
}

func (p *pods) updateContainers(owner *pod, entries []fs.DirEntry) {
	names := directories(entries)
	for name, known := range owner.containers {
		if !names[name] {
			p.finishStreams(known, nil)
			delete(owner.containers, name)
			delete(p.started, known.key)
			known.gone = true
			p.containers--
		}
	}
	for name := range names {
		if owner.containers[name] == nil && p.admits(&owner.folder, p.containers, owner.followed) {
			owner.containers[name] = p.newContainer(owner, name)
			p.containers++
		}
	}
}

// updateLinks announces the IDs of new containers, which only these names hold.
// It reports whether there were any.
func (p *pods) updateLinks(entries []fs.DirEntry, now time.Time) (hasNew bool) {
	current := make(map[string]bool, len(entries))
	for _, entry := range entries[:min(len(entries), maxEntries)] {
		name := entry.Name()
		if current[name] = true; p.linkNames[name] {
			continue
		}
		id, ok := crilog.ParseLink(name)
		if !ok {
			continue
		}
		if target, err := os.Readlink(p.links.path + "/" + name); err == nil {
			file, _ := crilog.ParsePath(target) // any other target leaves the UID unknown
			id.UID = file.Container.UID
		}
		p.sink.Emit(model.Identity{Stamp: model.Stamp{Time: now}, Container: id})
		hasNew = true
	}
	p.linkNames = current
	return hasNew
}
