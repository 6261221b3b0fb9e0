package signature

import (
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// reader gives signatures a value that takes logic to find, not a pattern.
type reader struct {
	name    string
	read    func(*message) string
	choices []string
}

var readers = []reader{
	{"log.level", func(m *message) string { return readLevel(m.raw) }, []string{levelInfo, levelWarning, levelError, levelFatal}},
	{"log.writer", func(m *message) string { return string(m.line.Writer) }, componentNames()},
	{"log.pod", func(m *message) string { return m.line.Container.Pod }, nil},
	{"log.error", readError, nil},
	{"log.message", readMessage, nil},
	{"log.cause", readCause, nil},
	{"log.took", readTook, nil},

	{"dial.target", func(m *message) string { return m.dial().target }, dialTargets},
	{"dial.failure", func(m *message) string { return m.dial().failure.name }, failureNames()},
	{"dial.outcome", func(m *message) string { return m.dial().failure.outcome }, nil},
	{"dial.address", func(m *message) string { return m.dial().address() }, nil},
	{"dial.port", func(m *message) string { return m.dial().asked.port }, nil},
	{"dial.ip", func(m *message) string { return m.dial().reached.host }, nil},
	{"dial.route", func(m *message) string { return m.dial().route }, dialRoutes},

	{"grpc.code", func(m *message) string { return word(after(m.text, "rpc error: code = ")) }, nil},
	{"grpc.call", readRuntimeCall, nil},

	{"container.full", func(m *message) string { return m.container().String() }, nil},
	{"container.pod", func(m *message) string { return m.container().Pod }, nil},
	{"container.name", func(m *message) string { return m.container().Name }, nil},
	{"container.component", func(m *message) string { return string(m.container().Component()) }, componentNames()},
	{"container.kind", readContainerKind, []string{staticPod, regularPod}},

	{"unit.name", func(m *message) string { return m.unit().name }, nil},
	{"unit.component", func(m *message) string { return string(m.unit().component) }, componentNames()},

	{"cgroup.driver", readCgroupDriver, nil},
	{"health.failed", readFailedChecks, nil},
}

// freeText lists the readers that give a message, where the others give a name,
// a figure or our own words.
var freeText = []string{"log.error", "log.message", "log.cause"}

func readerNames() (names []string) {
	for _, r := range readers {
		names = append(names, r.name)
	}
	return names
}

func componentNames() (names []string) {
	for _, component := range model.Components() {
		names = append(names, string(component))
	}
	return names
}

// readError gives a structured line's error, or else the message after its header.
func readError(m *message) string {
	for _, key := range [...]string{"err", "error"} {
		if text := m.field(key); text != "" {
			return text
		}
	}
	const longestHeader = 80
	for _, end := range [...]string{" | ", ".go:"} {
		if i := strings.Index(m.text, end); i >= 0 && i < longestHeader {
			return after(m.text[i+len(end)-1:], " ")
		}
	}
	return m.text
}

// readCause gives the innermost error: Go programs wrap outwards with ": ". It
// takes in further clauses until there are enough words to mean something.
func readCause(m *message) string {
	const enough = len("no such file or directory") + 1
	text := strings.TrimRight(readError(m), `"'. `)
	if i := strings.LastIndex(text, "desc = "); i >= 0 {
		text = text[i+len("desc = "):]
	}
	start := len(text)
	for start > 0 && len(text)-start < enough {
		i := strings.LastIndex(text[:max(start-len(": "), 0)], ": ")
		if clause := text[max(i, 0):start]; start < len(text) && strings.Contains(clause, "://") {
			break
		}
		if i < 0 {
			return text
		}
		start = i + len(": ")
	}
	return text[start:]
}

// readTook gives the time that etcd says something took, in a field or a sentence.
func readTook(m *message) string {
	if took := m.field("took"); took != "" {
		return took
	}
	for _, mark := range [...]string{"took too long ", "duration of "} {
		if rest := after(m.text, mark); rest != "" {
			return until(strings.TrimLeft(rest, "(["), " ,)")
		}
	}
	return ""
}

// readRuntimeCall names the CRI call in the kubelet's "CALL ... from runtime
// service failed", in its text, structured and JSON forms.
func readRuntimeCall(m *message) string {
	text := m.field("msg")
	if text == "" {
		text = strings.TrimPrefix(after(m.text, "] "), `"`)
	}
	if call := word(text); call != "" && 'A' <= call[0] && call[0] <= 'Z' && strings.Contains(text, " service failed") {
		return call
	}
	return ""
}

// readFailedChecks lists the checks that a health endpoint's verbose answer marks with [-].
func readFailedChecks(m *message) string {
	const most = 4
	var checks []string
	for rest := after(m.text, "[-]"); rest != "" && len(checks) < most; rest = after(rest, "[-]") {
		if check := before(rest, " "); !slices.Contains(checks, check) {
			checks = append(checks, check)
		}
	}
	return strings.Join(checks, ", ")
}

// readCgroupDriver names the driver that containerd's first SystemdCgroup stands for.
func readCgroupDriver(m *message) string {
	if strings.HasPrefix(after(m.text, "SystemdCgroup:"), "true") {
		return "systemd"
	}
	return "cgroupfs"
}
