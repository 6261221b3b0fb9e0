// Package firewall lists the nftables rules that can drop the node's own traffic.
// That includes those of iptables-nft. The kernel shows them only to a process with
// CAP_NET_ADMIN, which the agent does not have unless it is given it.
package firewall

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
)

// errNotPermitted is the usual reason why the rules cannot be read.
var errNotPermitted = errors.New("reading them needs the capability NET_ADMIN")

// Rule is a rule that drops or rejects, or the policy of a chain that does.
type Rule struct {
	Family, Table, Chain string
	// Handle is 0 for a chain's policy.
	Handle uint64
	// Matches are the conditions in nft's words, with "..." for those that are not understood.
	Matches []string
	Verdict string
	// Packets is its counter, or nil if it has none.
	Packets *uint64
}

func (r Rule) String() string {
	place := fmt.Sprintf("table %s %s, chain %s", r.Family, r.Table, r.Chain)
	if r.Handle == 0 {
		return place + ": policy " + r.Verdict
	}
	text := fmt.Sprintf("%s, handle %d: %s", place, r.Handle, strings.Join(append(slices.Clip(r.Matches), r.Verdict), " "))
	if r.Packets != nil {
		text += fmt.Sprintf(" (%d packets)", *r.Packets)
	}
	return text
}

// names reports whether the rule singles out the TCP port, or all of loopback.
func (r Rule) names(port string) bool {
	return slices.Contains(r.Matches, "dport "+port) || slices.Equal(r.Matches, []string{"iif lo"}) || slices.Equal(r.Matches, []string{"oif lo"})
}

// Against describes the first few rules that single out the port of address, or all
// of loopback. It returns none if they cannot be read.
func Against(address string) (described []string) {
	const most = 3
	_, port, _ := net.SplitHostPort(address)
	rules, _ := dropping()
	for _, rule := range rules {
		if rule.names(port) && len(described) < most {
			described = append(described, "firewall: "+rule.String())
		}
	}
	return described
}

// Listing gives every rule that drops or rejects, one a line.
func Listing() (string, error) {
	var text strings.Builder
	rules, err := dropping()
	for _, rule := range rules {
		fmt.Fprintln(&text, rule)
	}
	return text.String(), err
}
