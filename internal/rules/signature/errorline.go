package signature

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// exitMarks are searched for as a signature's literals are. Each shows that a program
// may be giving up, on this line or just before it.
var exitMarks = []string{
	" level=fatal ", `"level":"fatal"`, `"level":"panic"`, `"command failed"`, " [running]:",
	"apiserver [flags]", "kubelet [flags]", "manager [flags]", "scheduler [flags]",
	" C | etcdmain", " C | etcdserver", "panic: runtime error",
}

// NearsExit reports whether a line is fatal, or begins the stack or the usage text that
// programs print after their last words.
func NearsExit(text []byte) bool {
	return gravityOf(view(text)) == model.Fatal || bytes.HasSuffix(text, []byte(" [running]:")) || bytes.HasSuffix(text, []byte(" [flags]"))
}

// mayComplain reports whether the line is from a program whose exits are followed.
func mayComplain(line *model.Line) bool {
	switch line.Writer {
	case model.Kubelet, model.Runtime, model.AllInOne:
		return true
	case model.Platform, model.Balancer:
		return line.Container.Pod == "" && line.Unit != "" || line.Container.IsStatic()
	}
	return line.Writer.IsControlPlane() || line.Writer == model.Application && line.Container.IsStatic()
}

var troubleWords = []string{"rror", "ERROR", "ailed", "annot ", "can't ", "ould not", "ouldn't", "nable to", "nvalid", "nknown ", "not found",
	"o such ", "denied", "issing", "must ", "FATAL", "emerg]", "ALERT"}

// gravityOf is 0 for a line that is no complaint. It allocates nothing.
func gravityOf(text string) model.Gravity {
	// Most lines end here.
	if len(text) < len("error") || text[0] == 'I' && isDigit(text[1]) {
		return 0
	}
	switch readLevel(text) {
	case levelFatal:
		return model.Fatal
	case levelError:
		if strings.Contains(text, `"command failed"`) {
			return model.Fatal
		}
		return model.Logged
	case "":
		// Further lines of a message, a usage text and a stack are indented or bracketed.
		if !strings.ContainsAny(text[:1], " \t#{}>") && !strings.HasPrefix(text, "[-]") && !strings.HasPrefix(text, "Trace[") &&
			!strings.HasPrefix(text, "Flag --") && containsAny(text, troubleWords) && !stackFrame(text) {
			return model.Printed
		}
	}
	return 0
}

func stackFrame(text string) bool {
	return strings.HasSuffix(text, ")") && strings.Contains(before(text, " "), "(")
}

// ErrorLine describes a line if it is a complaint of one of the node's programs.
func (m *Matcher) ErrorLine(line *model.Line) (model.ErrorLine, bool) {
	gravity := gravityOf(view(line.Text))
	if gravity == 0 || !mayComplain(line) {
		return model.ErrorLine{}, false
	}
	var read message
	read.reset(line)
	complaint := errorLine(&read, gravity, line.Writer)
	m.Match(line, func(model.Observation) { complaint.Known = true })
	return complaint, true
}

func errorLine(m *message, gravity model.Gravity, of model.Component) model.ErrorLine {
	m.focus(true)
	return model.ErrorLine{
		Stamp: model.Stamp{Time: m.line.Time, Node: m.line.Node}, Component: of, Container: m.line.Container.Clone(), Unit: keep(m.line.Unit),
		Gravity: gravity, Message: readMessage(m),
		Evidence: model.Evidence{
			Time: m.line.Time, Source: m.line.Source, Line: m.line.Number, Text: strings.Clone(safetext.Truncate(m.raw, evidenceLimit)),
			Kind: kindOfComplaint(m.raw),
		},
	}
}

// kindOfComplaint marks a line that repeats an argument, which may be a secret.
func kindOfComplaint(text string) model.EvidenceKind {
	if containsAny(text, []string{"argument", "valid flag", "verifying flags", "verify flags", "invalid value"}) {
		return model.CommandEvidence
	}
	return ""
}

// exitLine is the reason that a line gives which a signature takes for a crash.
func exitLine(m *message, crash *model.Event) model.ErrorLine {
	line := errorLine(m, model.Fatal, crash.Component)
	line.Known = true
	if crash.Subject != "" && m.unit().name != "" {
		line.Unit, line.Container = crash.Subject, model.Container{}
		line.Message, line.Gravity = systemdsReason(m.full)
	}
	return line
}

var exitStatus = regexp.MustCompile(`code=(\w+), status=(\d+)(?:/(\w+))?|result '([\w-]+)'`)

// systemdsReason puts systemd's account of an exit into words. Its own statuses,
// from 200 on, mean that the program never ran.
func systemdsReason(text string) (string, model.Gravity) {
	parts := exitStatus.FindStringSubmatch(text)
	if parts == nil {
		_, rest, _ := strings.Cut(text, ".service: ")
		return keep(rest), model.Fatal
	}
	status, _ := strconv.Atoi(parts[2]) // A result has no number.
	switch result := parts[4]; {
	case result == "oom-kill":
		return "killed for lack of memory", model.Fatal
	case result == "timeout":
		return "it took too long to start or stop, so systemd ended it", model.Printed
	case result != "":
		return "systemd gives the result " + result, model.ExitStatus
	case parts[1] != "exited":
		return "killed by the signal " + cmp.Or(parts[3], parts[2]), model.ExitStatus
	case status == 203:
		return "systemd cannot run its program (203/EXEC)", model.Printed
	case status >= 200 && status <= 245:
		return fmt.Sprintf("systemd cannot set up its process (%d/%s)", status, parts[3]), model.Printed
	}
	return "exit status " + parts[2], model.ExitStatus
}
