package signature

import (
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/nodediag/nodediag/internal/model"
)

// A quotation is a way in which a node's log repeats words that are not its own.
// An application's "no space left on device" must not pass for the node's.
type quotation struct {
	// sign marks such a line. The quoted text runs from the first of opens after
	// it, or from the sign itself, to the last close or the end of the line.
	sign  string
	opens []string
	close string
	// probe marks a probe's result, which is the node's own business if the pod
	// is part of the control plane.
	probe bool
}

var quotations = []quotation{
	{sign: "v1.Event{", close: "}': '"},
	{sign: "&Event{", close: `}"`},
	{sign: "Event(v1.ObjectReference{"},
	{sign: `"Event occurred"`},
	{sign: `"Probe failed"`, opens: []string{" output=", `"output":`}, probe: true},
	{sign: " probe for ", opens: []string{"failed (failure):", "failed (unknown):", "succeeded with a warning"}, probe: true},
	{sign: "interesting pod/", opens: []string{" output="}},
	{sign: "Probe succeeded"},
	{sign: "xec probe response"},
	{sign: "ExecSync"},
	{sign: "ifecycle hook"},
	{sign: "Hook failed"},
	{sign: " hook failed"},
	{sign: "tatus for pod", opens: []string{"updated successfully", " with \"{", " patch=", `"patch":`}},
	{sign: "patch status \"{", close: `}" for pod`},
	{sign: "&Container{", close: "} start failed"},
	{sign: " diff {\"status\""},
	{sign: "\"kind\":\"Event\""},
	{sign: "] FLAG: --"},
}

// longSigns finds, in one pass, the signs that are long enough for that to be
// fast. They are numbered as in quotations.
var longSigns = sync.OnceValue(func() *gramIndex {
	var signs []literal
	for i, q := range quotations {
		if len(q.sign) >= shortestFastLiteral {
			signs = append(signs, literal{q.sign, i})
		}
	}
	return newGramIndex(fastGram, fastStride, signs)
})

// quotedSpan finds the part of m.full that the line only quotes.
func quotedSpan(m *message) (start, end int) {
	text := m.full
	if continuesOutput(m) {
		return 0, len(text)
	}
	start = len(text)
	var outermost *quotation
	var room [8]int
	present := longSigns().all(unsafe.Slice(unsafe.StringData(text), len(text)), room[:0])
	for i := range quotations {
		if len(quotations[i].sign) >= shortestFastLiteral && !slices.Contains(present, i) {
			continue
		}
		if at := quotations[i].start(text); at >= 0 && at < start {
			start, outermost = at, &quotations[i]
		}
	}
	if outermost == nil || outermost.probe && m.container().Component().IsControlPlane() {
		return 0, 0
	}
	if outermost.close != "" {
		if end = strings.LastIndex(text, outermost.close); end > start {
			return start, end
		}
	}
	return start, len(text)
}

// continuesOutput recognises the further lines of a value that klog has spread
// over several, each a journal entry of its own. In the kubelet's log these are
// probe output, unless they begin like the runtime's or the kubelet's errors.
func continuesOutput(m *message) bool {
	if writer := m.line.Writer; writer != model.Kubelet && writer != model.AllInOne && writer != "" {
		return false
	}
	// klog indents with a tab, which journalctl widens and rsyslog writes in octal.
	for _, indent := range [...]string{"\t", "       ", "#011"} {
		if rest, indented := strings.CutPrefix(m.full, indent); indented {
			rest = strings.TrimLeft(rest, " \t")
			return !strings.HasPrefix(rest, "rpc error: ") && !strings.HasPrefix(rest, `failed to "`)
		}
	}
	return false
}

func (q *quotation) start(text string) int {
	at := strings.Index(text, q.sign)
	if at < 0 || q.opens == nil {
		return at
	}
	for _, open := range q.opens {
		if i := strings.Index(text[at:], open); i >= 0 {
			return at + i
		}
	}
	return -1
}

// quotesCommand reports whether the line holds a container's command line.
func (m *message) quotesCommand() bool {
	return len(m.own) < len(m.full) && containsAny(m.full, []string{"ExecSync", "&Container{", "ifecycle hook"})
}
