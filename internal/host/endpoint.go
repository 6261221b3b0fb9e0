package host

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// LoopbackAddress is where the node reaches itself.
const LoopbackAddress = "127.0.0.1"

// OwnAddresses lists the addresses of the node's interfaces.
func OwnAddresses() []string {
	assigned, _ := net.InterfaceAddrs()
	var all []string
	for _, address := range assigned {
		if network, ok := address.(*net.IPNet); ok {
			all = append(all, network.IP.String())
		}
	}
	return all
}

// NodeAddress is the node's first ordinary address, or empty.
func NodeAddress() string {
	for _, address := range OwnAddresses() {
		if net.ParseIP(address).IsGlobalUnicast() {
			return address
		}
	}
	return ""
}

// Endpoint says where and how to connect.
type Endpoint struct {
	// Address is HOST:PORT, or a socket's path.
	Address string
	Socket  bool
	Secure  bool
	// ServerName is the name asked for, if not the address's host.
	ServerName string
	GRPC       bool
	// OrIPv6 allows ::1 in place of a 127.0.0.1 that has only ever refused.
	OrIPv6 bool
}

// Scheme is that of its URLs.
func (t Endpoint) Scheme() string {
	if t.Secure {
		return "https"
	}
	return "http"
}

// Authority is the HOST:PORT of its URLs.
func (t Endpoint) Authority() string {
	if t.Socket {
		return "localhost:80"
	}
	return t.Address
}

// Host is the address without its port.
func (t Endpoint) Host() string {
	host, _, _ := net.SplitHostPort(t.Address)
	return host
}

// Port is the address's port.
func (t Endpoint) Port() string {
	_, port, _ := net.SplitHostPort(t.Address)
	return port
}

// IsPort reports whether text is a number from 1 to 65535.
func IsPort(text string) bool {
	address, err := netip.ParseAddrPort("0.0.0.0:" + text)
	return err == nil && address.Port() != 0
}

// endpointsOf parses a comma-separated list of URLs, leaving out those that are
// not plain HTTP or HTTPS addresses. A wildcard address is reached by loopback.
func endpointsOf(urls string) []Endpoint {
	var targets []Endpoint
	for text := range strings.SplitSeq(urls, ",") {
		parsed, err := url.Parse(strings.TrimSpace(text))
		if err != nil || strings.Contains(text, "$") || parsed.Scheme != "http" && parsed.Scheme != "https" || !IsPort(parsed.Port()) {
			continue
		}
		host := cmp.Or(parsed.Hostname(), LoopbackAddress)
		if address, err := netip.ParseAddr(host); err == nil && address.IsUnspecified() {
			host = LoopbackAddress
		}
		found := Endpoint{Address: net.JoinHostPort(host, parsed.Port()), Secure: parsed.Scheme == "https"}
		// A URL's host may hold a stray bracket, which no address can.
		if found.Port() != "" && !slices.Contains(targets, found) {
			targets = append(targets, found)
		}
	}
	return targets
}

// BoundHost is the host of a component's bind address, or fallback if that is a
// wildcard or none that Kubernetes accepts.
func BoundHost(text, fallback string) string {
	if bound, err := netip.ParseAddr(text); err == nil && !bound.IsUnspecified() && bound.Zone() == "" {
		return bound.String()
	}
	return fallback
}

// IsLoopback reports whether host is localhost or a loopback address.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// IsLocal reports whether host is one of this node's addresses.
func IsLocal(host string) bool { return IsLoopback(host) || slices.Contains(OwnAddresses(), host) }

// nearestEndpoint picks the listener to probe: one on loopback, or else the first.
func nearestEndpoint(urls string) Endpoint {
	targets := endpointsOf(urls)
	if len(targets) == 0 {
		return Endpoint{}
	}
	chosen := targets[max(slices.IndexFunc(targets, func(t Endpoint) bool { return IsLoopback(t.Host()) }), 0)]
	if chosen.Host() == "localhost" {
		chosen.Address = LoopbackAddress + strings.TrimPrefix(chosen.Address, "localhost")
	}
	return chosen
}
