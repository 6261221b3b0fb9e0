package journal

import (
	"encoding/json"
	"fmt"

	"github.com/nodediag/nodediag/internal/journalfile"
)

const positionVersion = 1

// savedPosition is the cursor. It has a place in every stream: one place for all
// would lose an entry that shows in one file later than its successor in another.
type savedPosition struct {
	Version int           `json:"version"`
	Latest  savedStamp    `json:"latest"`
	Streams []savedStream `json:"streams"`
	Copies  copies        `json:"copies"`
	// Syslog is the place in syslog's files, while those are read.
	Syslog string `json:"syslog,omitempty"`
}

type savedStream struct {
	streamKey
	Last savedStamp `json:"last"`
}

type savedStamp struct {
	Seqnum    uint64         `json:"seqnum"`
	Realtime  uint64         `json:"realtime"`
	Monotonic uint64         `json:"monotonic"`
	Boot      journalfile.ID `json:"boot"`
	Hash      uint64         `json:"hash"`
}

// position returns the cursor, if it has moved since the last call.
func (f *follower) position() (encoded string, moved bool) {
	if !f.moved {
		return "", false
	}
	f.moved = false
	saved := savedPosition{Version: positionVersion, Latest: savedStamp(f.latest), Copies: f.copies, Syslog: f.syslog}
	for _, s := range f.streams {
		if !s.seeking {
			saved.Streams = append(saved.Streams, savedStream{s.streamKey, savedStamp(s.last)})
		}
	}
	text, _ := json.Marshal(saved) // these types cannot fail
	return string(text), true
}

// restore continues from a cursor. An empty one, or an error, leaves the look-back.
func (f *follower) restore(encoded string) error {
	if encoded == "" {
		return nil
	}
	var saved savedPosition
	if err := json.Unmarshal([]byte(encoded), &saved); err != nil {
		return fmt.Errorf("the saved position is unreadable: %w", err)
	}
	if saved.Version != positionVersion {
		return fmt.Errorf("the saved position has version %d, not %d", saved.Version, positionVersion)
	}
	f.latest, f.copies, f.syslog = journalfile.Stamp(saved.Latest), saved.Copies, saved.Syslog
	for _, s := range saved.Streams {
		f.streams = append(f.streams, &stream{streamKey: s.streamKey, last: journalfile.Stamp(s.Last)})
	}
	return nil
}
