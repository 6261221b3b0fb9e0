package logline

import "bytes"

// cursor reads a line from left to right. After a method has failed the
// position is undefined, so alternatives start from a copy.
type cursor struct {
	text []byte
	at   int
}

func (c *cursor) rest() []byte { return c.text[c.at:] }

func (c *cursor) peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

func (c *cursor) take(b byte) bool {
	if c.at < len(c.text) && c.text[c.at] == b {
		c.at++
		return true
	}
	return false
}

func (c *cursor) takeText(text string) bool {
	if end := c.at + len(text); end <= len(c.text) && string(c.text[c.at:end]) == text {
		c.at = end
		return true
	}
	return false
}

func (c *cursor) spaces() bool {
	start := c.at
	for c.peek() == ' ' || c.peek() == '\t' {
		c.at++
	}
	return c.at > start
}

// word reads up to a space, giving nothing if that is further than limit.
func (c *cursor) word(limit int) []byte {
	rest := c.rest()
	end := bytes.IndexByte(rest[:min(len(rest), limit+1)], ' ')
	if end < 0 && len(rest) <= limit {
		end = len(rest)
	}
	end = max(end, 0)
	c.at += end
	return rest[:end]
}

func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return b|0x20-'a' < 26 }

func (c *cursor) number(fewest, most int, value *int) bool {
	rest, sum, digits := c.rest(), 0, 0
	for ; digits < most && digits < len(rest) && isDigit(rest[digits]); digits++ {
		sum = sum*10 + int(rest[digits]-'0')
	}
	*value, c.at = sum, c.at+digits
	return digits >= fewest
}

// fraction reads decimal places, if there are any, as billionths.
func (c *cursor) fraction() (nanos int64, digits int) {
	if rest := c.rest(); len(rest) < 2 || rest[0] != '.' && rest[0] != ',' || !isDigit(rest[1]) {
		return 0, 0
	}
	c.at++
	for scale := int64(1e8); isDigit(c.peek()); scale /= 10 {
		nanos += int64(c.peek()-'0') * scale
		c.at++
		digits++
	}
	return nanos, digits
}
