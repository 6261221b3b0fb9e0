package probes

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// target says where and how to connect.
type target struct {
	// address is HOST:PORT, or a socket's path.
	address string
	socket  bool
	secure  bool
	// serverName is the name asked for, if not the address's host.
	serverName string
	grpc       bool
	// orIPv6 allows ::1 in place of a 127.0.0.1 that has only ever refused.
	orIPv6 bool
}

func (t target) scheme() string {
	if t.secure {
		return "https"
	}
	return "http"
}

func (t target) authority() string {
	if t.socket {
		return "localhost:80"
	}
	return t.address
}

func (t target) host() string {
	host, _, _ := net.SplitHostPort(t.address)
	return host
}

func (t target) port() string {
	_, port, _ := net.SplitHostPort(t.address)
	return port
}

func isPort(text string) bool {
	address, err := netip.ParseAddrPort("0.0.0.0:" + text)
	return err == nil && address.Port() != 0
}

// targetsOf parses a comma-separated list of URLs, leaving out those that are
// not plain HTTP or HTTPS addresses. A wildcard address is reached by loopback.
func targetsOf(urls string) []target {
	var targets []target
	for text := range strings.SplitSeq(urls, ",") {
		parsed, err := url.Parse(strings.TrimSpace(text))
		if err != nil || strings.Contains(text, "$") || parsed.Scheme != "http" && parsed.Scheme != "https" || !isPort(parsed.Port()) {
			continue
		}
		host := cmp.Or(parsed.Hostname(), loopbackAddress)
		if address, err := netip.ParseAddr(host); err == nil && address.IsUnspecified() {
			host = loopbackAddress
		}
		found := target{address: net.JoinHostPort(host, parsed.Port()), secure: parsed.Scheme == "https"}
		// A URL's host may hold a stray bracket, which no address can.
		if found.port() != "" && !slices.Contains(targets, found) {
			targets = append(targets, found)
		}
	}
	return targets
}

// boundHost is the host of a component's bind address, or fallback if that is a
// wildcard or none that Kubernetes accepts.
func boundHost(text, fallback string) string {
	if bound, err := netip.ParseAddr(text); err == nil && !bound.IsUnspecified() && bound.Zone() == "" {
		return bound.String()
	}
	return fallback
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// isLocal reports whether host is one of this node's addresses.
func isLocal(host string) bool { return isLoopback(host) || slices.Contains(ownAddresses(), host) }

// nearest picks the listener to probe: one on loopback, or else the first.
func nearest(urls string) target {
	targets := targetsOf(urls)
	if len(targets) == 0 {
		return target{}
	}
	chosen := targets[max(slices.IndexFunc(targets, func(t target) bool { return isLoopback(t.host()) }), 0)]
	if chosen.host() == "localhost" {
		chosen.address = loopbackAddress + strings.TrimPrefix(chosen.address, "localhost")
	}
	return chosen
}
