package signature

// prefilter finds which of many literals a text holds.
type prefilter struct {
	// indexes holds one for long literals and one for short, if there are any.
	indexes []*gramIndex
}

// literal is a text to look for, and the number by which it is reported.
type literal struct {
	text   string
	number int
}

func newPrefilter(texts []string) *prefilter {
	var long, short []literal
	shortStride := fastStride
	for number, text := range texts {
		if len(text) >= shortestFastLiteral {
			long = append(long, literal{text, number})
			continue
		}
		short = append(short, literal{text, number})
		// Halving keeps the stride a divisor of the window that first works in.
		for shortStride > 1 && len(text) < slowGram+shortStride-1 {
			shortStride /= 2
		}
	}
	p := &prefilter{}
	if long != nil {
		p.indexes = append(p.indexes, newGramIndex(fastGram, fastStride, long))
	}
	if short != nil {
		p.indexes = append(p.indexes, newGramIndex(slowGram, shortStride, short))
	}
	return p
}

// first returns the offset of a literal in the first line that holds one, or -1.
func (p *prefilter) first(text []byte) int {
	// The indexes take turns, a window at a time, so that one with rare literals
	// does not run far past the other's hit at every call.
	const window = 4096
	for from := 0; from < len(text); from += window {
		first := -1
		for _, x := range p.indexes {
			if start := x.first(text, from, from+window); start >= 0 && (first < 0 || start < first) {
				first = start
			}
		}
		if first >= 0 {
			return first
		}
	}
	return -1
}

// all appends the number of each literal in text to found, once.
func (p *prefilter) all(text []byte, found []int) []int {
	for _, x := range p.indexes {
		found = x.all(text, found)
	}
	return found
}
