package loopback

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/probes/dial"
)

// maxHostsFile leaves room for a list of blocked names.
const maxHostsFile = 4 << 20

// nonLoopbackAddress finds where a client of localhost ends up, if not on loopback.
// Many servers listen on IPv4 alone, so ::1 does not make up for a wrong address.
func nonLoopbackAddress(localhost []netip.Addr) (netip.Addr, bool) {
	if i := slices.IndexFunc(localhost, netip.Addr.Is4); i >= 0 {
		return localhost[i], !localhost[i].IsLoopback()
	}
	if len(localhost) == 0 || slices.ContainsFunc(localhost, netip.Addr.IsLoopback) {
		return netip.Addr{}, false
	}
	return localhost[0], true
}

// lookUpLocalhost prefers the host's own file: a pod's is a copy from its start.
func (p *check) lookUpLocalhost(ctx context.Context, t *dial.Trace) {
	p.resolvedAt = time.Now()
	hosts, err := p.env.Host.Root.ReadFile("/etc/hosts", maxHostsFile)
	if p.unread = nil; err != nil && !hostfs.IsMissing(err) {
		p.unread = fmt.Errorf("what localhost resolves to: %w", err)
		return
	}
	if p.localhost, p.answeredBy = localhostIn(string(hosts)), "/etc/hosts"; len(p.localhost) > 0 {
		return
	}
	p.answeredBy = "the resolver"
	// No answer is no finding: the host may resolve the name through a C library
	// module that the agent does not use.
	_ = t.Stage(ctx, "resolve", dial.ConnectLimit, func(ctx context.Context) (err error) {
		p.localhost, err = p.resolve(ctx)
		return err
	})
}

func resolveLocalhost(ctx context.Context) ([]netip.Addr, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", "localhost")
	for i := range addresses {
		addresses[i] = addresses[i].Unmap()
	}
	return addresses, err
}

func localhostIn(hosts string) []netip.Addr {
	const most = 8
	isLocalhost := func(name string) bool { return strings.EqualFold(strings.TrimSuffix(name, "."), "localhost") }
	var addresses []netip.Addr
	for line := range strings.Lines(hosts) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) < 2 || !slices.ContainsFunc(fields[1:], isLocalhost) {
			continue
		}
		if address, err := netip.ParseAddr(fields[0]); err == nil && len(addresses) < most {
			addresses = append(addresses, address.WithZone(""))
		}
	}
	return addresses
}
