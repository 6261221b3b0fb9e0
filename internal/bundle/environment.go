package bundle

import (
	"iter"
	"regexp"
	"strings"
	"sync"

	"github.com/nodediag/nodediag/internal/redact"
)

// variable is an environment variable in a text. Its value is text[start:end].
type variable struct {
	// name is empty if it does not come right before the value.
	name       string
	start, end int
}

type environmentPatterns struct{ valueKey, nameBefore, printedByGo, plainName, plainValue *regexp.Regexp }

var patterns = sync.OnceValue(func() environmentPatterns {
	return environmentPatterns{
		// The key "value" where YAML or JSON can have a key, also in a diff or a comment.
		valueKey:   regexp.MustCompile(`(?m)(?:^[-+# \t]*|[{,][ \t]*)(\\*["']?value)\\*["']?[ \t]*:[ \t]*`),
		nameBefore: regexp.MustCompile(`name\\*["']?[ \t]*:[ \t]*\\*["']?([\w.-]+)\\*["']?,?(?:\r?\n[-+]?)?[ \t]*$`),
		// The kubelet logs the whole container when it cannot start one.
		printedByGo: regexp.MustCompile(`(?m)\{Name:([\w.-]+),? ?Value:(.*?)(?:,? ?ValueFrom:|$)`),
		plainName: regexp.MustCompile(`^(?:(?:ALL_)?ETCD_\w+|NODE_\w+_(?:IP|ETCD_NAME|ETCD_URL_HOST)|(?:NODE|POD|HOST)_(?:NAME|NAMESPACE|IP)|` +
			`(?i:(?:HTTPS?|NO)_PROXY)|GO(?:GC|DEBUG|MAXPROCS|MEMLIMIT)|STATIC_POD_VERSION|PATH)$`),
		plainValue: regexp.MustCompile(`^(?:|true|false|\d{1,3}|(?:/[a-z0-9._-]+){2,}/?)$`),
	}
})

// variables finds environment values by their look, not by parsing: the text may
// be a diff, a log line, or a manifest whose fault is that it does not parse.
func variables(text string) iter.Seq[variable] {
	// A name is never further from its value than this.
	const reach = 400
	return func(yield func(variable) bool) {
		if !strings.Contains(text, "value") {
			return
		}
		done := 0
		for _, match := range patterns().valueKey.FindAllStringSubmatchIndex(text, -1) {
			key := match[2]
			if key < done {
				continue
			}
			var found variable
			// In "- value:" a new item starts, so the name before is another's.
			name := patterns().nameBefore.FindStringSubmatch(text[max(key-reach, 0):key])
			if name != nil && !strings.HasSuffix(text[:key], "- ") {
				found.name = name[1]
			}
			found.start, found.end = scalarAt(text, key, match[1], strings.ContainsAny(text[match[0]:key], "{,"))
			if done = found.end; !yield(found) {
				return
			}
		}
	}
}

func printedVariables(text string) iter.Seq[variable] {
	return func(yield func(variable) bool) {
		if !strings.Contains(text, "Value:") {
			return
		}
		for _, match := range patterns().printedByGo.FindAllStringSubmatchIndex(text, -1) {
			if !yield(variable{text[match[2]:match[3]], match[4], match[5]}) {
				return
			}
		}
	}
}

// scalarAt returns the extent of the value that starts at from, without its quotes.
func scalarAt(text string, key, from int, inline bool) (start, end int) {
	lineEnd := func(from int) int {
		if length := strings.IndexByte(text[from:], '\n'); length >= 0 {
			return from + length
		}
		return len(text)
	}
	end = lineEnd(from)
	if !inline {
		// The value goes on for as long as lines are indented deeper than its key.
		column := key - strings.LastIndexByte(text[:key], '\n') - 1
		for next := end; next < len(text); {
			line := text[next+1 : lineEnd(next+1)]
			next += 1 + len(line)
			if indent := indentation(line); indent < len(strings.TrimRight(line, "\r")) {
				if indent <= column {
					break
				}
				end = next
			}
		}
	}
	value := text[from:end]
	opening := value[:min(len(value)-len(strings.TrimLeft(value, `\`))+1, len(value))]
	if strings.HasSuffix(opening, `"`) || opening == "'" {
		if length := redact.QuotedLength(value[len(opening):], opening); length >= 0 {
			return from + len(opening), from + len(opening) + length
		}
	} else if length := strings.IndexAny(value, ",}"); inline && length >= 0 {
		return from, from + length
	}
	return from, from + len(strings.TrimRight(value, " \r"))
}

// indentation counts a diff's margin and a comment's mark as space.
func indentation(line string) int {
	rest := line
	if rest != "" && strings.IndexByte("+-#", rest[0]) >= 0 {
		rest = rest[1:]
	}
	return len(line) - len(strings.TrimLeft(rest, " \t"))
}

// isPlain reports whether a value may be shown. A secret can have any name, so
// only the control plane's own settings, switches and paths are.
func isPlain(name, value string) bool {
	hasLogin := strings.Contains(value, "@") && !strings.Contains(value, "://") && !strings.Contains(value, "@sha256:")
	return patterns().plainName.MatchString(name) && !redact.IsSecretName(name) && !hasLogin || patterns().plainValue.MatchString(value)
}
