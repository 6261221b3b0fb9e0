package redact

import (
	"iter"
	"strings"
)

// Variable is an environment variable as Kubernetes writes it: a value field
// with a name field beside it.
type Variable struct {
	// Name is empty if it is out of sight.
	Name, Value string
	// start is the value's offset in the text.
	start int
	// secret goes by the name, or in a diff by the name that it had or may have.
	secret bool
}

// Environment returns text with the values of its variables replaced by Mark,
// except those that are shown. Line breaks stay where they are.
func Environment(text string, shown func(Variable) bool) string {
	s := scanner{text: text}
	for v := range Variables(text) {
		if !shown(v) {
			s.hideScalar(v.start, v.start+len(v.Value))
		}
	}
	return s.result()
}

func isPublicVariable(v Variable) bool { return !v.secret || isHarmless(v.Value) }

// Variables finds variables in YAML, JSON and Go's printed form by their look,
// not by parsing: the text may be a diff, a log line, or a manifest whose fault is
// that it does not parse.
func Variables(text string) iter.Seq[Variable] {
	return func(yield func(Variable) bool) {
		entry := listEntry{text: text}
		for f, more := nextField(text, 0); more; f, more = nextField(text, entry.resume) {
			if f.isName {
				entry.readName(f)
			} else if entry.readValue(f) && !yield(entry.Variable) {
				return
			}
		}
	}
}

// listEntry is the variable being read. Its name outlasts its value, since a diff
// shows an old value and a new one.
type listEntry struct {
	Variable
	text string
	// end is where its last field ends, and resume where to look for the next.
	end, resume int
	// printed is set if its name is in Go's form: {Name:PATH,Value:/bin,ValueFrom:nil,}
	printed bool
}

func (e *listEntry) readName(f field) {
	wasSecret := e.secret && f.replacesLineAbove(e.text)
	e.Name, e.end = f.name(e.text)
	e.secret = wasSecret || IsSecretName(e.Name)
	e.printed = strings.HasSuffix(e.text[:f.content], "{Name:") && quoteAt(e.text, f.content) == ""
	e.resume = f.content
}

// readValue reports whether f is a variable's, and not part of some other text.
func (e *listEntry) readValue(f field) bool {
	if cutOff := f.opensHunk(e.text); cutOff || !f.follows(e.text, e.end) {
		e.Variable, e.printed = Variable{secret: cutOff}, false
	}
	printed := e.printed
	e.printed, e.end, e.resume = false, f.content, f.content
	if isKey := f.standsAsKey(e.text) && (e.Name != "" || f.isLowerCase); !isKey && !printed && !e.secret && !f.precedesSecretName(e.text) {
		e.Name = ""
		return false
	}
	var nests bool
	e.start, e.end, nests = f.value(e.text, printed)
	e.Value = e.text[e.start:e.end]
	if f.opensItem(e.text) {
		e.Name = nameAfter(e.text, e.end)
		e.secret = IsSecretName(e.Name)
	}
	if e.secret || !nests {
		e.resume = e.end
	}
	return true
}

func (f field) precedesSecretName(text string) bool {
	if !f.opensItem(text) {
		return false
	}
	_, end, _ := f.value(text, false)
	return IsSecretName(nameAfter(text, end))
}

// nameAfter returns the name in the rest of the item whose value ends at end, if any.
func nameAfter(text string, end int) (name string) {
	if f, found := nextField(text, end); found && f.isName && (f.follows(text, end) || !strings.ContainsAny(text[end:f.key], "{}\n")) {
		name, _ = f.name(text)
	}
	return name
}
