package walk

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// diary notes what a walk gives.
type diary struct {
	root  string
	notes []string
	// limit stops the reading of each file.
	limit int64
}

func (d *diary) note(path, text string) {
	d.notes = append(d.notes, strings.TrimPrefix(path, d.root+"/")+" "+text)
}

func (d *diary) File(file *File) {
	content, err := io.ReadAll(io.LimitReader(file.Content, d.limit))
	if d.note(file.Path, fmt.Sprintf("%d %.20s", file.Depth, content)); err != nil {
		d.note(file.Path, err.Error())
	}
}
func (d *diary) Skip(entry Unopened)            { d.note(entry.Path, "skipped: "+entry.Reason) }
func (d *diary) Damaged(path string, err error) { d.note(path, "damaged: "+err.Error()) }
func (*diary) AwaitMemory()                     {}

func walkAll(t testing.TB, root string, stdin []byte, paths ...string) []string {
	t.Helper()
	sources, err := List(paths, bytes.NewReader(stdin))
	if err != nil {
		t.Fatal(err)
	}
	d := diary{root: root, limit: 1 << 20}
	for _, source := range sources {
		source.Walk(nil, new(atomic.Int64), &d)
	}
	return d.notes
}

func finish(packed *bytes.Buffer, writer io.WriteCloser, content []byte) []byte {
	_, _ = writer.Write(content)
	_ = writer.Close()
	return packed.Bytes()
}

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	return finish(&packed, gzip.NewWriter(&packed), content)
}

func zstded(content []byte) []byte {
	var packed bytes.Buffer
	writer, _ := zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1))
	return finish(&packed, writer, content)
}

func xzed(content []byte) []byte {
	var packed bytes.Buffer
	writer, _ := xz.NewWriter(&packed)
	return finish(&packed, writer, content)
}

func tarred(name string, content []byte) []byte {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	_ = writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
	return finish(&packed, writer, content)
}

func zipped(content []byte, names ...string) []byte {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, name := range names {
		member, _ := writer.Create(name)
		_, _ = member.Write(content)
	}
	_ = writer.Close()
	return packed.Bytes()
}

func TestLayers(t *testing.T) {
	text := []byte("hello")
	deep := text
	for range MaxNesting + 1 {
		deep = gzipped(deep)
	}
	withoutDirectory, _, _ := bytes.Cut(zipped(text, "a", "b"), []byte("PK\x01\x02"))
	// Go has no writer of bzip2.
	bzipped, _ := hex.DecodeString("425a68393141592653591931653d00000081000244a000219a68334d07338bb9229c28480c98b29e80")
	altered := gzipped(tarred("a", text))
	altered[len(altered)-8]++
	greedy := xzed(text)
	greedy[16] = 39 // The code for a dictionary of 3 GiB.
	binary.LittleEndian.PutUint32(greedy[20:], crc32.ChecksumIEEE(greedy[12:20]))
	for name, test := range map[string]struct {
		input []byte
		want  []string
	}{
		"plain":       {text, []string{"in 0 hello"}},
		"gzip, twice": {append(gzipped(text), gzipped(text)...), []string{"in 0 hellohello"}},
		"zstd":        {zstded(text), []string{"in 0 hello"}},
		"xz":          {xzed(text), []string{"in 0 hello"}},
		"bzip2":       {bzipped, []string{"in 0 hello"}},
		"truncated bzip2": {
			bzipped[:20], []string{"in 0 ", "in bzip2 cannot unpack the block that was cut, so about 900 kB before the cut may be lost too"},
		},
		"nested":                  {xzed(tarred("./a/b.zip", zipped(gzipped(text), `c\d`))), []string{"in/a/b.zip/c/d 4 hello"}},
		"two tars":                {append(gzipped(tarred("a", text)), gzipped(tarred("b", text))...), []string{"in/a 1 hello", "in/b 1 hello"}},
		"padded after packing":    {append(gzipped(tarred("a", text)), make([]byte, 999)...), []string{"in/a 1 hello"}},
		"wrong checksum":          {altered, []string{"in/a 1 hello", "in damaged: gzip: invalid checksum"}},
		"escaping name":           {tarred("../../etc/passwd", text), []string{"in/etc/passwd 2 hello"}},
		"too deep":                {deep, []string{"in skipped: packed in more than 12 layers"}},
		"greedy xz":               {greedy, []string{"in damaged: its compression window is larger than 256 MiB"}},
		"truncated gzip":          {gzipped(text)[:len(gzipped(text))-4], []string{"in 0 hello", "in unexpected EOF"}},
		"truncated tar":           {tarred("a", text)[:515], []string{"in/a 1 hel", "in/a unexpected EOF", "in damaged: unexpected EOF"}},
		"tar cut between members": {tarred("a", text)[:1024], []string{"in/a 1 hello", "in damaged: unexpected EOF"}},
		"truncated zip": {
			withoutDirectory, []string{"in/a 1 hello", "in/b 1 hello", "in damaged: unexpected EOF"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			if err := os.WriteFile(filepath.Join(root, "in"), test.input, 0o600); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, walkAll(t, root, nil, filepath.Join(root, "in"))); diff != "" {
				t.Errorf("from a file (-want +got):\n%s", diff)
			}
			piped := strings.ReplaceAll(strings.Join(walkAll(t, root, test.input, "-"), "\n"), StdinName, "in")
			if diff := cmp.Diff(strings.Join(test.want, "\n"), piped); diff != "" {
				t.Errorf("from a pipe (-want +got):\n%s", diff)
			}
		})
	}
}

// keeper holds what could be read of a stream, and the error that ended it.
type keeper struct {
	diary
	content []byte
	err     error
}

func (k *keeper) File(file *File)             { k.content, k.err = io.ReadAll(file.Content) }
func (k *keeper) Damaged(_ string, err error) { k.err = err }

func unpacked(packed []byte) ([]byte, error) {
	var k keeper
	Source{stream: bytes.NewReader(packed)}.Walk(nil, new(atomic.Int64), &k)
	return k.content, k.err
}

func numberedLines(count int) (text []byte) {
	for i := range count {
		text = fmt.Appendf(text, "line %d has the checksum %x\n", i, crc32.ChecksumIEEE([]byte{byte(i), byte(i >> 8)}))
	}
	return text
}

func TestTruncatedStreamKeepsWhatCanBeDecoded(t *testing.T) {
	text := numberedLines(10_000)
	for name, test := range map[string]struct {
		packed []byte
		// least is how much must be left of the text after a tenth is cut off.
		least int
		err   string
	}{
		"gzip": {gzipped(text), len(text) * 85 / 100, "unexpected EOF"},
		"xz":   {xzed(text), len(text) * 85 / 100, "unexpected EOF"},
		"zstd": {zstded(text), 2 * 128 << 10, "zstd cannot unpack the block that was cut, so about 128 KiB before the cut may be lost too"},
	} {
		got, err := unpacked(test.packed[:len(test.packed)*9/10])
		if len(got) < test.least || !bytes.HasPrefix(text, got) || !errors.Is(err, io.ErrUnexpectedEOF) || err.Error() != test.err {
			t.Errorf("%s: got %d bytes and %v, want the text's first %d or more and %s", name, len(got), err, test.least, test.err)
		}
	}
}

func TestNoCutPassesForTheEnd(t *testing.T) {
	const longestMagic = 6
	text := numberedLines(20)
	for name, packed := range map[string][]byte{"gzip": gzipped(text), "xz": xzed(text), "zstd": zstded(text)} {
		for size := longestMagic; size < len(packed); size++ {
			if got, err := unpacked(packed[:size]); !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(text, got) {
				t.Errorf("%d of %d bytes of %s gave %q and %v", size, len(packed), name, got, err)
			}
		}
	}
}

func TestDirectoryWithTraps(t *testing.T) {
	root := t.TempDir()
	at := func(name string) string { return filepath.Join(root, name) }
	if err := errors.Join(
		os.Mkdir(at("deep"), 0o700), os.Mkdir(at("manifests"), 0o700), os.WriteFile(at("a"), []byte("hello"), 0o600),
		syscall.Mkfifo(at("fifo"), 0o600), os.Symlink(root, at("loop")), os.Symlink(at("gone"), at("dangling")),
		os.Symlink(at("a"), at("deep/link")), os.Symlink(at("a"), at("manifests/link")),
	); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"a 1 hello", "dangling skipped: no such file or directory", "deep/link skipped: a link",
		"fifo skipped: not a regular file", "loop skipped: a link", "manifests/link 2 hello",
	}
	if diff := cmp.Diff(want, walkAll(t, root, nil, root, at("a"))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// drain reads each file to its end.
type drain struct {
	diary
	err error
}

func (d *drain) File(file *File) { _, d.err = io.Copy(io.Discard, file.Content) }

func TestExpansionIsLimited(t *testing.T) {
	bomb := zstded(bytes.Repeat(zstded(make([]byte, 16<<20)), 1000))
	var visitor drain
	u := &unpacker{visitor: &visitor, progress: new(atomic.Int64), expanded: FreeExpansion - 1<<20}
	u.open(File{Content: &sourceReader{bytes.NewReader(bomb), u}}, 0)
	if !errors.Is(visitor.err, ErrExpansion) {
		t.Errorf("error = %v, want %v", visitor.err, ErrExpansion)
	}
}

func FuzzArchives(f *testing.F) {
	text := []byte("hello\n")
	for _, seed := range [][]byte{gzipped(text), zstded(text), xzed(text), tarred("a", text), zipped(text, "a", "b"), gzipped(tarred("a.zip", zipped(text, "b")))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, note := range walkAll(t, "", data, "-") {
			if !strings.HasPrefix(note, StdinName) {
				t.Errorf("%q is outside its archive", note)
			}
		}
	})
}
