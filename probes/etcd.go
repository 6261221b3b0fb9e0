package probes

import (
	"cmp"
	"context"
	"errors"
	"strings"
)

// etcdProbe has two parts, and a node may have either without the other.
type etcdProbe struct {
	config    *Config
	survey    survey
	layout    *layout
	member    memberProbe
	endpoints endpointsProbe
}

func (p *etcdProbe) close() {
	p.member.close()
	p.endpoints.close()
}

func (p *etcdProbe) check(ctx context.Context) outcome {
	if node := p.survey.current(); node != p.layout {
		p.layout = node
		p.member.configure(p.config, node.etcd)
		p.endpoints.configure(p.config, node.apiServer)
	}
	parts := []probe{&p.member, &p.endpoints}
	seen := make([]outcome, len(parts))
	together(len(parts), func(i int) { seen[i] = parts[i].check(ctx) })
	member, endpoints := &seen[0], &seen[1]
	if member.absent && endpoints.absent {
		return outcome{absent: true, detail: "no etcd member or API server's etcd endpoint is set up on this node", blind: p.layout.unseen}
	}
	if member.absent || endpoints.absent && p.layout.apiServer != nil {
		// What could not be read may be what tells of the missing part.
		member.blind = cmp.Or(member.blind, p.layout.unseen)
	}
	return outcome{
		detail:    strings.Trim(member.detail+"; "+endpoints.detail, "; "),
		blind:     errors.Join(member.blind, endpoints.blind),
		snapshots: append(member.snapshots, endpoints.snapshots...),
		results:   append(member.results, endpoints.results...),
		member:    member.member,
	}
}
