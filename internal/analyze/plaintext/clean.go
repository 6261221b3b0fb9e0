package plaintext

import "bytes"

const escape = 0x1b

// Clean removes colour codes, zeros and the odd spaces of web pages from text,
// in place. It comes before any search: grep puts its colours in the middle of
// the very words that signatures look for.
func Clean(text []byte) []byte {
	if bytes.IndexByte(text, escape) >= 0 {
		text = stripEscapes(text)
	}
	for _, odd := range oddities {
		if bytes.IndexByte(text, odd.from[0]) >= 0 && bytes.Contains(text, odd.from) {
			text = text[:copy(text, bytes.ReplaceAll(text, odd.from, odd.to))]
		}
	}
	return text
}

var oddities = []struct{ from, to []byte }{
	{[]byte{0}, nil},
	{[]byte("\u00a0"), []byte(" ")},
	{[]byte("\ufeff"), nil},
}

func stripEscapes(text []byte) []byte {
	kept := text[:0]
	for {
		before, rest, found := bytes.Cut(text, []byte{escape})
		kept = append(kept, before...)
		if !found {
			return kept
		}
		text = rest[sequenceLength(rest):]
	}
}

// sequenceLength measures what follows an escape character. A sequence never
// takes a line break with it.
func sequenceLength(rest []byte) int {
	if len(rest) == 0 || rest[0] == '\n' {
		return 0
	}
	n := 1
	switch rest[0] {
	case '[':
		for n < len(rest) && rest[n] >= ' ' && rest[n] < '@' {
			n++
		}
		if n < len(rest) && rest[n] >= '@' {
			n++
		}
	case ']':
		// A window title or a link, which runs to a bell or the next escape.
		for n < len(rest) && rest[n] >= ' ' {
			n++
		}
		if n < len(rest) && rest[n] == '\a' {
			n++
		}
	case '(', ')':
		if n < len(rest) && rest[n] != '\n' {
			n++
		}
	}
	return n
}
