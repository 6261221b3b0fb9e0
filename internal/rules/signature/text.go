package signature

import "strings"

// after returns what follows the first mark in text, or nothing.
func after(text, mark string) string {
	_, rest, _ := strings.Cut(text, mark)
	return rest
}

// before returns what precedes the first mark in text, or all of it.
func before(text, mark string) string {
	head, _, _ := strings.Cut(text, mark)
	return head
}

// until returns text up to the first of the bytes in stops.
func until(text, stops string) string {
	if i := strings.IndexAny(text, stops); i >= 0 {
		return text[:i]
	}
	return text
}

// word returns the name that text begins with.
func word(text string) string {
	end := 0
	for end < len(text) && nameBytes[text[end]] {
		end++
	}
	return text[:end]
}

// lastWord returns the name that text ends with.
func lastWord(text string) string {
	start := len(text)
	for start > 0 && nameBytes[text[start-1]] {
		start--
	}
	return text[start:]
}

// byteSet tests a byte without a branch, which IDs would send either way at random.
type byteSet [256]bool

func newByteSet(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

var (
	nameBytes = newByteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-.")
	hexBytes  = newByteSet("0123456789abcdef")
)

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func containsAny(text string, marks []string) bool {
	for _, mark := range marks {
		if strings.Contains(text, mark) {
			return true
		}
	}
	return false
}
