// Package safetext keeps text from logs and files from acting as anything but
// text in terminals, labels and suggested commands.
package safetext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line escapes control characters, line breaks, direction overrides and invalid
// UTF-8, so that s prints as one inert line. It drops the marks of Quote.
func Line(s string) string { return escape(s, "") }

// Block is Line for text of several lines: it keeps newlines and tabs.
func Block(s string) string { return escape(s, "\n\t") }

func escape(s, keep string) string {
	s = Full(s)
	unsafe := func(r rune) bool {
		return r == utf8.RuneError || !unicode.IsGraphic(r) && !strings.ContainsRune(keep, r)
	}
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if unsafe(r) {
			quoted := strconv.Quote(s[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// Truncate cuts s to at most limit bytes, between characters, and marks the cut.
func Truncate(s string, limit int) string {
	const mark = "..."
	if len(s) <= limit {
		return s
	}
	end := max(limit-len(mark), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + mark
}

// ShellQuote makes s one word of a shell command. The result is one printable
// line without a backquote, so it can also stand between backquotes in advice.
func ShellQuote(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	if Line(s) == s && !strings.Contains(s, "`") {
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	var out strings.Builder
	out.WriteString("$'")
	for _, b := range []byte(s) {
		if strings.IndexByte(plain, b) >= 0 {
			out.WriteByte(b)
		} else {
			out.Write([]byte{'\\', '0' + b>>6, '0' + b>>3&7, '0' + b&7})
		}
	}
	return out.String() + "'"
}
