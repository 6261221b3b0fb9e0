package allowlist

import (
	"encoding/base64"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// rank says how sure it is that a dropped value is a secret and not an ordinary
// word, and so from which other texts it is removed.
type rank uint8

const (
	// prose is a word of a script or a comment.
	prose rank = iota + 1
	// word is the value of a flag or a variable.
	word
	// named is a value whose name says that it is secret.
	named
	// random is no ordinary word, and so is found even within another.
	random
)

const (
	shortestNamed, shortest = 4, 6
	// Of a longer value only the start is kept, so it is found even if cut short.
	longest = 64
	// maxKnown bounds the memory, to some 5 MiB. A control plane has a few hundred.
	maxKnown = 100_000
)

// known is the values to look for in other texts. It keeps their hashes, so that it
// holds on to no manifest.
type known struct {
	seed   maphash.Seed
	values map[uint64]rank
	// public are the names that the manifests show anyway.
	public map[uint64]bool
	// lengths has, for a hash of four bytes, a bit for the length of each value that
	// begins with them. It rules out most places in a text at once.
	lengths    []uint64
	overflowed bool
}

func (k *known) prepare() {
	if k.values == nil {
		k.seed, k.values, k.public, k.lengths = maphash.MakeSeed(), map[uint64]rank{}, map[uint64]bool{}, make([]uint64, 1<<16)
	}
}

func slot(text string) uint32 {
	return binary.LittleEndian.Uint32([]byte(text[:4])) * 0x9E3779B1 >> 16
}

func (k *known) hash(text string) uint64 {
	return maphash.String(k.seed, text[:min(len(text), longest)])
}

func isNameByte(b byte) bool { return isAlphanumeric(b) || b == '-' || b == '_' || b == '.' }

func isAlphanumeric(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b >= utf8.RuneSelf
}

func partsNames(r rune) bool { return r < utf8.RuneSelf && !isNameByte(byte(r)) }

func (k *known) keep(name string) {
	k.prepare()
	add := func(name string) {
		if len(name) >= shortestNamed && len(k.public) < maxKnown {
			k.public[k.hash(name)] = true
		}
	}
	add(name)
	for part := range strings.FieldsFuncSeq(name, partsNames) {
		add(part)
		stem, _, _ := strings.Cut(part, ".")
		add(stem)
	}
}

func (k *known) learnAsProse(value string, r rank) {
	if r == word {
		r = prose
	}
	k.learn(value, r)
}

// learn notes a value and its parts, since a program that is given USER:PASSWORD
// may print the password alone, and the forms in which a program may print it.
func (k *known) learn(value string, r rank) {
	k.prepare()
	if unescaped, err := strconv.Unquote(`"` + value + `"`); err == nil && unescaped != value {
		k.learnForms(unescaped, r)
	}
	if unescaped, err := url.PathUnescape(value); err == nil && unescaped != value {
		k.learnForms(unescaped, r)
	}
	if unescaped := strings.ReplaceAll(value, "''", "'"); unescaped != value {
		k.learnForms(unescaped, r)
	}
	k.learnForms(value, r)
}

func (k *known) learnForms(value string, r rank) {
	k.learnParts(value, r)
	if len(value) > maxValue || r == prose {
		return
	}
	if decoded, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(value, "Basic ")); err == nil && isPrintable(string(decoded)) {
		k.learnParts(strings.TrimSpace(string(decoded)), word)
	}
	if r == named || !isWordLike(value) {
		quoted := strconv.Quote(value)
		k.add(quoted[1:len(quoted)-1], r)
		k.add(url.QueryEscape(value), r)
		if len(value) >= shortest {
			k.add(base64.RawStdEncoding.EncodeToString([]byte(value)), r)
		}
	}
}

func (k *known) learnParts(value string, r rank) {
	k.add(value, r)
	// Even in a script, a colon within a word suggests a login.
	if r > word || strings.Contains(strings.Trim(value, ":"), ":") && !strings.Contains(value, " ") {
		r = word
	}
	if _, rest, found := strings.Cut(value, ":"); found {
		k.add(rest, r)
	}
	for field := range strings.FieldsFuncSeq(value, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`:,;="'`, c) }) {
		if len(field) < len(value) {
			k.add(field, r)
		}
		for part := range strings.FieldsFuncSeq(field, partsNames) {
			if len(part) < len(field) {
				k.add(part, r)
			}
		}
	}
}

func (k *known) add(value string, r rank) {
	if len(value) < shortestNamed || len(value) < shortest && r != named || strings.Contains(value, "\n") || strings.Contains(mark, value) {
		return
	}
	hash := k.hash(value)
	if k.values[hash] >= r || strings.Contains(value, mark) || vocabulary()[value] {
		return
	}
	if len(k.values) >= maxKnown {
		k.overflowed = true
		return
	}
	if r != named && isHarmless(value) {
		return
	}
	if len(value) >= shortest && !isWordLike(value) {
		r = random
	}
	k.values[hash] = r
	k.lengths[slot(value)] |= 1 << (min(len(value), longest) - 1)
}

// isWordLike recognises a number, or words and paths as a sentence has them.
func isWordLike(value string) bool {
	value = strings.TrimRight(value, ".:!?")
	if strings.Trim(value, "0123456789") == "" {
		return true
	}
	previous := ' '
	for _, c := range value {
		if !unicode.IsLetter(c) && !strings.ContainsRune("-_./ '", c) || unicode.IsUpper(c) && unicode.IsLower(previous) {
			return false
		}
		previous = c
	}
	return true
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(strings.TrimSpace(text), func(r rune) bool { return r < ' ' || r > '~' })
}

// remove drops the values of at least that rank.
func (k *known) remove(text string, least rank) string {
	if len(k.values) == 0 {
		return text
	}
	p := pass{text: text}
	for i := 0; i+shortestNamed <= len(text); i++ {
		// Two values may overlap, so the search goes on within one that was found.
		end := k.match(text, i, least)
		if end <= max(i, p.done) {
			continue
		}
		for isLong := end-i == longest; isLong && end < len(text) && text[end] > ' ' && text[end] != '"'; {
			end++
		}
		p.drop(max(i, p.done), end, least)
	}
	return p.result()
}

// match returns the end of the longest value at i, or 0.
func (k *known) match(text string, i int, least rank) int {
	for lengths := k.lengths[slot(text[i:])]; lengths != 0; {
		length := bits.Len64(lengths)
		lengths &^= 1 << (length - 1)
		end := i + length
		if end > len(text) {
			continue
		}
		hash := k.hash(text[i:end])
		r := k.values[hash]
		if r < least || k.public[hash] || r < random && length < longest && !standsAlone(text, i, end) {
			continue
		}
		return end
	}
	return 0
}

// standsAlone tells manager from the end of kube-controller-manager.
func standsAlone(text string, start, end int) bool {
	joins := func(i, beyond int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		return isAlphanumeric(text[i]) || text[i] == '-' && beyond >= 0 && beyond < len(text) && isAlphanumeric(text[beyond])
	}
	// The letter that ends \n or a terminal's colour code is no part of a word.
	followsEscape := start >= 2 && (text[start-2] == '\\' || text[start-1] == 'm' && strings.Contains(text[max(start-12, 0):start], "\x1b["))
	return (followsEscape || !joins(start-1, start-2)) && !joins(end, end+1)
}
