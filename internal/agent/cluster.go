package agent

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/agent/cluster"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// usualPort is where peers are asked if this agent has no metrics port of its own.
const usualPort = "9743"

func (n *node) newDirectory() *cluster.Directory {
	return &cluster.Directory{
		Node: n.Name, Client: n.client,
		Members: func() []model.EtcdPeer { return n.views.etcdPeers.get() },
		IsControlPlane: func() bool {
			_, hasMember := n.views.etcdMember()
			return hasMember || slices.ContainsFunc(n.views.staticPods(), func(pod model.StaticPod) bool { return pod.Component.IsControlPlane() })
		},
	}
}

// newViewer checks the options of the cluster view. The client's file is read for each
// view, so a renewed certificate needs no restart.
func newViewer(options *Options, n *node) (*cluster.Viewer, error) {
	const readLimit = 500 * time.Millisecond
	_, port, _ := net.SplitHostPort(options.WebAddress)
	var reading blocking.Gate
	v := &cluster.Viewer{
		Directory: n.directory, Port: cmp.Or(port, usualPort),
		Client: func() (*cluster.Client, error) {
			return blocking.Call(&reading, readLimit, func() (*cluster.Client, error) { return cluster.NewClient(options.ClusterHTTPConfig) })
		},
		Report:  func() model.Report { return n.pipeline.Report() },
		Etcd:    n.views.etcdMember,
		Catalog: func() *catalog.Catalog { return n.pipeline.Settings().Catalog },
	}
	for _, peer := range options.ClusterPeers {
		address, err := cluster.WithPort(peer, v.Port)
		if err != nil {
			return nil, fmt.Errorf("--cluster.peer: %w", err)
		}
		v.Peers = append(v.Peers, address)
	}
	if path := options.ClusterHTTPConfig; path != "" && (options.Strict || isMistyped(path, options.StateDir)) {
		if _, err := cluster.NewClient(path); err != nil {
			return nil, fmt.Errorf("--cluster.http-config.file: %w", err)
		}
	}
	return v, nil
}
