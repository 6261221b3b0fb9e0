package scan

import (
	"errors"
	"fmt"
	"io"

	"github.com/nodediag/nodediag/internal/journalfile"
)

// batch is how many records a journal's reader gathers before they are folded.
const batch = 256

// Binary reads one of journald's own files. Entries count as lines.
func (s *Scanner) Binary(log Log, file io.ReaderAt) Result {
	journal, err := journalfile.NewReader(file)
	if err != nil {
		return Result{Err: err}
	}
	folder, entries := newFolder(log), newEntryReader(s)
	count := 0
	for {
		entry, err := journal.Next()
		if err != nil {
			result := entries.finish(folder, count, err)
			if journal.Damaged() {
				result.Warnings = append(result.Warnings, fmt.Sprintf("damaged: read %d of its %d entries", count, journal.Header().Entries))
			}
			return result
		}
		count++
		if entries.add(entry, count); len(entries.records) >= batch {
			folder.fold(entries.flush(), 0)
		}
	}
}

func (r *entryReader) finish(folder *folder, lines int, err error) Result {
	r.recordErrors()
	if folder.fold(r.flush(), lines); errors.Is(err, io.EOF) {
		err = nil
	}
	result := folder.finish(err)
	result.warnOfUnreadable(r.unreadable)
	return result
}
