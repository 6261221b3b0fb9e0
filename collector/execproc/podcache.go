package execproc

import (
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

const maxPods = 4096

// podCache holds the containers of the node's pods.
type podCache struct {
	byPod map[podKey][]*containerSpec
	byID  map[string]*containerSpec
}

func newPodCache() *podCache {
	return &podCache{byPod: map[podKey][]*containerSpec{}, byID: map[string]*containerSpec{}}
}

// store replaces a pod's containers, and reports whether there was room.
func (c *podCache) store(key podKey, containers []*containerSpec) bool {
	for _, old := range c.byPod[key] {
		delete(c.byID, old.names.ID)
	}
	delete(c.byPod, key)
	if len(containers) == 0 {
		return true
	}
	if len(c.byPod) >= maxPods {
		return false
	}
	c.byPod[key] = containers
	for _, spec := range containers {
		if spec.names.ID != "" {
			c.byID[spec.names.ID] = spec
		}
	}
	return true
}

// lookup finds a container by its ID or, since it may have restarted while the
// API was away, by its names.
func (c *podCache) lookup(names model.Container) *containerSpec {
	if spec := c.byID[names.ID]; spec != nil {
		return spec
	}
	containers := c.byPod[podKey{names.Namespace, names.Pod}]
	i := slices.IndexFunc(containers, func(spec *containerSpec) bool {
		return spec.names.Name == names.Name && (names.UID == "" || names.UID == spec.names.UID)
	})
	if i < 0 {
		return nil
	}
	return containers[i]
}
