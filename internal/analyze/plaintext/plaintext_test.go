package plaintext

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func readAll(t testing.TB, r io.Reader) string {
	t.Helper()
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDecode(t *testing.T) {
	for input, want := range map[string]string{
		"\xef\xbb\xbfa\n":                "a\n",
		"\xff\xfea\x00\xe4\x00\n\x00":    "aä\n",
		"\xfe\xff\x00a\x00\n":            "a\n",
		"a\rb\r":                         "a\nb\n",
		"50%\r100%\nM\xe4r\n":            "50%\r100%\nM\xe4r\n",
		"before a power cut\n\x00\x00ok": "before a power cut\n\x00\x00ok",
	} {
		if got := readAll(t, Decode(iotest.OneByteReader(strings.NewReader(input)))); got != want {
			t.Errorf("Decode(%q) = %q, want %q", input, got, want)
		}
	}
}

func TestClean(t *testing.T) {
	for input, want := range map[string]string{
		"i/o \x1b[01;31m\x1b[Ktimeout\x1b[m\x1b[K": "i/o timeout",
		"\x1b]0;root@oak:~\a$ ls":                  "$ ls",
		"\x1b]8;;file:///a\x1b\\a\x1b]8;;\x1b\\":   "a",
		"cut \x1b[1\nnext \x1b":                    "cut \nnext ",
		"a\u00a0b\x00\x00c":                        "a bc",
	} {
		if got := string(Clean([]byte(input))); got != want {
			t.Errorf("Clean(%q) = %q, want %q", input, got, want)
		}
	}
}

func TestIsPrompt(t *testing.T) {
	for line, want := range map[string]bool{
		"[core@master-0 ~]$ journalctl": true, "root@oak:/var/log# grep x": true, "sh-4.4# dmesg": true, `PS C:\Users\a> oc logs`: true,
		"ann@laptop logs % ls": true, "$ ls": true, "panic: cost is $5": false, "#0 0x0000 in main": false,
	} {
		if IsPrompt([]byte(line)) != want {
			t.Errorf("IsPrompt(%q) = %t", line, !want)
		}
	}
}

func TestObjectPerLineKeepsLineNumbers(t *testing.T) {
	const input = "[\n{\n \"a\": \"} \\\" {\"\n},\n{\"b\": {}},{\"c\": 1}]"
	const want = "\n{\"a\":\"} \\\" {\"}\n\n\n{\"b\":{}}\n{\"c\":1}"
	if got := readAll(t, ObjectPerLine(strings.NewReader(input))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestChunksEndBetweenMessagesAndKeepTheError(t *testing.T) {
	text, broken := strings.Repeat("part\npart\nwhole\n", ChunkSize/4)+strings.Repeat("x", 3*ChunkSize)+"\nlast", errors.New("broken")
	chunker := Chunker{
		Text:      io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken)),
		Continues: func(line []byte) bool { return string(line) == "part" },
	}
	var joined []byte
	for chunk, err := chunker.Next(); err == nil; chunk, err = chunker.Next() {
		if !bytes.HasSuffix(chunk, []byte("whole\n")) && !bytes.HasSuffix(chunk, []byte("last")) {
			t.Errorf("a chunk ends in %q", chunk[len(chunk)-8:])
		}
		joined = append(joined, chunk...)
		Release(chunk)
	}
	if string(joined) != text || !errors.Is(chunker.Err(), broken) {
		t.Errorf("got %d of %d bytes, and the error %v", len(joined), len(text), chunker.Err())
	}
}

func FuzzClean(f *testing.F) {
	f.Add([]byte("a\x1b[1mb\n\x1b]0;t\a{\"a\":\n1}\u00a0"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text := []byte(readAll(t, Decode(bytes.NewReader(data))))
		readAll(t, ObjectPerLine(Unpaste(text, bytes.NewReader(text))))
		lines := bytes.Count(text, []byte("\n"))
		if cleaned := Clean(text); bytes.Count(cleaned, []byte("\n")) != lines || bytes.IndexByte(cleaned, escape) >= 0 {
			t.Errorf("%q lost a line or kept an escape", cleaned)
		}
	})
}
