package scan

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/nodediag/nodediag/internal/journalfile"
)

// IsExport reports whether a text is the output of journalctl -o export.
func IsExport(head []byte) bool {
	const field = "__REALTIME_TIMESTAMP="
	return bytes.HasPrefix(head, []byte(field)) || bytes.Contains(head[:min(len(head), 4096)], []byte("\n"+field))
}

// Export reads the output of journalctl -o export.
func (s *Scanner) Export(log Log, text io.Reader) Result {
	return s.readFields(log, text, (*exportReader).readEntry)
}

// readFields reads a journal that was saved with a line for each field.
func (s *Scanner) readFields(log Log, text io.Reader, readEntry func(*exportReader) (int, error)) Result {
	folder, entries := newFolder(log), newEntryReader(s)
	export := exportReader{text: bufio.NewReaderSize(text, 128<<10), builder: &entries.builder}
	for {
		messageLine, err := readEntry(&export)
		if messageLine > 0 {
			entries.add(entries.builder.Entry(), messageLine)
		}
		if err != nil {
			entries.unreadable += export.lost
			return entries.finish(folder, export.lines, err)
		}
		if len(entries.records) >= batch {
			folder.fold(entries.flush(), 0)
		}
	}
}

type exportReader struct {
	text    *bufio.Reader
	builder *journalfile.Builder
	lines   int
	value   bytes.Buffer
	// cursor is that of the next verbose entry, whose heading ended the last.
	cursor []byte
	// lost counts the messages that were cut, or that ran into the next entry.
	lost int
}

// setField returns the line of the entry's message, given the one so far.
func (r *exportReader) setField(name, value []byte, line, messageLine int) int {
	if r.builder.Set(name, value); string(name) != "MESSAGE" {
		return messageLine
	}
	if messageLine > 0 || len(value) >= journalfile.MaxMessage {
		r.lost++
	}
	return line
}

// readEntry fills the builder, and returns the line of the entry's message, or 0.
func (r *exportReader) readEntry() (messageLine int, err error) {
	r.builder.Reset()
	for err == nil {
		var line []byte
		if line, err = r.readLine(); len(line) == 0 {
			break
		}
		number := r.lines
		name, value, isText := bytes.Cut(line, []byte("="))
		if !isText {
			if name = bytes.Clone(name); err != nil || !isFieldName(name) {
				continue
			}
			value, err = r.readSized()
		}
		messageLine = r.setField(name, value, number, messageLine)
	}
	return messageLine, err
}

func isFieldName(name []byte) bool {
	return len(bytes.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")) == 0
}

func (r *exportReader) readLine() ([]byte, error) {
	line, err := r.text.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		r.value.Reset()
		for r.value.Write(line); errors.Is(err, bufio.ErrBufferFull); {
			if line, err = r.text.ReadSlice('\n'); r.value.Len() < journalfile.MaxMessage {
				r.value.Write(line)
			}
		}
		line = r.value.Bytes()
	}
	if len(line) > 0 {
		r.lines++
	}
	return bytes.TrimRight(line, " \t\r\n"), err
}

// readSized reads a value that is not plain text: its length, it, and a newline.
func (r *exportReader) readSized() ([]byte, error) {
	const lengthSize, implausible = 8, 1 << 32
	header, err := r.text.Peek(lengthSize)
	if err != nil {
		return nil, cutShort(err)
	}
	size := binary.LittleEndian.Uint64(header)
	if size >= implausible {
		// Text, so the line before was no field's name.
		return nil, nil
	}
	r.lines += bytes.Count(header, []byte("\n"))
	_, _ = r.text.Discard(lengthSize)
	r.value.Reset()
	kept := int64(min(size, journalfile.MaxMessage))
	if _, err := io.CopyN(&r.value, r.text, kept); err != nil {
		return r.value.Bytes(), cutShort(err)
	}
	r.lines += bytes.Count(r.value.Bytes(), []byte("\n")) + 1
	if _, err := io.CopyN(io.Discard, r.text, int64(size)-kept); err != nil {
		return r.value.Bytes(), cutShort(err)
	}
	_, err = r.text.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		err = nil
	}
	return r.value.Bytes(), err
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
