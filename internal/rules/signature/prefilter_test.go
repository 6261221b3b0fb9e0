package signature

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// checkPrefilter holds the prefilter to a plain search for each literal.
func checkPrefilter(t *testing.T, literals []string, text []byte) {
	t.Helper()
	p := newPrefilter(literals)
	var want []int
	earliest := -1
	for number, literal := range literals {
		if at := bytes.Index(text, []byte(literal)); at >= 0 {
			want = append(want, number)
			if earliest < 0 || at < earliest {
				earliest = at
			}
		}
	}
	got := p.all(text, nil)
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Fatalf("literals %q in %q: found %v, want %v", literals, text, got, want)
	}
	lineOf := func(at int) int {
		if at < 0 {
			return -1
		}
		return bytes.Count(text[:at], []byte("\n"))
	}
	if first := p.first(text); lineOf(first) != lineOf(earliest) {
		t.Fatalf("literals %q in %q: first hit at %d, want the line of %d", literals, text, first, earliest)
	}
}

func TestPrefilterAgreesWithPlainSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func(alphabet string, n int) []byte {
		text := make([]byte, n)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return text
	}
	for round := range 1500 {
		var literals []string
		for range 1 + random.IntN(5) {
			literals = append(literals, string(letters("abc", shortestLiteral+random.IntN(20))))
		}
		// Some texts are longer than a window, with hits only far in.
		text := letters("abcdefghijklmnop\n", []int{30, 100, 9000}[round%3]+random.IntN(16))
		for range random.IntN(3) {
			copy(text[random.IntN(len(text)):], literals[random.IntN(len(literals))])
		}
		checkPrefilter(t, literals, text)
	}
}

func TestPrefilterFindsALiteralAtEveryOffset(t *testing.T) {
	for _, literal := range []string{"four", "five.", "seven..", "ten bytes.", "eleven byte", "a rather longer literal"} {
		for _, lead := range []int{0, 4096 - 32} {
			for shift := range 40 {
				for _, trail := range []int{0, 1, 21} {
					text := slices.Concat(bytes.Repeat([]byte("."), lead+shift), []byte(literal), bytes.Repeat([]byte("."), trail))
					checkPrefilter(t, []string{literal}, text)
				}
			}
		}
	}
}

func FuzzPrefilter(f *testing.F) {
	f.Add("connection refused", "Oops", []byte("a\ndial: connection refused\nOops"))
	f.Fuzz(func(t *testing.T, one, other string, text []byte) {
		if min(len(one), len(other)) >= shortestLiteral && !bytes.Contains([]byte(one+other), []byte("\n")) {
			checkPrefilter(t, []string{one, other}, text)
		}
	})
}
