package podlog

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/observe"
)

// maxEntries bounds the pods, the containers and the links that are tracked.
const maxEntries = 10_000

type pod struct {
	folder
	id         observe.Container
	followed   bool
	containers map[string]*container
}

// discover looks for pods, containers and logs that have come or gone. Only the
// pods that are followed are watched, so the rest wait for a sweep.
func (p *pods) discover(now time.Time, sweep bool) {
	if sweep {
		p.failure, p.unwatched, p.linked, p.sweptAt, p.sweepWanted = nil, nil, "", now, false
		if !p.resolve(&p.root) || !p.resolve(&p.links) {
			return
		}
	}
	if entries, changed := p.relist(&p.root, true, now); changed {
		p.updatePods(entries)
	}
	for _, each := range p.pods {
		if each.followed || sweep {
			p.visit(each, now)
		}
	}
	if sweep {
		if entries, changed := p.relist(&p.links, true, now); changed {
			p.updateLinks(entries, now)
		}
	}
}

func (p *pods) resolve(f *folder) bool {
	f.path, p.failure = p.config.Root.Resolve(f.hostPath)
	return p.failure == nil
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

func (p *pods) updatePods(entries []fs.DirEntry) {
	names := directories(entries)
	for name, known := range p.pods {
		if !names[name] {
			p.updateContainers(known, nil)
			delete(p.pods, name)
		}
	}
	for name := range names {
		if p.pods[name] != nil {
			continue
		}
		if id, ok := crilog.ParsePodDirectory(name); ok && p.hasRoom(len(p.pods), maxEntries) {
			p.pods[name] = &pod{folder: p.root.child(name), id: id, followed: p.follows(id), containers: map[string]*container{}}
		}
	}
}

func (p *pods) hasRoom(used, limit int) bool {
	if used >= limit {
		p.sink.Dropped(observe.DropOverflow, 1)
	}
	return used < limit
}

func (p *pods) follows(id observe.Container) bool {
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
		if c.linked {
			p.linked = c.hostPath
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
		if owner.containers[name] == nil && p.hasRoom(p.containers, maxEntries) {
			owner.containers[name] = p.newContainer(owner, name)
			p.containers++
		}
	}
}

// updateLinks announces the IDs of new containers, which only these names hold.
func (p *pods) updateLinks(entries []fs.DirEntry, now time.Time) {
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
		p.sink.Emit(observe.Identity{Stamp: observe.Stamp{Time: now}, Container: id})
	}
	p.linkNames = current
}
