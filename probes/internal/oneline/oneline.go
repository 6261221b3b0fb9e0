// Package oneline makes text fit in one short line that is safe to show.
package oneline

import (
	"strings"
	"unicode"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const maxText = 400

// Sentence shortens one of our own sentences, and keeps the marks of what it quotes.
func Sentence(text string) string {
	return safetext.Truncate(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "\n", "; ")), maxText)
}

// FromNode makes text from a server or a file fit in one inert line.
func FromNode(text string) string {
	return safetext.Line(safetext.Truncate(text, maxText))
}
