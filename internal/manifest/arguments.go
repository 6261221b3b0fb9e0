package manifest

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	joinRemedy         = "Write the flag and its value as one word, with no space on either side of the =."
	separateRemedy     = "Give each flag a list element of its own, indented like the others."
	glueRemedy         = "Put a space before the backslash that ends the line."
	continuationRemedy = "End every line of the command but the last with a backslash, with nothing after it, and no blank line or comment in between."
)

// isFlag accepts -name and --name, but not a negative number.
func isFlag(text string) bool {
	name := strings.TrimLeft(text, "-")
	return name != text && name != "" && unicode.IsLetter(rune(name[0]))
}

func isLongFlag(text string) bool { return strings.HasPrefix(text, "--") && isFlag(text) }

// flagName returns a flag without its value, fit for a summary.
func flagName(text string) string {
	const longest = 80
	if end := strings.IndexAny(text, "=: \t\n"); end >= 0 {
		text = text[:end]
	}
	return redact.Mention(safetext.Truncate(text, longest))
}

// readArguments records a program's flags and checks the words around them.
func (r *reader) readArguments(called program, words []word) {
	if handlesText(called.name) {
		return
	}
	if takesOnlyFlags(called.name) && !slices.Contains(r.programs, called.name) {
		r.programs = append(r.programs, called.name)
	}
	var flag *word // the latest
	mayBeValue := false
	for i := range words {
		w := &words[i]
		switch {
		case w.text == "--":
			if called.strict && i+1 < len(words) && isFlag(words[i+1].text) {
				r.blame(w, "a lone -- ends the flags before "+flagName(words[i+1].text), "Remove the lone --.")
			}
			return
		case isFlag(w.text):
			r.record(called, words[i:])
			r.checkFlag(called, w)
			flag = w
			mayBeValue = !strings.Contains(w.text, "=") && !isSwitch(strings.TrimLeft(w.text, "-"))
		case w.expands:
			if called.strict && r.depth > 0 && i > 0 && flag == &words[i-1] && isSplitVariable(flag, w) {
				r.blameSplit(flag)
			}
			flag, mayBeValue = nil, true
		case isSplitValue(called, flag, words[:i+1]):
			r.blameSplit(flag)
			flag, mayBeValue = nil, true
		case called.strict:
			r.checkPositional(called, flag, w, mayBeValue)
			mayBeValue = false
		}
	}
}

func (r *reader) blameSplit(flag *word) {
	r.blame(flag, flagName(flag.text)+" is split from its value", joinRemedy)
}

// isSplitValue reports whether the last of words is a value that has come away
// from flag.
func isSplitValue(called program, flag *word, words []word) bool {
	if flag == nil {
		return false
	}
	text, isNext := words[len(words)-1].text, flag == &words[len(words)-2]
	_, value, hasEquals := strings.Cut(flag.text, "=")
	switch {
	case hasEquals:
		return called.strict && isNext && value == "" && strings.TrimSpace(text) != ""
	case called.strict:
		return strings.HasPrefix(text, "=")
	}
	// Any other program may really want "=" or "==" as a value.
	return isNext && isLongFlag(flag.text) && strings.HasPrefix(text, "=") && isAddressOrPath(text[1:])
}

// isSplitVariable recognises --name= ${NAME} in a script. A flag can also be left
// empty on purpose, before a variable that holds more flags: that is told by
// quotes, a new line, or the variable's name.
func isSplitVariable(flag, next *word) bool {
	_, value, hasEquals := strings.Cut(flag.text, "=")
	if !hasEquals || value != "" || flag.context != next.context || !strings.Contains(flag.context, flag.text+" ") {
		return false
	}
	variable := strings.ToUpper(next.text)
	return !slices.ContainsFunc([]string{"ARG", "OPT", "FLAG", "PARAM", "EXTRA", "VERBOS", "@", "*", "--"}, func(hint string) bool {
		return strings.Contains(variable, hint)
	})
}

// hasLeadingSpace reports whether a space before value does harm. Lists of
// KEY=VALUE, such as feature gates, are trimmed.
func hasLeadingSpace(value string) bool {
	trimmed := strings.TrimSpace(value)
	mayBeList := strings.Contains(trimmed, "=") || strings.HasPrefix(trimmed, "$")
	return strings.HasPrefix(value, " ") && trimmed != "" && (!mayBeList || isAddressOrPath(trimmed))
}

func isAddressOrPath(value string) bool {
	return strings.Contains(value, "://") || beginsWithAny(value, "/0123456789")
}

func beginsWithAny(text, characters string) bool {
	return text != "" && strings.IndexByte(characters, text[0]) >= 0
}

// record notes the flag that words begins with.
func (r *reader) record(called program, words []word) {
	w := &words[0]
	// Short options in a script belong to its utilities.
	if len(r.flags) >= maxFlags || r.depth > 0 && !called.strict && !isLongFlag(w.text) {
		return
	}
	name, value, hasValue := strings.Cut(strings.TrimLeft(w.text, "-"), "=")
	if !hasValue && len(words) > 1 && !strings.HasPrefix(words[1].text, "-") && !isSwitch(name) {
		value = words[1].text
	}
	r.flags = append(r.flags, model.Flag{Container: r.container, Program: called.name, Name: name, Value: value, Line: w.line})
}

// checkFlag looks inside one word that begins like a flag.
func (r *reader) checkFlag(called program, w *word) {
	name, value, _ := strings.Cut(w.outline, "=") // spaces inside an expansion mean nothing
	if !called.strict {
		if isLongFlag(name) && strings.HasSuffix(name, " ") && len(strings.Fields(name)) == 1 && isAddressOrPath(value) {
			r.blameSplit(w)
		}
		return
	}
	shown := flagName(name)
	switch {
	case w.glued:
		r.blame(w, shown+" and the next flag have run together into one argument", glueRemedy)
	case strings.Contains(w.outline, " --"):
		r.blame(w, shown+" and the next flag have run together into one argument", separateRemedy)
	case strings.ContainsAny(name, " \t"), hasLeadingSpace(value):
		r.blameSplit(w)
	case strings.HasSuffix(w.text, ` \`):
		r.blame(w, shown+" ends in a backslash that continues nothing", "Remove the backslash: only a shell script needs one.")
	case hasWordAfterValue(value):
		r.blame(w, "a stray word follows the value of "+shown, "Remove what follows the value.")
	case strings.HasPrefix(name, "---"), called.name != "etcd" && !isLongFlag(name) && len(name) > len("-v10") && !strings.Contains(name, "$"):
		// etcd alone takes long flags with one dash.
		r.blame(w, shown+" does not begin with two dashes", "Begin the flag with exactly two dashes.")
	default:
		if meant := meantFlag(called.name, strings.TrimLeft(name, "-")); meant != "" && !w.expands {
			r.blame(w, shown+" is no flag of "+called.name+", but a near miss of --"+meant, "Spell the flag --"+meant+".")
		}
	}
}

// hasWordAfterValue reports whether something follows a value that cannot hold
// a space: a URL or a boolean.
func hasWordAfterValue(value string) bool {
	first, rest, _ := strings.Cut(value, " ")
	isURL := (strings.HasPrefix(first, "http://") || strings.HasPrefix(first, "https://")) && !strings.HasSuffix(first, ",")
	return (isURL || first == "true" || first == "false") && strings.Trim(rest, "$ \t\r\n") != ""
}

// checkPositional judges a word that is no flag, for a program that takes none.
func (r *reader) checkPositional(called program, flag, w *word, mayBeValue bool) {
	trimmed := strings.TrimSpace(w.text)
	first, _ := utf8.DecodeRuneInString(w.text)
	after := called.name
	if flag != nil {
		after = flagName(flag.text)
	}
	switch {
	case w.text == "":
	case r.depth > 0 && (trimmed == "" || isLongFlag(trimmed)):
		r.blame(w, "the line continuation after "+after+" is broken by a space after the backslash", continuationRemedy)
	case first != '-' && unicode.Is(unicode.Dash, first):
		r.blame(w, flagName(w.text)+" begins with a typographic dash", "Retype the flag with two plain dashes.")
	case mayBeValue:
	case flag != nil && (trimmed == "true" || trimmed == "false") && !strings.Contains(flag.text, "="):
		r.blame(flag, after+" is split from its value", "A boolean flag takes its value only after an =, in the same word.")
	default:
		// The word itself may be a secret that has lost its flag, so it is left
		// to the evidence.
		r.blame(w, fmt.Sprintf("a stray word follows %s, and %s takes only flags", after, called.name),
			"Remove the word, or join it to the flag that it belongs to.")
	}
}
