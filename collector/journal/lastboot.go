package journal

import (
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// EndOfLastBoot returns the last lines that the kernel and systemd logged before the
// given boot, oldest first. It returns none if the journal holds no earlier boot.
func EndOfLastBoot(root hostfs.Root, boot hostfs.Boot) (lines []model.Evidence) {
	const lookBackMicros, kept, longest = uint64(2 * time.Minute / time.Microsecond), 200, 1024
	isEarlier := func(s *journalfile.Stamp) bool { return s.Boot.String() != boot.ID }
	// The file with the latest entry of an earlier boot.
	var newest *file
	var end journalfile.Stamp
	for _, each := range (&directories{root: root}).list() {
		if each.failure == nil && each.streamKey().Name == systemName {
			withReader(root, each, func(reader *journalfile.Reader) {
				// Damage only ends the search early. Within a boot the clock may have been set back.
				if last, _ := reader.Skip(isEarlier); last.Boot == end.Boot && last.Monotonic > end.Monotonic || last.Boot != end.Boot && last.Realtime > end.Realtime {
					newest, end = each, last
				}
			})
		}
	}
	if newest == nil {
		return nil
	}
	withReader(root, newest, func(reader *journalfile.Reader) {
		_, _ = reader.Skip(func(s *journalfile.Stamp) bool {
			return isEarlier(s) && (s.Boot != end.Boot || s.Monotonic+lookBackMicros < end.Monotonic)
		})
		for entry, err := reader.Next(); err == nil && entry != nil && isEarlier(&entry.Stamp); entry, err = reader.Next() {
			isSystems := entry.Transport == "kernel" || entry.Init || entry.FromJournald() || !entry.InPod && strings.HasPrefix(entry.Unit, "systemd-")
			if message, err := entry.Message(); err == nil && isSystems {
				line := model.Evidence{Time: entry.Time(), Source: "journal of the last boot", Text: safetext.Truncate(string(message), longest)}
				lines = append(lines[max(len(lines)+1-kept, 0):], line)
			}
		}
	})
	if len(lines) == 0 {
		lines = []model.Evidence{{Time: end.Time(), Source: "journal of the last boot", Text: "the kernel and systemd logged nothing in its last two minutes"}}
	}
	return lines
}

// withReader does nothing for a file that has gone or is damaged.
func withReader(root hostfs.Root, f *file, read func(*journalfile.Reader)) {
	handle, err := root.Open(f.path)
	if err != nil {
		return
	}
	defer handle.Close()
	if reader, err := journalfile.NewReader(handle); err == nil {
		read(reader)
	}
}
