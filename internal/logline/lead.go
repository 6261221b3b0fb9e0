package logline

import (
	"bytes"
	"regexp"
)

// Lead is what the text before a line says about where the line came from.
type Lead struct {
	// Path is the file that grep -H names.
	Path string
	// Pod and Container come from kubectl logs --prefix.
	Pod, Container string
	// Word is a lone word. In the output of oc adm node-logs it is the node.
	Word string
}

const (
	decoration = "(?:[\\s>|*-]|```[a-z]*|`|\\{code[^}]*\\}|\\{noformat\\})*"
	lineNumber = `(?:\d+[:\t-]\s*)?`
	grepPath   = `(?:((?:[A-Za-z]:\\)?[^\s"]+?)(?::\d+:|-\d+-|:|-))??`
	podPrefix  = `(?:\[pod/([^/\s]+)/([^\]\s]+)\] )?`
	// dmesg --decode puts the facility and the level first.
	facility = `(?:\w+ *:\w+ *: )?`
)

var (
	wholeLead = regexp.MustCompile(`^` + decoration + lineNumber + facility + grepPath + podPrefix + `(?:([\w.-]+) )?$`)
	// Without a time to show where the line starts, only what no message starts
	// with is taken for a lead.
	timelessLead = regexp.MustCompile(`^(?:> )*(?:\d+:|[\w./-]+\.(?:log|txt|gz)[\w.-]*:(?:\d+:)?)?` + podPrefix)
)

// ParseLead reads a Line's Lead.
func ParseLead(text []byte) Lead {
	groups := wholeLead.FindSubmatch(text)
	if groups == nil {
		return Lead{}
	}
	return Lead{Path: string(groups[1]), Pod: string(groups[2]), Container: string(groups[3]), Word: string(groups[4])}
}

func isLead(text []byte) bool { return wholeLead.Match(text) }

func bareLead(text []byte) []byte { return timelessLead.Find(text[:min(len(text), maxLead)]) }

// isQuoted reports whether text ends inside a quoted value, such as err="...".
func isQuoted(text []byte) bool { return countQuotes(text)%2 == 1 && text[0] != '"' }

func countQuotes(text []byte) int {
	return bytes.Count(text, []byte(`"`)) - bytes.Count(text, []byte(`\"`))
}
