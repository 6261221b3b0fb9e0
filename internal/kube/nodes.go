package kube

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// nodeTable is the list as kubectl prints it, which is a fiftieth of the Nodes' size.
type nodeTable struct {
	Columns []struct{ Name string }    `json:"columnDefinitions"`
	Rows    []struct{ Cells []string } `json:"rows"`
}

// ListNodes lists the cluster's nodes, or only those of the control plane.
func ListNodes(ctx context.Context, c *Client, withWorkers bool) ([]model.ClusterNode, error) {
	// Version 0 is served from the API server's cache.
	query := url.Values{"includeObject": {"None"}, "resourceVersion": {"0"}}
	if !withWorkers {
		query.Set("labelSelector", "node-role.kubernetes.io/control-plane")
	}
	table, err := exchange[nodeTable, struct{}](ctx, c, request{
		method: http.MethodGet, path: "/api/v1/nodes", query: query, accept: "application/json;as=Table;g=meta.k8s.io;v=v1",
	}, nil)
	if err != nil {
		return nil, err
	}
	if len(table.Columns) == 0 {
		return nil, errors.New("the list of nodes is not a table")
	}
	nodes := make([]model.ClusterNode, len(table.Rows))
	for i, row := range table.Rows {
		for j, cell := range row.Cells[:min(len(row.Cells), len(table.Columns))] {
			readCell(&nodes[i], table.Columns[j].Name, cell)
		}
	}
	return nodes, nil
}

func readCell(node *model.ClusterNode, column, cell string) {
	has := func(word string) bool { return slices.Contains(strings.Split(cell, ","), word) }
	switch column {
	case "Name":
		node.Name = cell
	case "Status":
		node.Ready, node.Cordoned = has("Ready"), has("SchedulingDisabled")
	case "Roles":
		node.ControlPlane = has("control-plane") || has("master") || has("etcd")
	case "Internal-IP":
		if _, err := netip.ParseAddr(cell); err == nil {
			node.Address = cell
		}
	}
}
