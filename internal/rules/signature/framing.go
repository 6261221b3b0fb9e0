package signature

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

var (
	// header is that of klog, of etcd's older logger or of Go's own.
	header = regexp.MustCompile(`^(?:[IWEF]\d{4} [\d:.]+ +\d+ \S+\] |[\d-]{10} [\d:.]+ [A-Z] \| (?:[\w/]+: )?|[\d/]{10} [\d:.]+ )`)
	// filler is what each layer of a Go program puts around an error.
	filler = regexp.MustCompile(`(?i)^(?:command failed: |error: )+|failed to run kubelet: |rpc error: code = \w+ desc = |, path: &.*|: unknown$`)
)

// readMessage gives what a line says, without its time, level and source, in memory of its own.
func readMessage(m *message) string {
	text := strings.TrimSpace(header.ReplaceAllString(m.raw, ""))
	what := m.field("msg")
	if strings.HasPrefix(text, `"`) {
		what, _ = unescape(leadingValue(text, ""), nil)
	}
	if what == "" {
		text, _ = unescape(text, nil)
		return tidyError(text)
	}
	if why := cmp.Or(m.field("err"), m.field("error")); why != "" && why != "<" {
		what += ": " + why
	}
	return tidyError(what)
}

// tidyError drops the filler from a chain of errors, and each clause that is repeated.
func tidyError(text string) string {
	const readAhead = 4 << 10
	text = strings.ReplaceAll(safetext.Truncate(text, readAhead), "#011", " ")
	text = filler.ReplaceAllString(strings.Join(strings.Fields(text), " "), "")
	var clauses []string
	for clause := range strings.SplitSeq(text, ": ") {
		if !slices.Contains(clauses, clause) {
			clauses = append(clauses, clause)
		}
	}
	return strings.Clone(strings.TrimRight(strings.Join(clauses, ": "), ". "))
}
