package bundle

import (
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/allowlist"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// logLine keeps a message apart from the prefix that goes before it in the bundle.
type logLine struct{ prefix, message string }

// format cleans the messages as one text, without their prefixes, since a key or a
// manifest in a log spans several of them.
func format(lines []logLine, clean func(string) string) string {
	var joined, out strings.Builder
	for _, line := range lines {
		joined.WriteString(line.message + "\n")
	}
	cleaned := clean(joined.String())
	for _, line := range lines {
		for range strings.Count(line.message, "\n") + 1 {
			var text string
			text, cleaned, _ = strings.Cut(cleaned, "\n")
			out.WriteString(line.prefix + safetext.Block(text) + "\n")
		}
	}
	return out.String()
}

// isAddOn recognises a static pod that is not the control plane's, and so may be anything.
func isAddOn(pod model.Container) bool { return pod.IsStatic() && !pod.Component().IsControlPlane() }

func logCleaner(filter *allowlist.Filter, pod model.Container) func(string) string {
	if isAddOn(pod) {
		return filter.ScriptLog
	}
	return filter.Log
}

// markCut ends a message that was cut short. Its last word goes, since half a
// secret would not be recognised.
func markCut(message string) string {
	const longestWord = 256
	end := max(len(message)-longestWord, 0)
	return message[:end+strings.LastIndexByte(message[end:], ' ')+1] + "[cut]"
}
