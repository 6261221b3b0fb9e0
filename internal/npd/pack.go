package npd

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// pack has the keys of a rule pack that an import fills in.
type pack struct {
	Version    int         `yaml:"version"`
	Problems   []problem   `yaml:"problems"`
	Signatures []signature `yaml:"signatures,omitempty"`
	Checks     []check     `yaml:"checks,omitempty"`
}

type problem struct {
	Name       string             `yaml:"name"`
	Severity   string             `yaml:"severity"`
	Title      string             `yaml:"title"`
	NodeStatus catalog.NodeStatus `yaml:"node_status"`
	EndsAfter  time.Duration      `yaml:"ends_after,omitempty"`
	Persistent bool               `yaml:"persistent,omitempty"`
	EndsAtBoot bool               `yaml:"ends_at_boot,omitempty"`
	Causes     []cause            `yaml:"causes,omitempty,flow"`
	Advice     []string           `yaml:"advice,omitempty"`
}

type cause struct {
	Problems []model.ProblemName `yaml:"problems"`
}

type signature struct {
	Name     string            `yaml:"name"`
	Problem  string            `yaml:"problem"`
	Writers  []model.Component `yaml:"writers,omitempty,flow"`
	Log      string            `yaml:"log,omitempty"`
	Literals []string          `yaml:"literals,flow"`
	Unless   []string          `yaml:"unless,omitempty,flow"`
	Pattern  string            `yaml:"pattern"`
	Quoted   bool              `yaml:"quoted"`
	Summary  string            `yaml:"summary"`
	Lasting  bool              `yaml:"lasting,omitempty"`
}

type check struct {
	Name     string        `yaml:"name"`
	Problem  string        `yaml:"problem"`
	Command  []string      `yaml:"command,flow"`
	Interval time.Duration `yaml:"interval,omitempty"`
	Timeout  time.Duration `yaml:"timeout,omitempty"`
}

// builtinCauses ties the reasons in node-problem-detector's own files to the problems
// that report the same fault, so that it pages once.
var builtinCauses = map[string][]model.ProblemName{
	"DockerHung":                {"KernelTaskHung"},
	"UnregisterNetDevice":       {"KernelTaskHung"},
	"FilesystemIsReadOnly":      {"FilesystemReadOnly"},
	"XfsHasShutdown":            {"FilesystemError", "FilesystemReadOnly"},
	"CperHardwareErrorFatal":    {"HardwareError"},
	"KubeletUnhealthy":          {"KubeletDown"},
	"FrequentKubeletRestart":    {"KubeletDown"},
	"ContainerdUnhealthy":       {"RuntimeUnresponsive"},
	"DockerUnhealthy":           {"RuntimeUnresponsive"},
	"FrequentContainerdRestart": {"RuntimeUnresponsive"},
	"FrequentDockerRestart":     {"RuntimeUnresponsive"},
	"ConntrackFull":             {"ConntrackFull"},
	"DNSUnreachable":            {"NameServersFailing"},
}

// declare returns the name of the problem that shows so on the Node, and adds it if it is new.
func (p *pack) declare(wanted problem) string {
	if at := slices.IndexFunc(p.Problems, func(old problem) bool {
		return old.Title == wanted.Title && old.NodeStatus.Condition == wanted.NodeStatus.Condition
	}); at >= 0 {
		return p.Problems[at].Name
	}
	const longest = 55
	// The prefix keeps it from replacing a built-in problem, of this release or a later one.
	name := "Npd" + notAlphanumeric.ReplaceAllString(wanted.NodeStatus.Reason, "")
	wanted.Name = unique(name[:min(len(name), longest)], "", p.Problems, func(old problem) string { return old.Name })
	if causes := builtinCauses[wanted.NodeStatus.Reason]; causes != nil {
		wanted.Causes = []cause{{causes}}
	}
	p.Problems = append(p.Problems, wanted)
	return wanted.Name
}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// unique numbers a name that one of the others has.
func unique[T problem | signature | check](name, separator string, others []T, nameOf func(T) string) string {
	for n, candidate := 2, name; ; n++ {
		if !slices.ContainsFunc(others, func(other T) bool { return nameOf(other) == candidate }) {
			return candidate
		}
		candidate = name + separator + strconv.Itoa(n)
	}
}
