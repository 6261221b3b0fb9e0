package firewall

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/google/nftables/xt"
	"golang.org/x/sys/unix"
)

// A network plugin can have thousands of chains.
const maxChains, maxRules = 200, 200

var familyNames = map[nftables.TableFamily]string{nftables.TableFamilyINet: "inet", nftables.TableFamilyIPv4: "ip", nftables.TableFamilyIPv6: "ip6"}

// dropping lists the rules that drop or reject, in the chains that packets to and
// from the node itself pass through.
func dropping() ([]Rule, error) {
	conn, err := nftables.New(nftables.AsLasting())
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.CloseLasting() }()
	chains, err := conn.ListChains()
	if errors.Is(err, os.ErrPermission) {
		return nil, errNotPermitted
	} else if err != nil {
		return nil, err
	}
	queue := slices.DeleteFunc(chains, func(c *nftables.Chain) bool {
		return familyNames[c.Table.Family] == "" || c.Type != nftables.ChainTypeFilter || c.Hooknum == nil || *c.Hooknum == *nftables.ChainHookForward
	})
	var found []Rule
	for i := 0; i < min(len(queue), maxChains) && len(found) < maxRules; i++ {
		chain := queue[i]
		place := Rule{Family: familyNames[chain.Table.Family], Table: chain.Table.Name, Chain: chain.Name}
		rules, err := conn.GetRules(chain.Table, chain)
		if err != nil {
			return found, err
		}
		for _, rule := range rules {
			described, jump := describe(place, rule)
			isQueued := func(c *nftables.Chain) bool {
				return c.Name == jump && c.Table.Name == chain.Table.Name && c.Table.Family == chain.Table.Family
			}
			if described.Verdict != "" {
				found = append(found, described)
			} else if jump != "" && len(queue) <= maxChains && !slices.ContainsFunc(queue, isQueued) {
				queue = append(queue, &nftables.Chain{Name: jump, Table: chain.Table})
			}
		}
		if chain.Policy != nil && *chain.Policy == nftables.ChainPolicyDrop {
			place.Verdict = "drop"
			found = append(found, place)
		}
	}
	if len(queue) > maxChains || len(found) >= maxRules {
		return found[:min(len(found), maxRules)], fmt.Errorf("only the first %d chains and %d rules are listed", maxChains, maxRules)
	}
	return found, nil
}

// describe gives a rule its verdict if that drops or rejects, and returns the chain to which it jumps.
func describe(r Rule, rule *nftables.Rule) (_ Rule, jump string) {
	r.Handle = rule.Handle
	// nftables loads a field with one expression, and compares it with the next.
	var loaded expr.Any
	for _, e := range rule.Exprs {
		match := ""
		switch e := e.(type) {
		case *expr.Cmp:
			match = comparison(loaded, e)
		case *expr.Lookup, *expr.Range:
			match = "..."
		case *expr.Match:
			match = extension(e)
		case *expr.Counter:
			r.Packets = &e.Packets
		case *expr.Reject:
			r.Verdict = "reject"
		case *expr.Target:
			if e.Name == "REJECT" {
				r.Verdict = "reject"
			}
		case *expr.Verdict:
			if jump = e.Chain; e.Kind == expr.VerdictDrop {
				r.Verdict = "drop"
			}
		}
		if loaded = e; match != "" {
			r.Matches = append(r.Matches, match)
		}
	}
	r.Matches = slices.Compact(r.Matches)
	return r, jump
}

// extension reads a match of iptables.
func extension(m *expr.Match) string {
	if tcp, ok := m.Info.(*xt.Tcp); ok && tcp.DstPorts[0] == tcp.DstPorts[1] && tcp.InvFlags == 0 {
		return "dport " + strconv.Itoa(int(tcp.DstPorts[0]))
	}
	if m.Name == "comment" {
		return ""
	}
	return "..."
}

func comparison(loaded expr.Any, c *expr.Cmp) string {
	field, value := "", ""
	switch l := loaded.(type) {
	case *expr.Meta:
		if l.Key == expr.MetaKeyNFPROTO {
			return ""
		}
		field, value = metaField(l.Key, c.Data)
	case *expr.Payload:
		field, value = headerField(l, c.Data)
	}
	switch {
	case value == "" || c.Op != expr.CmpOpEq && c.Op != expr.CmpOpNeq:
		return "..."
	case c.Op == expr.CmpOpNeq:
		return field + " != " + value
	}
	return field + " " + value
}

func metaField(key expr.MetaKey, data []byte) (field, value string) {
	directions := map[expr.MetaKey]string{expr.MetaKeyIIF: "iif", expr.MetaKeyOIF: "oif", expr.MetaKeyIIFNAME: "iif", expr.MetaKeyOIFNAME: "oif"}
	switch {
	case key == expr.MetaKeyIIFNAME || key == expr.MetaKeyOIFNAME:
		value = strings.TrimRight(string(data), "\x00")
	case directions[key] != "" && len(data) == 4:
		if link, err := net.InterfaceByIndex(int(binary.NativeEndian.Uint32(data))); err == nil {
			value = link.Name
		}
	case key == expr.MetaKeyL4PROTO && len(data) == 1:
		return "l4proto", protocolNames[data[0]]
	}
	return directions[key], value
}

var protocolNames = map[byte]string{unix.IPPROTO_TCP: "tcp", unix.IPPROTO_UDP: "udp"}

func headerField(p *expr.Payload, data []byte) (field, value string) {
	type place struct {
		base           expr.PayloadBase
		offset, length uint32
	}
	const network, transport = expr.PayloadBaseNetworkHeader, expr.PayloadBaseTransportHeader
	fields := map[place]string{
		{network, 12, 4}: "saddr", {network, 16, 4}: "daddr", {network, 8, 16}: "saddr", {network, 24, 16}: "daddr",
		{network, 9, 1}: "l4proto", {transport, 0, 2}: "sport", {transport, 2, 2}: "dport",
	}
	switch field = fields[place{p.Base, p.Offset, p.Len}]; {
	case field == "" || len(data) != int(p.Len):
		return "", ""
	case len(data) == 1:
		return field, protocolNames[data[0]]
	case len(data) == 2:
		return field, strconv.Itoa(int(binary.BigEndian.Uint16(data)))
	}
	return field, net.IP(data).String()
}
