package allowlist

import (
	_ "embed" // for the list of flags
	"net/netip"
	"regexp"
	"strings"
	"sync"

	"github.com/nodediag/nodediag/internal/redact"
)

const (
	mark = redact.Mark
	// maxValue is above the longest list of ciphers or admission plugins.
	maxValue = 4 << 10
)

// flagList has the flags of Kubernetes' components and of etcd that hold no secret.
// Switches and durations are harmless by their look and are not listed, so the word
// after a switch does not pass for its value.
//
//go:embed flags.txt
var flagList string

var controlPlaneFlags = set(flagList)

var (
	isPlainVariable = pattern(`^(?:ALL_ETCD_\w+|ETCD_IMAGE|ETCDCTL_(?:ENDPOINTS|API)|NODE_\w+_(?:IP|ETCD_NAME|ETCD_URL_HOST)|` +
		`(?:NODE|POD|HOST)_(?:NAME|NAMESPACE|IP)|(?i:NO_PROXY)|GO(?:GC|DEBUG|MAXPROCS|MEMLIMIT)|STATIC_POD_VERSION|PATH)$`)
	isSetting   = pattern(`^(?:[\w.,:/=*+%<#;\[\]-]|@sha256:|, )*$`)
	looksSecret = pattern(`(?i)pass|pw|secret|token|cred|auth|key|(?:\b|_)pin(?:\b|_)|^-[pawu]$`)
	// A longer number may be a PIN, unless its name says what it counts.
	isSmallNumber = pattern(`^-?\d{1,3}$|^\d{1,3}\.\d{1,3}$|^(?:2379|238[01]|[68]443|8080|102[45]\d)$`)
	isNumber      = pattern(`^-?\d{1,20}$`)
	namesNumber   = pattern(`(?i)(?:port|size|bytes|count|timeout|interval|period|duration|seconds|limit|qps|burst|mtu)$`)
	isQuantity    = pattern(`^(?:(?:\d{1,6}(?:\.\d+)?(?:ns|us|ms|s|m|h))+|\d{1,6}(?:[KMGT]i?B?|%)|v\d+(?:\.\d+){0,2}|\d+\.\d+\.\d+)$`)
	isInterface   = pattern(`^(?:lo|(?:eth|ens|eno|bond|br)\d{1,3}|enp\d+s\d+)$`)
	isFilePath    = pattern(`^/(?:(?:etc|var|run|usr|opt|tmp|home|root|host|mnt|srv|bin|sbin|lib|lib64|dev|proc|sys|data)(?:/[\w.*/-]*)?|[a-z-]+/[a-z._/-]+|)$`)
	isEndpoint    = pattern(`^(?:/|(?:/(?:healthz?|readyz?|livez?|metrics|version|ping|status))*)$`)
	isDomain      = pattern(`^(?:localhost|(?:[a-z0-9-]+\.)+(?:com|net|org|io|local|internal|svc|lan|example))$`)
	isHost        = pattern(`^(?:[a-z0-9][a-z0-9.-]*|\[[0-9a-f:.]+\])(?::\d{1,5})?$`)
	isScheme      = pattern(`^[a-z][a-z0-9+]{1,15}$`)
	isPort        = pattern(`^\d{1,5}$`)

	endsInReference = pattern(`\$\([A-Z_][A-Z0-9_]*\)$`)
	reference       = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\$\{[A-Za-z_]\w*\}|\$\([A-Z_][A-Z0-9_]*\)|\$[A-Z]+(?:_[A-Z0-9]+)*\b`)
	})
)

func isControlPlaneFlag(name string) bool {
	if variable, found := strings.CutPrefix(name, "ETCD_"); found {
		name = "--" + strings.ReplaceAll(strings.ToLower(variable), "_", "-")
	}
	bare := trimDashes(name)
	return bare != name && controlPlaneFlags()[strings.TrimPrefix(bare, "experimental-")]
}

// isCut recognises text that was shortened, and so may end in part of another value.
func isCut(value string) bool { return strings.Contains(value, "...") }

// expand puts something that fits in a path and in an address in the place of $NAME.
func expand(value string) string {
	if !strings.Contains(value, "$") {
		return value
	}
	if first := reference().FindStringIndex(value); first != nil && first[0] == 0 && strings.HasPrefix(value[first[1]:], "/") {
		value = "/etc" + value[first[1]:]
	}
	return reference().ReplaceAllLiteralString(value, "0.0.0.0")
}

// isKnownSetting reports whether a value is one of the control plane's own settings.
func isKnownSetting(name, value string) bool {
	if !isControlPlaneFlag(name) && (!isPlainVariable(name) || redact.IsSecretName(name)) || len(value) > maxValue || isCut(value) {
		return false
	}
	// Other programs have a --config or an --address too, and may take a login there.
	if isCommon := !strings.ContainsAny(trimDashes(name), "-_") && name != "PATH" && name != "GODEBUG"; isCommon && strings.ContainsAny(value, ":=") {
		return false
	}
	return isSetting(expand(value))
}

// isHarmlessVariable reports whether the value of a flag or a variable may be shown.
func isHarmlessVariable(name, value string) bool {
	switch {
	case value == "" || value == mark || value == "true" || value == "false" || isKnownSetting(name, value):
		return true
	case len(value) > maxValue:
		return false
	case isSecretName(name):
		expanded := expand(value)
		return isFilePath(expanded) && redact.Text("password="+expanded) == "password="+expanded || expanded != value && expanded == "0.0.0.0"
	case isNumber(value) && namesNumber(name):
		return true
	}
	return vocabulary()[value] && !looksSecret(name) || isHarmless(value)
}

func isSecretName(name string) bool {
	lower := strings.ToLower(name)
	return redact.IsSecretName(name) || strings.HasSuffix(lower, "pass") || strings.HasSuffix(lower, "pin")
}

// isHarmless recognises a path, a small number, an address, or a list of those.
func isHarmless(value string) bool {
	if len(value) > maxValue || isCut(value) {
		return false
	}
	for item := range strings.SplitSeq(expand(value), ",") {
		if !isSmallNumber(item) && !isQuantity(item) && !isFilePath(item) && !isInterface(item) && !isAddress(item) && !isPlainURL(item) {
			return false
		}
	}
	return true
}

func isAddress(text string) bool {
	if _, err := netip.ParseAddr(text); err == nil {
		return !strings.Contains(text, "%") // A zone can be any text.
	}
	if _, err := netip.ParsePrefix(text); err == nil {
		return true
	}
	if i := strings.LastIndexByte(text, ':'); i >= 0 && isPort(text[i+1:]) {
		text = strings.Trim(text[:i], "[]")
		if _, err := netip.ParseAddr(text); text == "" || err == nil {
			return !strings.Contains(text, "%")
		}
	}
	return isDomain(text)
}

func isPlainURL(text string) bool {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || !isScheme(scheme) {
		return false
	}
	host, _, _ := strings.Cut(rest, "/")
	return isHost(host) && isEndpoint(rest[len(host):]) || host == "" && isFilePath(rest)
}

// variable drops the value of a flag, a variable or an unknown key, unless it is harmless.
func (p *pass) variable(name string, start, end int) { p.value(name, start, end, word) }

func (p *pass) value(name string, start, end int, r rank) {
	text := p.text[start:end]
	if isKnownSetting(name, text) {
		p.keep(text)
	}
	// Among dropped words, a harmless one may be part of a passphrase.
	if isHarmlessVariable(name, text) && (!vocabulary()[text] || !p.followsDropped(start)) {
		return
	}
	if isSecretName(name) {
		p.drop(start, end, named)
		return
	}
	// Where a URL leads is worth keeping.
	if scheme, rest, found := strings.Cut(text, "://"); found && isScheme(scheme) && !isCut(text) {
		start = end - len(rest)
		host, _, hasPath := strings.Cut(rest, "/")
		if at := strings.LastIndexByte(rest, '@'); at >= 0 {
			if after := strings.TrimSuffix(rest[at+1:], "/"); isAddress(after) || isHost(after) && strings.Contains(after, ":") {
				end = start + at
			}
		} else if hasPath && isAddress(expand(host)) {
			start += len(host) + 1
		}
	}
	p.drop(start, end, r)
}
