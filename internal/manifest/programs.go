package manifest

import (
	"strings"

	"github.com/nodediag/nodediag/internal/redact/shell"
)

// program is what receives a command line.
type program struct {
	// name is the base name, followed by any subcommand: "etcd grpc-proxy".
	name string
	// strict says that any argument but a flag or its value stops the program.
	strict bool
}

// takesOnlyFlags lists the programs known to exit on a positional argument.
func takesOnlyFlags(name string) bool {
	switch name {
	case "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy":
		return true
	}
	return false
}

// identify splits off a subcommand, whose rules for arguments are unknown.
func identify(name string, arguments []word) (program, []word) {
	if !takesOnlyFlags(name) {
		return program{name: name}, arguments
	}
	if len(arguments) > 0 && isSubcommand(name, arguments[0].text) {
		return program{name: name + " " + arguments[0].text}, arguments[1:]
	}
	return program{name: name, strict: true}, arguments
}

func isSubcommand(name, text string) bool {
	return text == "help" || text == "version" || text == "completion" || name == "etcd" && (text == "gateway" || text == "grpc-proxy")
}

// isWrapper lists programs that run the rest of their command line.
func isWrapper(name string) bool {
	switch name {
	case "flock", "tini", "dumb-init", "catatonit", "go-runner", "kube-log-runner", "watch-termination", "hyperkube":
		return true
	}
	return shell.IsWrapper(name)
}

// wrapperArguments counts the arguments that come before the wrapped program.
// A miscount names some other word as the program, which only makes the check
// lenient.
func wrapperArguments(wrapper string, arguments []word) int {
	takesFile := wrapper == "flock"
	for i, w := range arguments {
		switch {
		case w.text == "--":
			return i + 1
		case w.glued && !isFlag(w.text):
			return i
		case w.text == "", w.expands, beginsWithAny(w.text, "-0123456789"), strings.Contains(w.text, "="):
		case i > 0 && (wrapper == "exec" && arguments[i-1].text == "-a" || wrapper == "env" && arguments[i-1].text == "-u"):
		case takesFile:
			takesFile = false
		default:
			return i
		}
	}
	return len(arguments)
}

// handlesText lists tools whose arguments are data, which may look like anything.
func handlesText(name string) bool {
	switch name {
	case "echo", "printf", "logger", "grep", "egrep", "fgrep", "sed", "awk", "cut", "tr", "test", "[", "expr", "set", "jq":
		return true
	}
	return false
}

// isSwitch lists well-known boolean flags of the control plane. They take a
// value only after "=", so the word after one is a positional argument.
func isSwitch(name string) bool {
	switch name {
	case "client-cert-auth", "peer-client-cert-auth", "auto-tls", "peer-auto-tls", "force-new-cluster", "enable-pprof",
		"experimental-initial-corrupt-check", "strict-reconfig-check",
		"allow-privileged", "anonymous-auth", "enable-bootstrap-token-auth", "enable-aggregator-routing", "profiling",
		"leader-elect", "allocate-node-cidrs", "use-service-account-credentials", "service-account-lookup":
		return true
	}
	return false
}
