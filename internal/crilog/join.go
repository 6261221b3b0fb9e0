package crilog

// MaxMessage is the most that is kept of a message that came in fragments.
const MaxMessage = 64 << 10

// Joiner puts the fragments of one container's messages together. The streams
// interleave, so each is joined on its own. The zero value is ready to use.
type Joiner struct {
	// begun holds each stream's unfinished message, if it is marked Partial.
	begun [2]Entry
}

// Add takes the next entry and returns a message if that entry completes one.
// The message has the time of its first fragment, and its text is valid until
// the next call.
func (j *Joiner) Add(entry Entry) (message Entry, complete bool) {
	begun := &j.begun[entry.Stream]
	if !begun.Partial {
		if !entry.Partial {
			return entry, true
		}
		*begun = Entry{Time: entry.Time, Stream: entry.Stream, Text: begun.Text[:0]}
	}
	kept := min(len(entry.Text), MaxMessage-len(begun.Text))
	begun.Text = append(begun.Text, entry.Text[:kept]...)
	begun.Truncated = begun.Truncated || kept < len(entry.Text)
	begun.Partial = entry.Partial
	if entry.Partial {
		return Entry{}, false
	}
	return *begun, true
}

// Pending reports whether a message of stream is waiting for its end.
func (j *Joiner) Pending(stream Stream) bool { return j.begun[stream].Partial }

// Trim frees the memory of the messages that are complete, and returns how many
// bytes the unfinished ones hold.
func (j *Joiner) Trim() (held int) {
	for stream := range j.begun {
		if !j.begun[stream].Partial {
			j.begun[stream].Text = nil
		}
		held += cap(j.begun[stream].Text)
	}
	return held
}

// Flush returns a message that never got its end, such as a dying program's last
// words. Call it until there is none.
func (j *Joiner) Flush() (message Entry, found bool) {
	for stream := range j.begun {
		if begun := &j.begun[stream]; begun.Partial {
			begun.Partial = false
			return *begun, true
		}
	}
	return Entry{}, false
}
