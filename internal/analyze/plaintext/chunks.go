package plaintext

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

const (
	// MaxLine is the length at which a line is cut.
	MaxLine = 4 << 20
	// ChunkSize is the usual size of a chunk: small enough to stay in a core's cache.
	ChunkSize = 128 << 10
)

var buffers = sync.Pool{New: func() any { return new([ChunkSize]byte) }}

// Chunker cuts text into chunks of whole lines.
type Chunker struct {
	Text io.Reader
	// Continues, if set, tells of a line that must stay with the next one.
	Continues func(line []byte) bool
	// Cut counts the lines that were longer than MaxLine.
	Cut int

	carry []byte
	err   error
}

// Next returns a chunk, which belongs to the caller until Release. After the
// last one it returns io.EOF, or the error that ended the text.
func (c *Chunker) Next() ([]byte, error) {
	chunk := buffers.Get().(*[ChunkSize]byte)[:0]
	chunk = append(chunk, c.carry...)
	c.carry = c.carry[:0]
	for {
		chunk = c.fill(chunk)
		if c.err != nil {
			if len(chunk) == 0 {
				Release(chunk)
				return nil, c.err
			}
			return chunk, nil
		}
		if end := c.boundary(chunk); end > 0 {
			c.carry = append(c.carry, chunk[end:]...)
			return chunk[:end], nil
		}
		if len(chunk) >= MaxLine {
			c.dropRestOfLine()
			return chunk, nil
		}
		chunk = append(make([]byte, 0, min(2*len(chunk), MaxLine)), chunk...)
	}
}

// Release gives a chunk's memory back.
func Release(chunk []byte) {
	if cap(chunk) == ChunkSize {
		buffers.Put((*[ChunkSize]byte)(chunk[:ChunkSize]))
	}
}

func (c *Chunker) fill(chunk []byte) []byte {
	for len(chunk) < cap(chunk) && c.err == nil {
		var n int
		n, c.err = c.Text.Read(chunk[len(chunk):cap(chunk)])
		chunk = chunk[:len(chunk)+n]
	}
	return chunk
}

func (c *Chunker) boundary(chunk []byte) int {
	last := bytes.LastIndexByte(chunk, '\n') + 1
	if c.Continues == nil {
		return last
	}
	for end := last; end > 0; {
		start := bytes.LastIndexByte(chunk[:end-1], '\n') + 1
		if !c.Continues(chunk[start : end-1]) {
			return end
		}
		end = start
	}
	return last
}

func (c *Chunker) dropRestOfLine() {
	c.Cut++
	scratch := make([]byte, 0, ChunkSize/2)
	for c.err == nil {
		if _, rest, found := bytes.Cut(c.fill(scratch), []byte("\n")); found {
			c.carry = append(c.carry, rest...)
			return
		}
	}
}

// Err is the error that ended the text, unless that was its end.
func (c *Chunker) Err() error {
	if errors.Is(c.err, io.EOF) {
		return nil
	}
	return c.err
}

// AtEnd reports whether the last chunk has been returned.
func (c *Chunker) AtEnd() bool { return c.err != nil }
