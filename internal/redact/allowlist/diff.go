package allowlist

import (
	"regexp"
	"strings"
	"sync"

	"github.com/nodediag/nodediag/internal/redact"
)

var hunkHeader = pattern(`^@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@$`)

// pattern compiles at first use, since most runs never write a bundle.
func pattern(expression string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(text string) bool { return compiled().MatchString(text) }
}

// eachSide cleans the old and the new text of each hunk apart, so that a value is
// judged by the name that it has on its own side.
func eachSide(diff string, clean func(string) string) string {
	lines := strings.Split(diff, "\n")
	start := 0
	if len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") && hunkHeader(lines[2]) {
		start = 2
	}
	for i := start; i <= len(lines); i++ {
		if i == len(lines) || hunkHeader(lines[i]) {
			cleanHunk(lines[start:i], clean)
			start = i + 1
		}
	}
	return strings.Join(lines, "\n")
}

func cleanHunk(lines []string, clean func(string) string) {
	side := func(other string) []string {
		texts := make([]string, len(lines))
		for i, line := range lines {
			if sign, text := cutSign(line); sign != other && !isNote(line) {
				texts[i] = text
			}
		}
		return strings.Split(clean(strings.Join(texts, "\n")), "\n")
	}
	before, after := side("+"), side("-")
	for i, line := range lines {
		switch sign, text := cutSign(line); {
		case isNote(line):
		case sign == "-", sign != "+" && after[i] == text:
			lines[i] = sign + before[i]
		case sign == "+", before[i] == text, before[i] == after[i]:
			lines[i] = sign + after[i]
		default:
			lines[i] = sign + redact.Mark
		}
	}
}

func cutSign(line string) (sign, text string) {
	if line != "" && strings.IndexByte("+- ", line[0]) >= 0 {
		return line[:1], line[1:]
	}
	return "", line
}

// isNote recognises what a diff says in words.
func isNote(line string) bool {
	switch line {
	case `\ No newline at end of file`, "redacted values differ too", "only redacted values differ", "the manifests are too long to compare":
		return true
	}
	return false
}
