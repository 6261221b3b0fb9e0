package journalfile

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/test/harness/journaltest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// The fixtures were written by systemd-journal-remote 254, with
// SYSTEMD_JOURNAL_COMPRESS set. xz and lz4 are in the format from before 246.
// Each has 12 entries, and the even ones are long enough to be compressed.
var fixtures = map[string]byte{"xz": featureXZ, "lz4": featureLZ4, "zstd": featureZstd | featureKeyedHash | featureCompact}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) []byte {
	packed := must(os.ReadFile("testdata/" + name + ".journal.gz"))
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))))
}

func numbered(count int) iter.Seq[journaltest.Entry] {
	return func(yield func(journaltest.Entry) bool) {
		for i := 1; i <= count && yield(journaltest.Service(epoch.Add(time.Duration(i)*time.Second), "kubelet", fmt.Sprint("message ", i))); {
			i++
		}
	}
}

func written(t testing.TB, entries iter.Seq[journaltest.Entry], formats ...journaltest.Format) (path string, content []byte) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "system.journal")
	journaltest.Write(t, path, entries, formats...)
	return path, must(os.ReadFile(path))
}

type record struct {
	Stamp
	Sender
	Hostname, Message string
	AfterDamage       bool
}

func recordOf(e *Entry) record {
	message, err := e.Message()
	if err != nil {
		message = []byte(err.Error())
	}
	return record{e.Stamp, e.Sender, e.Hostname, string(message), e.AfterDamage}
}

func readAll(t testing.TB, r *Reader) (records []record) {
	t.Helper()
	for {
		entry, err := r.Next()
		if errors.Is(err, io.EOF) {
			return records
		} else if err != nil {
			t.Fatal(err)
		}
		records = append(records, recordOf(entry))
	}
}

func open(content []byte) *Reader { return must(NewReader(bytes.NewReader(content))) }

func TestEachCompressionIsRead(t *testing.T) {
	for name, features := range fixtures {
		content := fixture(name)
		if content[12] != features || bytes.Contains(content, []byte(strings.Repeat(" and so on", 10))) {
			t.Errorf("%s is not in the format that it is named after", name)
		}
		records := readAll(t, open(content))
		if len(records) != 12 {
			t.Fatalf("%s has %d entries, want 12", name, len(records))
		}
		for i, got := range records {
			want := fmt.Sprint("message ", i+1) + strings.Repeat(" and so on", i%2*100)
			if got.Message != want || got.Unit != "kubelet.service" || !got.Time().Equal(epoch.Add(time.Duration(i+1)*time.Second)) {
				t.Errorf("%s: entry %d is %+v", name, i+1, got)
			}
		}
	}
}

func TestEntriesAreThoseThatJournalctlShows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var entries []journaltest.Entry
	for i := range 3000 {
		// More units than the cache holds, messages that recur, and some that are
		// compressed, hold line breaks or are larger than the window.
		message := fmt.Sprint("message ", random.IntN(2000), strings.Repeat("\nand so on", random.IntN(2)*random.IntN(200)))
		for i%1000 == 500 && len(message) < 4*windowSize {
			message += fmt.Sprintf("%x", bytes.Repeat(fmt.Append(nil, random.Uint64(), random.Uint64(), random.Uint64()), 2))
		}
		// Stretches of many senders, of a few in turns, and of one.
		unit := fmt.Sprint("unit", random.IntN([]int{400, 400, 3, 6, 1}[i/100%5]))
		entries = append(entries, journaltest.Service(epoch.Add(time.Duration(i)*time.Millisecond), unit, message))
	}
	for name, formats := range map[string][]journaltest.Format{
		"compact": nil, "regular": {journaltest.Regular}, "unkeyed": {journaltest.Regular, journaltest.Unkeyed},
	} {
		t.Run(name, func(t *testing.T) {
			path, content := written(t, slices.Values(entries), formats...)
			shown := must(exec.Command(testenv.Tool(t, "journalctl"), "--file", path, "--all", "-o", "json").Output())
			var want []record
			var builder Builder
			for line := range bytes.Lines(shown) {
				var fields map[string]string
				if err := json.Unmarshal(line, &fields); err != nil {
					t.Fatal(err)
				}
				builder.Reset()
				for name, value := range fields {
					builder.Set([]byte(name), []byte(value))
				}
				want = append(want, recordOf(builder.Entry()))
			}
			reader := open(content)
			if got := readAll(t, reader); len(got) != len(entries) || !slices.Equal(got, want) || reader.Damaged() {
				t.Errorf("read %d entries, damaged: %t\n%.2000s", len(got), reader.Damaged(), cmp.Diff(want, got))
			}
		})
	}
}

func TestBadHeadersAreRefused(t *testing.T) {
	sound := fixture("zstd")[:512]
	patched := func(offset int, value byte) []byte {
		content := slices.Clone(sound)
		content[offset] |= value
		return content
	}
	for name, test := range map[string]struct {
		content []byte
		want    error
		says    string
	}{
		"empty":           {nil, ErrCorrupt, "ends within the header"},
		"cut":             {sound[:100], ErrCorrupt, "ends within the header"},
		"zeroed":          {make([]byte, 512), ErrCorrupt, Signature},
		"huge header":     {patched(95, 0x80), ErrCorrupt, "impossible"},
		"unknown flag":    {patched(12, 0x20), ErrUnsupported, "0x20"},
		"last flag":       {patched(15, 0x80), ErrUnsupported, "0x80000000"},
		"compatible flag": {patched(8, 0x80), nil, ""},
	} {
		_, err := NewReader(bytes.NewReader(test.content))
		if !errors.Is(err, test.want) || !strings.Contains(fmt.Sprint(err), test.says) {
			t.Errorf("%s: got %v, want %v saying %q", name, err, test.want, test.says)
		}
	}
}

func TestSkipFindsEveryPlace(t *testing.T) {
	const count = 300
	for _, formats := range [][]journaltest.Format{nil, {journaltest.Regular}} {
		_, content := written(t, numbered(count), formats...)
		for place := uint64(0); place <= count; place++ {
			reader := open(content)
			last := must(reader.Skip(func(s *Stamp) bool { return s.Seqnum <= place }))
			rest := readAll(t, reader)
			if last.Seqnum != place || len(rest) != count-int(place) || len(rest) > 0 && rest[0].Seqnum != place+1 {
				t.Fatalf("skipping to %d went to %d and left %d", place, last.Seqnum, len(rest))
			}
		}
	}
}

func TestDamageCostsOnlyTheEntriesThatItHits(t *testing.T) {
	const count, damageSize, smallestEntry = 2000, 4096, 200
	_, sound := written(t, numbered(count))
	want := readAll(t, open(sound))
	start, end := bytes.Index(sound, []byte("message 100\x00")), bytes.Index(sound, []byte("message 1900"))
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 100 {
		content, at := slices.Clone(sound[:end+1<<20]), start+random.IntN(end-start)
		for i := range damageSize {
			content[at+i] = byte(round % 2 * random.Int())
		}
		reader := open(content)
		skipTo := uint64(round / 50 * 90)
		must(reader.Skip(func(s *Stamp) bool { return s.Seqnum <= skipTo }))
		got := readAll(t, reader)
		if lost := count - int(skipTo) - len(got); lost > damageSize/smallestEntry+2 || lost > 0 && !reader.Damaged() {
			t.Fatalf("round %d lost %d entries, damaged: %t", round, lost, reader.Damaged())
		}
		for i := 1; i < len(got); i++ {
			if got[i].Seqnum != got[i-1].Seqnum+1 && !got[i].AfterDamage || got[i].Message != want[got[i].Seqnum-1].Message {
				t.Fatalf("round %d read %+v after entry %d", round, got[i], got[i-1].Seqnum)
			}
		}
	}
}

func TestTruncatedFileGivesWhatIsLeft(t *testing.T) {
	_, content := written(t, numbered(500))
	content, _, _ = bytes.Cut(content, []byte("message 301"))
	reader := open(content)
	if got := readAll(t, reader); len(got) != 300 || !reader.Damaged() {
		t.Errorf("read %d entries, want 300; damaged: %t", len(got), reader.Damaged())
	}
}

func TestEntryThatIsBeingWrittenIsWaitedFor(t *testing.T) {
	for _, name := range []string{"zstd", "xz"} {
		content := fixture(name)
		reader := open(content)
		readAll(t, reader)
		offset := reader.previous
		size := le.Uint64(content[offset+8:])
		sound := slices.Clone(content[offset : offset+size])
		// As before the last entry was linked: the header has its number, not its time.
		le.PutUint64(content[136:], offset)
		le.PutUint64(content[192:], reader.entry.Realtime-1)
		for filled := uint64(objectHeaderSize); filled+16 <= size; filled += 8 {
			clear(content[offset+filled : offset+size])
			reader = open(content)
			early := readAll(t, reader)
			copy(content[offset:], sound)
			if err := reader.Refresh(); err != nil {
				t.Fatal(err)
			}
			if late := readAll(t, reader); len(early) != 11 || len(late) != 1 || reader.Damaged() {
				t.Errorf("%s with %d bytes: read %d, then %d; damaged: %t", name, filled, len(early), len(late), reader.Damaged())
			}
		}
	}
}

func TestOversizeMessageIsRefusedAndTheNextIsRead(t *testing.T) {
	_, content := written(t, slices.Values([]journaltest.Entry{
		journaltest.Service(epoch, "kubelet", strings.Repeat("x", MaxMessage+1)),
		journaltest.Service(epoch, "kubelet", strings.Repeat("x", MaxMessage)),
		{Time: epoch, Fields: []string{"COREDUMP=" + strings.Repeat("x", 2*MaxMessage), "MESSAGE=dumped core"}},
	}))
	got := readAll(t, open(content))
	if len(got) != 3 || got[0].Message != ErrTooLarge.Error() || len(got[1].Message) != MaxMessage || got[2].Message != "dumped core" {
		t.Errorf("read %.80v", got)
	}
}

func TestClaimedSizesAreNotAllocated(t *testing.T) {
	var x expander
	lz4Claim := append(le.AppendUint64(nil, 1<<40), 0x10, 'x')
	zstdClaim := le.AppendUint64([]byte{0x28, 0xb5, 0x2f, 0xfd, 0xe0}, 1<<40)
	for method, packed := range map[byte][]byte{compressedLZ4: lz4Claim, compressedZstd: zstdClaim} {
		if _, err := x.expand(method, packed); !errors.Is(err, ErrTooLarge) || cap(x.buffer) > 0 {
			t.Errorf("method %d: got %v with a buffer of %d", method, err, cap(x.buffer))
		}
	}
}

type failingDisk struct {
	io.ReaderAt
	failing bool
}

func (d *failingDisk) ReadAt(p []byte, offset int64) (int, error) {
	if d.failing {
		return 0, syscall.EIO
	}
	return d.ReaderAt.ReadAt(p, offset)
}

func TestDiskErrorIsReportedAndLosesNothing(t *testing.T) {
	disk := &failingDisk{ReaderAt: bytes.NewReader(fixture("zstd"))}
	reader := must(NewReader(disk))
	disk.failing = true
	if _, err := reader.Next(); !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v, want the disk's error", err)
	}
	disk.failing = false
	if got := readAll(t, reader); len(got) != 12 {
		t.Errorf("then read %d entries, want 12", len(got))
	}
}

func TestReadingDoesNotAllocate(t *testing.T) {
	_, content := written(t, numbered(5000))
	reader := open(content)
	if allocations := testing.AllocsPerRun(4, func() {
		for range 1000 {
			must(must(reader.Next()).Message())
		}
	}); allocations > 0 {
		t.Errorf("%v allocations for 1000 entries", allocations)
	}
}

// FuzzReader patches real files, since nearly all of one is an unread hash table.
func FuzzReader(f *testing.F) {
	var files [][]byte
	var starts []int
	for _, name := range []string{"xz", "lz4", "zstd"} {
		content := fixture(name)
		files = append(files, content[:open(content).header.lastObject+1024])
		starts = append(starts, bytes.Index(content, []byte("_BOOT_ID="))-128)
	}
	f.Add(uint8(0), uint8(136), []byte{0xff}, uint16(700), []byte{0, 0, 0, 0}, uint16(0))
	f.Add(uint8(1), uint8(176), []byte{8}, uint16(1500), []byte{0xff, 0xff, 0xff, 0xff, 0xff}, uint16(2000))
	f.Add(uint8(2), uint8(0), []byte{}, uint16(2000), []byte{3, 0, 0, 0, 0, 0, 0, 0, 80}, uint16(10))
	f.Fuzz(func(t *testing.T, which, headerAt uint8, headerPatch []byte, at uint16, patch []byte, cut uint16) {
		content, start := files[int(which)%len(files)], starts[int(which)%len(files)]
		header, objects := content[:512], content[start:]
		soundHeader, soundObjects := slices.Clone(header), slices.Clone(objects)
		defer func() { copy(header, soundHeader); copy(objects, soundObjects) }()
		copy(header[headerAt:], headerPatch)
		copy(objects[int(at)%len(objects):], patch)
		for skipTo := range uint64(2) {
			reader, err := NewReader(bytes.NewReader(content[:len(content)-int(cut)%len(objects)]))
			if err != nil {
				return
			}
			last := must(reader.Skip(func(s *Stamp) bool { return s.Seqnum <= skipTo*7 })).Seqnum
			for _, got := range readAll(t, reader) {
				if got.Seqnum <= last || len(got.Message) > MaxMessage {
					t.Fatalf("entry %d of %d bytes follows %d", got.Seqnum, len(got.Message), last)
				}
				last = got.Seqnum
			}
		}
	})
}
