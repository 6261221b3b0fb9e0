package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

// SourceName is the name of the Directory among the agent's sources.
const SourceName = "peers"

const (
	stateFile    = "peers.json"
	stateVersion = 1
	// listInterval is how often the nodes are listed while nobody asks, and freshFor
	// how long a list serves those who do.
	listInterval, freshFor = time.Hour, 20 * time.Second
	// listLimit leaves most of a view's time to the peers.
	listLimit = 800 * time.Millisecond
)

// saved is what is known of the other nodes. The tags are the stored form.
type saved struct {
	Version  int                 `json:"version"`
	ListedAt time.Time           `json:"listed_at,omitzero"`
	Nodes    []model.ClusterNode `json:"nodes,omitempty"`
	// HasWorkers says that Nodes is not only the control plane.
	HasWorkers bool             `json:"has_workers,omitempty"`
	Members    []model.EtcdPeer `json:"etcd_members,omitempty"`
}

// isSame need not compare the nodes, which only a listing changes.
func (s *saved) isSame(other *saved) bool {
	return s.ListedAt.Equal(other.ListedAt) && slices.Equal(s.Members, other.Members)
}

// Directory remembers the cluster's nodes and etcd's members, for when neither the API
// server nor etcd can be asked. Only a control-plane node lists the workers unasked.
type Directory struct {
	Node string
	// Client is nil if there are no credentials.
	Client *kube.Client
	// Members gives etcd's members, or nothing while this node's member cannot list them.
	Members        func() []model.EtcdPeer
	IsControlPlane func() bool

	mu    sync.Mutex
	known saved
}

// Source returns the source that keeps the directory up to date, and saves it in stateDir.
func (d *Directory) Source(stateDir string) model.Source { return &keeper{d, stateDir} }

type keeper struct {
	*Directory
	stateDir string
}

func (k *keeper) Run(ctx context.Context, sink model.Sink) error {
	var store statefile.Store[saved]
	if loaded, found := store.Load(k.stateDir, stateFile, stateVersion); found {
		k.mu.Lock()
		if k.known.ListedAt.IsZero() {
			k.known = loaded
		}
		k.mu.Unlock()
	}
	sink.Status(k.status(nil))
	var due time.Time
	var written saved
	for ; ctx.Err() == nil; sleep.For(ctx, sleep.Aligned(model.StatusInterval)) {
		if k.Client != nil && time.Now().After(due) {
			// A failure is tried again sooner, and never by all nodes at once.
			pause := listInterval
			if k.list(ctx, k.IsControlPlane(), model.StatusInterval) != nil {
				pause = 2 * time.Minute
			}
			due = time.Now().Add(pause/2 + rand.N(pause)) //nolint:gosec // It only spreads the load.
		}
		var err error
		if known := k.current(); len(known.Nodes)+len(known.Members) > 0 && !known.isSame(&written) {
			if err = store.Save(&known); err == nil {
				written = known
			}
		}
		sink.Status(k.status(err))
	}
	return nil
}

func (d *Directory) status(saveErr error) (model.SourceState, string) {
	known := d.current()
	if len(known.Nodes)+len(known.Members) == 0 {
		return model.SourceAbsent, "neither etcd nor the API server has named any node"
	}
	detail := fmt.Sprintf("knows %s and %s", model.Count(len(known.Nodes), "node"), model.Count(len(known.Members), "etcd member"))
	if saveErr != nil {
		detail += ", but would forget them in a restart: " + saveErr.Error()
	}
	return model.SourceOK, detail
}

// current is what is known now. Its lists are never changed.
func (d *Directory) current() saved {
	members := d.Members()
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(members) == 0 {
		members = slices.Clone(d.known.Members)
		for i := range members {
			members[i].Connected = false
		}
	}
	d.known.Version, d.known.Members = stateVersion, members
	return d.known
}

// Nodes lists all nodes as they are now, or says why it cannot.
func (d *Directory) Nodes(ctx context.Context) ([]model.ClusterNode, error) {
	if err := d.refresh(ctx, true); err != nil {
		return nil, err
	}
	return d.current().Nodes, nil
}

// refresh lists the nodes again, unless that has just been done.
func (d *Directory) refresh(ctx context.Context, withWorkers bool) error {
	if d.Client == nil {
		return kube.ErrNoCredentials
	}
	if known := d.current(); time.Since(known.ListedAt).Abs() < freshFor && (known.HasWorkers || !withWorkers) {
		return nil
	}
	return d.list(ctx, withWorkers || d.IsControlPlane(), listLimit)
}

func (d *Directory) list(ctx context.Context, withWorkers bool, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// Reading a kubeconfig can outlast the context.
	done := make(chan error, 1)
	go func() { done <- d.fetch(ctx, withWorkers) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *Directory) fetch(ctx context.Context, withWorkers bool) error {
	nodes, err := kube.ListNodes(ctx, d.Client, withWorkers)
	if err != nil {
		return err
	}
	// An API server that runs on another cluster's data must not erase what is known.
	if withWorkers && !slices.ContainsFunc(nodes, func(n model.ClusterNode) bool { return n.Name == d.Node }) {
		return fmt.Errorf("the API server has no Node named %s", d.Node)
	}
	isControlPlane := d.IsControlPlane()
	d.mu.Lock()
	defer d.mu.Unlock()
	if !isControlPlane {
		d.known.Members = nil // Nothing would ever renew them.
	}
	d.known.Nodes, d.known.HasWorkers, d.known.ListedAt = nodes, withWorkers, time.Now().UTC()
	return nil
}
