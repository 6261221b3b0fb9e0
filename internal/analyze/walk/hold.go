package walk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"syscall"
)

// hold reads a stream into memory and calls use with what came before any error.
// The memory lies outside Go's heap, so it is given back at once, and does not
// let as much garbage again pile up before the next collection.
func hold(stream io.Reader, use func(*io.SectionReader)) error {
	memory, err := syscall.Mmap(-1, 0, MaxBuffered+1, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return fmt.Errorf("cannot hold it in memory, so unpack it first: %w", err)
	}
	defer func() { _ = syscall.Munmap(memory) }()
	size := 0
	for err == nil {
		var n int
		n, err = stream.Read(memory[size:])
		if size += n; size > MaxBuffered {
			return fmt.Errorf("it needs random access and is larger than %d MiB: unpack it first", MaxBuffered>>20)
		}
	}
	if use(io.NewSectionReader(bytes.NewReader(memory), 0, int64(size))); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
