// Package etcd checks this node's etcd member, and each etcd endpoint that this
// node's API server is given.
package etcd

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "etcd", Area: "etcd", Watches: model.Etcd,
	Interval: 5 * time.Second, Retry: 3 * time.Second,
	NeedsLoopback: true, TimesRequests: true,
	New: func(env *probes.Env) probes.Check { return &check{env: env} },
}

// check has two parts, and a node may have either without the other.
type check struct {
	env       *probes.Env
	layout    *host.ControlPlane
	member    memberCheck
	endpoints endpointsCheck
}

func (p *check) Close() {
	p.member.close()
	p.endpoints.close()
}

func (p *check) Check(ctx context.Context) probes.Outcome {
	return p.checkParts(ctx, p.env.Host.ControlPlane())
}

func (p *check) checkParts(ctx context.Context, node *host.ControlPlane) probes.Outcome {
	if node != p.layout {
		p.layout = node
		p.member.configure(p.env, node.Etcd)
		p.endpoints.configure(p.env, node.APIServer)
	}
	parts := []probes.Check{&p.member, &p.endpoints}
	seen := make([]probes.Outcome, len(parts))
	dial.InParallel(len(parts), func(i int) { seen[i] = parts[i].Check(ctx) })
	member, endpoints := &seen[0], &seen[1]
	if member.Absent && endpoints.Absent {
		return probes.Outcome{Absent: true, Detail: "no etcd member or API server's etcd endpoint is set up on this node", Blind: p.layout.Unseen}
	}
	if member.Absent || endpoints.Absent && p.layout.APIServer != nil {
		// What could not be read may be what tells of the missing part.
		member.Blind = cmp.Or(member.Blind, p.layout.Unseen)
	}
	return probes.Outcome{
		Detail:     strings.Trim(member.Detail+"; "+endpoints.Detail, "; "),
		Blind:      errors.Join(member.Blind, endpoints.Blind),
		Snapshots:  append(member.Snapshots, endpoints.Snapshots...),
		Results:    append(member.Results, endpoints.Results...),
		EtcdMember: member.EtcdMember,
		EtcdPeers:  member.EtcdPeers,
	}
}
