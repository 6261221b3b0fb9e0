package redact

import (
	"fmt"
	"strings"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// Mention writes a name for a sentence, so that Text does not take the next word
// for its value, as it would after --token.
func Mention(name string) string {
	if name = safetext.Line(name); isInert(name) {
		return name
	}
	return "`" + name + "`"
}

// FileName is Mention for a file, whose name is no secret even if it looks like one.
func FileName(name string) string {
	if mention := Mention(name); isInert(mention) {
		return mention
	}
	return ShellWord(name)
}

// ShellWord makes a path one word of a suggested command, in a form that Text
// leaves whole, so that the command still works.
func ShellWord(path string) string {
	if word := safetext.ShellQuote(path); isInert(word) {
		return word
	}
	if word := inOctal(path, isWord); isInert(word) {
		return word
	}
	return inOctal(path, func(byte) bool { return false })
}

func inOctal(path string, keep func(byte) bool) string {
	var word strings.Builder
	for _, b := range []byte(path) {
		if b == '/' || keep(b) {
			word.WriteByte(b)
		} else {
			fmt.Fprintf(&word, `\%03o`, b)
		}
	}
	return "$'" + word.String() + "'"
}

// isInert reports whether Text spares both word and what follows it.
func isInert(word string) bool {
	for _, rest := range [...]string{"", " x7Kq2mZp9w", ": x7Kq2mZp9w"} {
		if Text(word+rest) != word+rest {
			return false
		}
	}
	return true
}
