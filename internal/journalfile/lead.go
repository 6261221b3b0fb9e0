package journalfile

import "bytes"

// lead is how an entry's list of data objects begins, and what those say. The list
// is in order of age, so one sender's entries differ only at its end.
type lead struct {
	items    []byte
	sender   Sender
	hostname string
}

// leads holds those of the last few senders, who take turns in a busy journal.
type leads struct {
	recent   [4]lead
	replaced int
}

// of returns a lead with which items begin, or else an empty one to fill.
func (l *leads) of(items []byte) *lead {
	for i := range l.recent {
		if known := &l.recent[i]; len(known.items) > 0 && bytes.HasPrefix(items, known.items) {
			return known
		}
	}
	l.replaced = (l.replaced + 1) % len(l.recent)
	oldest := &l.recent[l.replaced]
	*oldest = lead{items: oldest.items[:0]}
	return oldest
}
