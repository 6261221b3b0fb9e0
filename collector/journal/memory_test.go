package journal

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/model"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestManyFilesWithLongMessagesShareTheirBuffers(t *testing.T) {
	const files, length = 48, journalfile.MaxMessage - 100
	root := t.TempDir()
	for i := range files {
		at := time.Duration(files-i) * time.Second
		write(t, root, fmt.Sprintf("user-%d.journal", i),
			kubelet(at+time.Minute, fmt.Sprintf("%04d", i)+strings.Repeat("x", length)), kubelet(at, fmt.Sprintf("%04d", files+i)))
	}
	before, read := liveHeap(), 0
	feed, err := newFeed(watch(t, root, noon).config, &linesOnly{emit: func(line *model.Line) {
		if want := fmt.Sprintf("%04d", read); string(line.Text[:4]) != want || read < files && len(line.Text) != 4+length {
			t.Errorf("line %s begins %.9q and has %d bytes", want, line.Text, len(line.Text))
		}
		read++
	}}, noon)
	check(t, err)
	defer feed.close()
	if feed.step(noon); read*length > batchBytes+length {
		t.Errorf("one batch has %d long messages", read)
	}
	for caughtUp := false; !caughtUp; {
		caughtUp = feed.step(noon)
	}
	if held := liveHeap() - before; read != 2*files || held > 8<<20 {
		t.Errorf("read %d messages, and holds %d KiB", read, held>>10)
	}
}
