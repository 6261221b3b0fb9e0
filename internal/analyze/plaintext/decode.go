// Package plaintext undoes what editors, terminals and tickets do to text, and
// cuts it into chunks of whole lines that can be scanned side by side.
package plaintext

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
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
	head, r := Peek(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), sample)
	if first := bytes.IndexByte(head, '\r'); first >= 0 && first < len(head)-1 && !bytes.Contains(head, []byte("\n")) {
		return returnsAsNewlines{r}
	}
	return r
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
