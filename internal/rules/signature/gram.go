package signature

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// A gramIndex looks at one gram, a few bytes, at every stride'th position of
// the text. A literal of gram+stride-1 bytes covers one such gram wherever it
// lies, so it is enough to know one of its grams for each alignment. The cost
// depends on the stride and hardly on the number of literals.
type gramIndex struct {
	width, stride int
	// sieve is a Bloom filter of the anchors' grams, inverted to save an instruction.
	sieve *[1 << sieveWordBits]uint64
	// anchors is sorted by bucket, and starts says where each bucket begins.
	anchors []anchor
	starts  [1<<bucketBits + 1]int32
}

const (
	fastGram, fastStride = 8, 4
	slowGram             = 4

	shortestFastLiteral = fastGram + fastStride - 1
	shortestLiteral     = slowGram

	// A sieve has 64<<sieveWordBits bits: few enough for the processor's fastest cache,
	// and enough that thousands of literals leave nearly all of them unused.
	sieveWordBits = 12
	maskBits      = 11
	bucketBits    = 12
	hashFactor    = 0x9E3779B97F4A7C15
)

// anchor says that gram is at offset in a literal.
type anchor struct {
	// ends is a digest of the literal's first and last grams. It rules out most
	// of the literals that share a gram without a look at their texts.
	gram, ends     uint64
	literal        string
	number, offset int32
}

func newGramIndex(width, stride int, literals []literal) *gramIndex {
	x := &gramIndex{width: width, stride: stride, sieve: new([1 << sieveWordBits]uint64), anchors: make([]anchor, 0, stride*len(literals))}
	for i := range x.sieve {
		x.sieve[i] = math.MaxUint64
	}
	counts := x.countGrams(literals)
	for _, l := range literals {
		text := []byte(l.text)
		for alignment := range stride {
			offset := x.rarestGram(text, alignment, counts)
			gram := x.gramAt(text, offset)
			x.anchors = append(x.anchors, anchor{gram, x.endsOf(text), l.text, int32(l.number), int32(offset)})
			hash := gram * hashFactor
			x.sieve[hash>>(64-sieveWordBits)] &^= sieveBits(hash)
			x.starts[bucketOf(gram)+1]++
		}
	}
	slices.SortStableFunc(x.anchors, func(a, b anchor) int { return cmp.Compare(bucketOf(a.gram), bucketOf(b.gram)) })
	for i := 1; i < len(x.starts); i++ {
		x.starts[i] += x.starts[i-1]
	}
	return x
}

// gramCounts says how often the literals hold each gram, by its hash. What many of
// them share, such as "ontainer", is common in ordinary lines too.
type gramCounts [1 << 16]uint16

func (c *gramCounts) of(gram uint64) *uint16 { return &c[gram*hashFactor>>(64-16)] }

func (x *gramIndex) countGrams(literals []literal) *gramCounts {
	counts := new(gramCounts)
	for _, l := range literals {
		for text := []byte(l.text); len(text) >= x.width; text = text[1:] {
			*counts.of(x.gramAt(text, 0))++
		}
	}
	return counts
}

// rarestGram returns the offset of the best anchor among a literal's grams of one alignment.
func (x *gramIndex) rarestGram(text []byte, alignment int, counts *gramCounts) int {
	best := alignment
	for at := alignment; at+x.width <= len(text); at += x.stride {
		if *counts.of(x.gramAt(text, at)) < *counts.of(x.gramAt(text, best)) {
			best = at
		}
	}
	return best
}

func bucketOf(gram uint64) uint64 { return gram * hashFactor >> (64 - bucketBits) }

func (x *gramIndex) bucket(gram uint64) []anchor {
	i := bucketOf(gram)
	return x.anchors[x.starts[i]:x.starts[i+1]]
}

func (x *gramIndex) gramAt(text []byte, at int) uint64 {
	if x.width == fastGram {
		return binary.LittleEndian.Uint64(text[at:])
	}
	return uint64(binary.LittleEndian.Uint32(text[at:]))
}

func (x *gramIndex) endsOf(text []byte) uint64 {
	return x.gramAt(text, 0)*hashFactor + x.gramAt(text, len(text)-x.width)
}

// first returns the offset of the first literal with a gram between from and to, or -1.
func (x *gramIndex) first(text []byte, from, to int) int {
	for at := x.sift(text, from, to); at >= 0; at = x.sift(text, at+x.stride, to) {
		if found := x.match(x.bucket(x.gramAt(text, at)), text, at); found != nil {
			return at - int(found[0].offset)
		}
	}
	return -1
}

// all appends the number of each literal in text to numbers, once.
func (x *gramIndex) all(text []byte, numbers []int) []int {
	for at := x.sift(text, 0, len(text)); at >= 0; at = x.sift(text, at+x.stride, len(text)) {
		for found := x.match(x.bucket(x.gramAt(text, at)), text, at); found != nil; found = x.match(found[1:], text, at) {
			if number := int(found[0].number); !slices.Contains(numbers, number) {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers
}

// match returns anchors from the first whose literal lies around at, or nil.
func (x *gramIndex) match(anchors []anchor, text []byte, at int) []anchor {
	gram := x.gramAt(text, at)
	for i := range anchors {
		a := &anchors[i]
		start := at - int(a.offset)
		end := start + len(a.literal)
		if a.gram == gram && start >= 0 && end <= len(text) && x.endsOf(text[start:end]) == a.ends && string(text[start:end]) == a.literal {
			return anchors[i:]
		}
	}
	return nil
}

// sift returns the first of the positions from, from+stride and so on, below
// to, whose gram may be an anchor's; or -1. Nearly all time is spent here.
func (x *gramIndex) sift(text []byte, from, to int) int {
	sieve := x.sieve
	at := from
	if x.width == fastGram {
		const step = 4 * fastStride
		for last := min(to-step, len(text)-step-fastStride); at <= last; at += step {
			block := (*[step + fastStride]byte)(text[at:])
			switch {
			case passes(sieve, binary.LittleEndian.Uint64(block[0:])):
				return at
			case passes(sieve, binary.LittleEndian.Uint64(block[fastStride:])):
				return at + fastStride
			case passes(sieve, binary.LittleEndian.Uint64(block[2*fastStride:])):
				return at + 2*fastStride
			case passes(sieve, binary.LittleEndian.Uint64(block[3*fastStride:])):
				return at + 3*fastStride
			}
		}
	}
	for end := min(to, len(text)-x.width+1); at < end; at += x.stride {
		if passes(sieve, x.gramAt(text, at)) {
			return at
		}
	}
	return -1
}

func passes(sieve *[1 << sieveWordBits]uint64, gram uint64) bool {
	hash := gram * hashFactor
	return sieveBits(hash)&sieve[hash>>(64-sieveWordBits)] == 0
}

// sieveBits picks a gram's four bits within its word of the sieve.
func sieveBits(hash uint64) uint64 {
	return sieveMasks[hash>>(64-sieveWordBits-maskBits)%uint64(len(sieveMasks))]
}

// sieveMasks holds different words with four bits set. Loading one is faster
// than shifting the bits into place.
var sieveMasks = func() (masks [1 << maskBits]uint64) {
	for i := range masks {
		// Each shape has other distances between its bits, and is used at every rotation.
		shape := i / 64
		masks[i] = bits.RotateLeft64(1|1<<(1+shape%16)|1<<(18+shape*5%19)|1<<(39+shape*7%23), i)
	}
	return masks
}()
