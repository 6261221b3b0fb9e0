package timeline

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// Pod identifies a pod.
type Pod struct{ Namespace, Name string }

// Inventory is what cluster objects say of where things are.
type Inventory struct {
	podNodes  map[Pod]string
	addresses map[string]string
	workers   map[string]bool
}

func (i *Inventory) prepare() {
	if i.podNodes == nil {
		i.podNodes, i.addresses, i.workers = map[Pod]string{}, map[string]string{}, map[string]bool{}
	}
}

// AddPod says where a pod runs, for logs that name only the pod.
func (i *Inventory) AddPod(pod Pod, node string) {
	i.prepare()
	i.podNodes[pod] = node
}

// AddNode gives a node's addresses, for folders that are named by one.
func (i *Inventory) AddNode(node string, addresses []string, isWorker bool) {
	i.prepare()
	node = strings.ToLower(node)
	for _, address := range addresses {
		i.addresses[strings.ToLower(address)] = node
	}
	i.workers[node] = isWorker
}

// Learn adds what one file's objects say.
func (t *Timeline) Learn(more *Inventory) {
	t.inventory.prepare()
	maps.Copy(t.inventory.podNodes, more.podNodes)
	maps.Copy(t.inventory.addresses, more.addresses)
	maps.Copy(t.inventory.workers, more.workers)
}

// workers lists the nodes that seem to run no API server.
func (t *Timeline) workers() (all []model.Observation) {
	seems, serves := map[string]bool{}, map[string]bool{}
	for _, track := range t.tracks {
		isWorker, described := t.inventory.workers[track.node]
		seems[track.node] = seems[track.node] || isWorker || track.Place.OfRancherAgent && track.Role == Log
		serves[track.node] = serves[track.node] || described && !isWorker || track.Place.Writer.IsControlPlane()
	}
	for _, hit := range t.undated {
		if manifests, ok := hit.Observation.(model.Manifests); ok {
			serves[hit.Track.node] = serves[hit.Track.node] ||
				slices.ContainsFunc(manifests.Pods, func(pod model.StaticPod) bool { return pod.Component.IsControlPlane() })
		}
	}
	for _, node := range slices.Sorted(maps.Keys(seems)) {
		if seems[node] && !serves[node] {
			all = append(all, model.Worker{Stamp: model.Stamp{Node: node}})
		}
	}
	return all
}
