package network

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// elsewhere are addresses that only a default route leads to. They are looked up, and nothing is sent.
var elsewhere = []net.IP{net.ParseIP("198.51.100.1"), net.ParseIP("2001:db8:ffff::1")}

// readKernel asks for one route and one link, since a node can have thousands of either.
func readKernel(address, linkName string) (state kernelState, err error) {
	handle, err := netlink.NewHandle(unix.NETLINK_ROUTE)
	if err != nil {
		return state, err
	}
	defer handle.Close()
	for _, far := range elsewhere {
		// An error means that there is no route.
		if routes, err := handle.RouteGet(far); err == nil && len(routes) > 0 && state.defaultRoute == "" {
			if link, err := handle.LinkByIndex(routes[0].LinkIndex); err == nil {
				if state.defaultRoute = "dev " + link.Attrs().Name; routes[0].Gw != nil {
					state.defaultRoute = "via " + routes[0].Gw.String() + " " + state.defaultRoute
				}
			}
			if address == "" && routes[0].Src != nil {
				address = routes[0].Src.String()
			}
		}
	}
	ip, family := net.ParseIP(address), netlink.FAMILY_V6
	if ip.To4() != nil {
		family = netlink.FAMILY_V4
	}
	addresses, err := handle.AddrList(nil, family)
	if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) {
		return state, err
	}
	var link netlink.Link
	if at := slices.IndexFunc(addresses, func(a netlink.Addr) bool { return a.IP.Equal(ip) }); at >= 0 {
		state.address = address
		link, err = handle.LinkByIndex(addresses[at].LinkIndex)
	} else {
		link, err = handle.LinkByName(linkName)
	}
	if err != nil {
		return state, nil //nolint:nilerr // The link is gone, or was never known.
	}
	attributes := link.Attrs()
	state.link, state.isUp, state.hasCarrier = attributes.Name, attributes.Flags&net.FlagUp != 0, attributes.RawFlags&unix.IFF_LOWER_UP != 0
	count, _ := os.ReadFile(filepath.Join("/sys/class/net", state.link, "carrier_down_count")) // Without it, only the losses that a look catches count.
	state.carrierLosses, _ = strconv.Atoi(strings.TrimSpace(string(count)))
	return state, nil
}
