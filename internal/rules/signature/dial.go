package signature

import (
	"cmp"
	"strings"
)

// What a client was trying to reach.
const (
	targetLocalAPI = "local-api" // the API server on loopback port 6443
	targetAPI      = "api"       // the Kubernetes API at any other address
	targetEtcd     = "etcd"
	targetEtcdPeer = "etcd-peer"
	targetOther    = "other"
)

// Where the connection went.
const (
	routeLoopback = "loopback"
	routeNetwork  = "network"
	// routeAstray is the name localhost leading anywhere but to loopback.
	routeAstray = "astray"
)

var (
	dialTargets = []string{targetLocalAPI, targetAPI, targetEtcd, targetEtcdPeer, targetOther}
	dialRoutes  = []string{routeLoopback, routeNetwork, routeAstray}
)

// dial is a connection that a Go program's error speaks of.
type dial struct {
	// asked is the address as the client knows it, and reached what it resolved to.
	asked, reached endpoint
	target, route  string
	failure        failure
}

type endpoint struct{ host, port string }

// failure is one way for a connection to fail. Outcome ends the sentence
// "Connections to ADDRESS ...".
type failure struct {
	name, outcome string
	marks         []string
}

// connectFailures can follow "dial tcp ADDRESS", and answerFailures a request's URL.
var (
	connectFailures = []failure{
		{"unresolved", "fail because the name does not resolve", []string{"no such host", "server misbehaving", ":53: "}},
		{"refused", "are refused", []string{"connection refused"}},
		{"dropped", "time out before they connect", []string{"i/o timeout", "connection timed out"}},
		{"unroutable", "find no route", []string{"no route to host", "network is unreachable", "host is down"}},
		{"unaddressed", "find no local address to start from", []string{"cannot assign requested address", "address family not supported"}},
	}
	answerFailures = []failure{
		{"stalled", "time out in the TLS handshake", []string{"TLS handshake timeout", "handshake failed: context deadline exceeded"}},
		{"unanswered", "get no answer in time", []string{
			"Client.Timeout", "context deadline exceeded", "i/o timeout", "connection timed out", "timeout awaiting response headers",
		}},
		{"lost", "go silent and are given up", []string{"client connection lost"}},
		{"stale", "are reused after they were closed, until the client is restarted", []string{"use of closed network connection"}},
		{"reset", "are closed without an answer", []string{"connection reset by peer", ": EOF", "unexpected EOF"}},
	}
)

func failureNames() (names []string) {
	for _, list := range [][]failure{connectFailures, answerFailures} {
		for _, f := range list {
			names = append(names, f.name)
		}
	}
	return names
}

func readDial(text string) dial {
	// A retrying client appends the error of an earlier attempt.
	text = before(text, " - error from a previous attempt")
	var d dial
	head, attempt, dialed := strings.Cut(text, "dial tcp")
	var path, outcome string
	d.asked, path, outcome = readRequest(head)
	if dialed {
		attempt = after(attempt, " ")
		d.reached = parseEndpoint(attempt)
		d.failure = findFailure(until(attempt, `";`), connectFailures)
		if len(outcome) > len(`": proxyconnect tcp: `) {
			// The URL is not this request's, but part of something printed before.
			d.asked, path = endpoint{}, ""
		}
	} else {
		d.failure = findFailure(outcome, answerFailures)
	}
	// Behind a proxy, the address that failed is the proxy's.
	if strings.HasSuffix(head, "proxyconnect tcp: ") {
		d.asked, path = d.reached, ""
	}
	if d.asked.host == "" {
		d.asked = d.reached
	}
	if d.asked.host != "" {
		d.route = d.findRoute()
		d.target = d.findTarget(path)
	}
	return d
}

// readRequest finds the address in an HTTP client's or gRPC's error, and
// returns the URL's path and the text after it.
func readRequest(text string) (asked endpoint, path, rest string) {
	for _, mark := range [...]string{"failed to connect to {", "Failed to dial "} {
		if rest = after(text, mark); rest != "" {
			rest = strings.TrimLeft(rest, ` "`)
			rest = strings.TrimLeft(strings.TrimPrefix(rest, "Addr"), ` ":`)
			rest = strings.TrimPrefix(strings.TrimPrefix(rest, "https://"), "http://")
			if strings.HasSuffix(text, "ialing ") || strings.HasSuffix(text, "ialing: ") {
				return parseEndpoint(rest), "", ""
			}
			return parseEndpoint(rest), "", rest
		}
	}
	for end := len(text); ; {
		i := strings.LastIndex(text[:end], "://")
		if i < 0 {
			return endpoint{}, "", ""
		}
		if scheme := lastWord(text[:i]); scheme == "https" || scheme == "http" {
			return readURL(scheme, text[i+len("://"):])
		}
		end = i
	}
}

func readURL(scheme, text string) (asked endpoint, path, rest string) {
	url := strings.TrimSuffix(until(text, `" `), ":")
	authority := until(url, "/?")
	if asked = parseEndpoint(authority); asked.host == "" && word(authority) == authority {
		asked = endpoint{authority, "443"}
		if scheme == "http" {
			asked.port = "80"
		}
	}
	return asked, before(url[len(authority):], "?"), text[len(url):]
}

// parseEndpoint reads the HOST:PORT that text begins with.
func parseEndpoint(text string) endpoint {
	host := word(text)
	if strings.HasPrefix(text, "[") {
		host = text[:strings.IndexByte(text, ']')+1]
	}
	rest, found := strings.CutPrefix(text[len(host):], ":")
	digits := 0
	for digits < len(rest) && isDigit(rest[digits]) {
		digits++
	}
	if !found || digits == 0 || digits > len("65535") {
		return endpoint{}
	}
	if !strings.Contains(host, ":") {
		host = strings.Trim(host, "[]") // Some network plugins bracket an IPv4 address too.
	}
	return endpoint{host, rest[:digits]}
}

func findFailure(text string, failures []failure) failure {
	for _, f := range failures {
		if containsAny(text, f.marks) {
			return f
		}
	}
	return failure{}
}

func (d *dial) findRoute() string {
	switch {
	case d.asked.host == "localhost" && (d.failure.name == "unresolved" || d.reached.host != "" && !isLoopback(d.reached.host)):
		return routeAstray
	case isLoopback(cmp.Or(d.reached.host, d.asked.host)):
		return routeLoopback
	}
	return routeNetwork
}

func isLoopback(host string) bool {
	host = strings.Trim(host, "[]")
	return host == "localhost" || host == "::1" || strings.HasPrefix(host, "127.") && strings.Trim(host, "0123456789.") == ""
}

func (d *dial) findTarget(path string) string {
	switch port := d.asked.port; {
	case d.route == routeAstray:
		return targetOther
	case port == "6443" && d.route == routeLoopback:
		return targetLocalAPI
	case port == "2379" || port == "12379" || port == "4001" || port == "4002":
		return targetEtcd
	case port == "2380":
		return targetEtcdPeer
	// kubectl asks for /api first, and tries port 8080 when it has no kubeconfig.
	case isAPIPath(path), path == "/api" && port != "8080", (port == "6443" || port == "6444") && !isDiscoveryPath(path):
		return targetAPI
	}
	return targetOther
}

// isAPIPath recognises requests that only the Kubernetes API serves. Prometheus
// and many applications have an /api/v1 too.
func isAPIPath(path string) bool {
	if rest, ok := strings.CutPrefix(path, "/api/v1/"); ok {
		switch before(rest, "/") {
		case "namespaces", "nodes", "pods", "services", "endpoints", "events", "configmaps", "secrets",
			"persistentvolumes", "persistentvolumeclaims", "replicationcontrollers", "serviceaccounts":
			return true
		}
		return false
	}
	return strings.HasPrefix(path, "/apis/") && !isDiscoveryPath(path) ||
		path == "/cacerts" || strings.HasPrefix(path, "/v1-k3s/") || strings.HasPrefix(path, "/v1-rke2/")
}

// isDiscoveryPath recognises /apis/GROUP/VERSION, with which the API server
// checks on an add-on such as the metrics server.
func isDiscoveryPath(path string) bool {
	return strings.HasPrefix(path, "/apis/") && strings.Count(path, "/") <= len("///")
}

// address gives HOST:PORT. All names for the local API server give the one that
// its probe uses, so that both meet in one finding.
func (d *dial) address() string {
	switch {
	case d.target == targetLocalAPI:
		return "127.0.0.1:6443"
	case d.asked.host == "":
		return ""
	}
	return d.asked.host + ":" + d.asked.port
}
