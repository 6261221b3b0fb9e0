package bundle

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/nodediag/nodediag/internal/redact"
)

// secrets takes out what redact.Text does and, since a bundle leaves the node,
// environment values as well.
type secrets struct {
	// known are values from the manifests, longest first, which programs may echo.
	known []string
}

// learn notes a manifest's values that are secret by name or look like passwords.
func (s *secrets) learn(manifest string) {
	const shortestNamed, shortestUnnamed, limit = 6, 10, 256
	for found := range variables(manifest) {
		value := manifest[found.start:found.end]
		if isPlain(found.name, value) {
			continue
		}
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			looksRandom := len(line) >= shortestUnnamed && strings.ContainsFunc(line, unicode.IsDigit) && strings.ContainsFunc(line, unicode.IsLetter)
			if (looksRandom || len(line) >= shortestNamed && redact.IsSecretName(found.name)) && len(s.known) < limit && !slices.Contains(s.known, line) {
				s.known = append(s.known, line)
			}
		}
	}
	slices.SortStableFunc(s.known, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// remove keeps every line break, so that line numbers in findings still hold.
func (s *secrets) remove(text string) string {
	text = hide(text, variables(text))
	text = redact.Text(hide(text, printedVariables(text)))
	for _, value := range s.known {
		text = strings.ReplaceAll(text, value, redact.Mark)
	}
	return text
}

func hide(text string, found iter.Seq[variable]) string {
	var out strings.Builder
	done := 0
	for each := range found {
		value := text[each.start:each.end]
		if isPlain(each.name, value) {
			continue
		}
		out.WriteString(text[done:each.start])
		first, rest, isLong := strings.Cut(value, "\n")
		if isBlockHeader := isLong && first != "" && strings.Trim(first, "|>+- \r") == ""; isBlockHeader {
			out.WriteString(first)
		} else {
			out.WriteString(redact.Mark)
		}
		if isLong {
			for line := range strings.SplitSeq(rest, "\n") {
				margin := line[:indentation(line)]
				out.WriteString("\n" + margin)
				if margin != line {
					out.WriteString(redact.Mark)
				}
			}
		}
		done = each.end
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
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
