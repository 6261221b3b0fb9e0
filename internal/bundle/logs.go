package bundle

import (
	"strings"

	"github.com/nodediag/nodediag/internal/safetext"
)

// logLine keeps a message apart from the prefix that goes before it in the bundle.
type logLine struct{ prefix, message string }

// format cleans the messages as one text, without their prefixes, since a key or a
// manifest in a log spans several of them.
func (a *archive) format(lines []logLine) string {
	var joined, out strings.Builder
	for _, line := range lines {
		joined.WriteString(line.message + "\n")
	}
	cleaned := a.secrets.remove(joined.String())
	for _, line := range lines {
		for range strings.Count(line.message, "\n") + 1 {
			var text string
			text, cleaned, _ = strings.Cut(cleaned, "\n")
			out.WriteString(line.prefix + safetext.Block(text) + "\n")
		}
	}
	return out.String()
}
