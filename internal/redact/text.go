package redact

import "strings"

func isLower(b byte) bool  { return 'a' <= b && b <= 'z' }
func isUpper(b byte) bool  { return 'A' <= b && b <= 'Z' }
func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return isLower(b | 0x20) }
func isBlank(b byte) bool  { return b == ' ' || b == '\t' }
func isBreak(b byte) bool  { return b == '\n' || b == '\r' }
func isQuote(b byte) bool  { return b == '"' || b == '\'' }

// isWord accepts what names, flags and tokens are made of.
func isWord(b byte) bool {
	return isLetter(b) || isDigit(b) || b == '-' || b == '_' || b == '.' || b == '~'
}

func isBase64(b byte) bool {
	return isLetter(b) || isDigit(b) || b == '+' || b == '/' || b == '='
}

// at is text[i], or 0 outside text.
func at(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// skip returns the first offset from i whose byte is not in class.
func skip(text string, i int, class func(byte) bool) int {
	for i < len(text) && class(text[i]) {
		i++
	}
	return i
}

func all(text string, class func(byte) bool) bool { return skip(text, 0, class) == len(text) }

func some(text string, class func(byte) bool) bool {
	return !all(text, func(b byte) bool { return !class(b) })
}

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

func firstLine(text string) string {
	return text[:skip(text, 0, func(b byte) bool { return !isBreak(b) })]
}

func lineEnd(text string, i int) int { return i + len(firstLine(text[i:])) }

// nextLine returns the start of the line after the one that holds i.
func nextLine(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(text)
}

// skipMargin steps from the start of a line over a diff's sign or a comment's
// mark, and the indent.
func skipMargin(text string, i int) int {
	if sign := at(text, i); (sign == '+' || sign == '-' || sign == '#') && at(text, i+1) <= ' ' {
		i++
	}
	return skip(text, i, isBlank)
}

// listItem returns where the YAML list item on the line at i begins, or -1.
func listItem(text string, i int) int {
	if sign := at(text, i); sign == '+' || sign == '-' {
		if item := dashed(text, i+1); item >= 0 {
			return item
		}
	}
	return dashed(text, i)
}

func dashed(text string, i int) int {
	if i = skip(text, i, isBlank); at(text, i) == '-' && at(text, i+1) == ' ' {
		return skip(text, i+1, isBlank)
	}
	return -1
}

// margins are an indent, a diff's sign, a list's dash and quotes.
const margins = " \t+-\"'"

// lineOpenedAt returns the start of the line if only margins stand before i on
// it, and otherwise -1.
func lineOpenedAt(text string, i int) int { return lineOpenedBy(text, i, margins) }

func lineOpenedBy(text string, i int, allowed string) int {
	for ; i > 0 && text[i-1] != '\n'; i-- {
		if strings.IndexByte(allowed, text[i-1]) < 0 {
			return -1
		}
	}
	return i
}

// scalarEnd returns the end of the YAML value at i. It goes on, even past empty
// lines, for as long as lines are indented further than its key.
func scalarEnd(text string, i, keyColumn int) int {
	end := lineEnd(text, i)
	for line := nextLine(text, end); line < len(text); line = nextLine(text, line) {
		body := skipMargin(text, line)
		if stop := lineEnd(text, body); stop > body {
			if body-line <= keyColumn {
				break
			}
			end = stop
		}
	}
	return i + len(strings.TrimRight(text[i:end], " \t"))
}

// quoteAt returns the quote at i with the backslashes that escape it, if any.
func quoteAt(text string, i int) string {
	// Enough for JSON inside JSON inside a quoted log field.
	const deepest = 15
	end := i
	for end-i < deepest && at(text, end) == '\\' {
		end++
	}
	if !isQuote(at(text, end)) {
		return ""
	}
	return text[i : end+1]
}

// closingQuote finds where quote recurs at the same depth of escaping. Text
// that was cut short ends with its line.
func closingQuote(text string, i int, quote string) int {
	end, _ := findQuote(text, i, quote, isBreak)
	return end
}

// QuotedLength returns how much of rest stands before the quote that closes
// opening, or -1. In JSON inside a string, opening begins with backslashes.
func QuotedLength(rest, opening string) int {
	if end, found := findQuote(rest, 0, opening, func(byte) bool { return false }); found {
		return end
	}
	return -1
}

func findQuote(text string, i int, quote string, stop func(byte) bool) (end int, found bool) {
	escapes := len(quote) - 1
	for slashes := 0; i < len(text) && !stop(text[i]); i++ {
		switch {
		case text[i] == '\\':
			slashes++
			continue
		case text[i] != quote[escapes]:
		case quote == "'" && at(text, i+1) == '\'':
			i++ // YAML doubles a quote to escape it.
		case slashes%(2*len(quote)) == escapes:
			return i - escapes, true
		}
		slashes = 0
	}
	return i, false
}
