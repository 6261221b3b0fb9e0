package execproc

import (
	"cmp"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	containerLogs = "/var/log/containers"
	// logLinkTime covers the gap between a container's start and its link.
	logLinkTime = 30 * time.Second
)

// logLinks names containers without the API, from the kubelet's links to their logs.
type logLinks struct {
	root     hostfs.Root
	modified time.Time
}

// name fills in the containers that have no name. Sandboxes never get one, so
// the directory is listed only if it has changed or a container is new.
func (l *logLinks) name(t *table) {
	unnamed, isNew := false, false
	for _, c := range t.containers {
		if c.names.Pod == "" {
			unnamed = true
			isNew = isNew || !c.lookedUp || c.init != nil && t.now-c.init.started < logLinkTime
			c.lookedUp = true
		}
	}
	if !unnamed {
		return
	}
	info, err := l.root.Stat(containerLogs)
	if err != nil || !isNew && info.ModTime().Equal(l.modified) {
		return // The ID will have to do.
	}
	entries, err := l.root.ReadDir(containerLogs)
	if err != nil {
		return
	}
	l.modified = info.ModTime()
	for _, entry := range entries {
		names := parseLogLink(entry.Name())
		if c := t.containers[names.ID]; c != nil && c.names.Pod == "" {
			c.learn(names)
		}
	}
}

// parseLogLink reads POD_NAMESPACE_CONTAINER-ID.log.
func parseLogLink(name string) model.Container {
	name, isLog := strings.CutSuffix(name, ".log")
	dash := strings.LastIndexByte(name, '-')
	if !isLog || dash < 0 || !isContainerID(name[dash+1:]) {
		return model.Container{}
	}
	parts := strings.Split(name[:dash], "_")
	if len(parts) != 3 {
		return model.Container{}
	}
	return model.Container{Pod: parts[0], Namespace: parts[1], Name: parts[2], ID: name[dash+1:]}
}

// learn keeps the UID that the node uses: the API has another for a static pod.
func (c *container) learn(names model.Container) {
	names.ID, names.UID = c.names.ID, cmp.Or(c.names.UID, names.UID)
	c.names = names
}
