// Package plaintext undoes what editors, terminals and tickets do to text, and
// cuts it into chunks of whole lines that can be scanned side by side.
package plaintext

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Peek returns up to size bytes from the start of r, and a reader that still
// gives all of r, and the error that ended it.
func Peek(r io.Reader, size int) ([]byte, io.Reader) {
	var head bytes.Buffer
	if _, err := io.CopyN(&head, r, int64(size)); err != nil {
		r = endedReader{err}
	}
	return head.Bytes(), io.MultiReader(bytes.NewReader(head.Bytes()), r)
}

type endedReader struct{ err error }

func (r endedReader) Read([]byte) (int, error) { return 0, r.err }

// Decode gives the text of r as UTF-8 without a byte-order mark, with lines
// that end in a newline. Single-byte encodings pass as they are: what
// signatures look for is ASCII.
func Decode(r io.Reader) io.Reader {
	const sample = 4096
	head, r := Peek(r, sample)
	if wide := wideEncoding(head); wide != nil {
		head, r = Peek(transform.NewReader(r, wide.NewDecoder()), sample)
	}
	if mark := []byte("\ufeff"); bytes.HasPrefix(head, mark) {
		_, _ = io.CopyN(io.Discard, r, int64(len(mark)))
	}
	if first := bytes.IndexByte(head, '\r'); first >= 0 && first < len(head)-1 && !bytes.Contains(head, []byte("\n")) {
		return returnsAsNewlines{r}
	}
	return r
}

func wideEncoding(head []byte) encoding.Encoding {
	// Without a mark, UTF-16 shows as a zero beside each ASCII character.
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(side int) bool { return zeros[side] > len(head)*2/5 && zeros[1-side] <= len(head)/100 }
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), mostly(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), mostly(0):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

type returnsAsNewlines struct{ text io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	for i, b := range p[:n] {
		if b == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

// IsBinary reports whether the start of a file is no text. A run of zeros does
// not count against it, since a power cut leaves those in a log.
func IsBinary(head []byte) bool {
	odd, afterZero := 0, false
	for _, b := range head {
		if b < '\t' && (b != 0 || !afterZero) {
			odd++
		}
		afterZero = b == 0
	}
	return odd > 2+len(head)/200
}
