package bundle

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/nodediag/nodediag/internal/redact"
)

// secrets takes out what redact.Text does and, since a bundle leaves the node,
// environment values as well.
type secrets struct {
	// known are values from the manifests, longest first, which programs may echo.
	known []string
}

var (
	plainName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:ALL_)?ETCD_\w+|NODE_\w+_(?:IP|ETCD_NAME|ETCD_URL_HOST)|(?:NODE|POD|HOST)_(?:NAME|NAMESPACE|IP)|` +
			`(?i:(?:HTTPS?|NO)_PROXY)|GO(?:GC|DEBUG|MAXPROCS|MEMLIMIT)|STATIC_POD_VERSION|PATH)$`)
	})
	plainValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:|true|false|\d{1,3}|(?:/[a-z0-9._-]+){2,}/?)$`)
	})
)

// isPlain reports whether a value may be shown. A secret can have any name, so
// only the control plane's own settings, switches and paths are.
func isPlain(v redact.Variable) bool {
	hasLogin := strings.Contains(v.Value, "@") && !strings.Contains(v.Value, "://") && !strings.Contains(v.Value, "@sha256:")
	return plainName().MatchString(v.Name) && !redact.IsSecretName(v.Name) && !hasLogin || plainValue().MatchString(v.Value)
}

// learn notes a manifest's values that are secret by name or look like passwords.
func (s *secrets) learn(manifest string) {
	const shortestNamed, shortestUnnamed, limit = 6, 10, 256
	for variable := range redact.Variables(manifest) {
		if isPlain(variable) {
			continue
		}
		for line := range strings.Lines(variable.Value) {
			line = strings.TrimSpace(line)
			looksRandom := len(line) >= shortestUnnamed && strings.ContainsFunc(line, unicode.IsDigit) && strings.ContainsFunc(line, unicode.IsLetter)
			if (looksRandom || len(line) >= shortestNamed && redact.IsSecretName(variable.Name)) && len(s.known) < limit && !slices.Contains(s.known, line) {
				s.known = append(s.known, line)
			}
		}
	}
	slices.SortStableFunc(s.known, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// remove keeps every line break, so that line numbers in findings still hold.
func (s *secrets) remove(text string) string {
	text = redact.Text(redact.Environment(text, isPlain))
	for _, value := range s.known {
		text = strings.ReplaceAll(text, value, redact.Mark)
	}
	return text
}

// identifiers are the JSON fields that hold nodediag's own words, or a node's
// name. Changing them would change the findings.
var identifiers = []string{"id", "caused_by", "problem", "severity", "component", "kind", "state", "role", "node"}

// removeFromJSON encodes value with every other string cleaned, so that a field
// that is added later is covered too.
func (s *secrets) removeFromJSON(value any) (string, error) {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	// Indenting puts each string on a line of its own, after its key if it has one.
	for line := range strings.SplitSeq(string(encoded), "\n") {
		start, end := strings.IndexByte(line, '"'), len(strings.TrimSuffix(line, ","))
		if start >= 0 && line[end-1] == '"' {
			key := ""
			if keyEnd := start + 1 + redact.QuotedLength(line[start+1:], `"`); keyEnd+1 < end {
				key, start = line[start+1:keyEnd], keyEnd+len(`": `)
			}
			var text string
			if err := json.Unmarshal([]byte(line[start:end]), &text); err != nil {
				return "", err
			}
			if cleaned := s.remove(text); cleaned != text && !slices.Contains(identifiers, key) {
				quoted, err := json.Marshal(cleaned)
				if err != nil {
					return "", err
				}
				line = line[:start] + string(quoted) + line[end:]
			}
		}
		out.WriteString(line + "\n")
	}
	return out.String(), nil
}
