package walk

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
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
func (d *diary) Skip(path, reason string)       { d.note(path, "skipped: "+reason) }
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
	greedy := xzed(text)
	greedy[16] = 39 // The code for a dictionary of 3 GiB.
	for name, test := range map[string]struct {
		input []byte
		want  []string
	}{
		"plain":          {text, []string{"in 0 hello"}},
		"gzip, twice":    {append(gzipped(text), gzipped(text)...), []string{"in 0 hellohello"}},
		"zstd":           {zstded(text), []string{"in 0 hello"}},
		"xz":             {xzed(text), []string{"in 0 hello"}},
		"nested":         {xzed(tarred("./a/b.zip", zipped(gzipped(text), `c\d`))), []string{"in/a/b.zip/c/d 4 hello"}},
		"escaping name":  {tarred("../../etc/passwd", text), []string{"in/etc/passwd 2 hello"}},
		"too deep":       {deep, []string{"in skipped: packed in more than 12 layers"}},
		"greedy xz":      {greedy, []string{"in damaged: its compression window is larger than 256 MiB"}},
		"truncated gzip": {gzipped(text)[:len(gzipped(text))-4], []string{"in 0 hello", "in unexpected EOF"}},
		"truncated tar":  {tarred("a", text)[:515], []string{"in/a 1 hel", "in/a unexpected EOF", "in damaged: unexpected EOF"}},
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
