package journalfile

import (
	"bytes"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	// A journal that begins within stillBooting of the boot holds the boot's noise.
	stillBooting = 5 * time.Minute
	// journald starts within journaldStart of a machine's boot. If it starts
	// later, it was restarted or it runs in a container.
	journaldStart = time.Minute
	// containerStart is how long a container's systemd may take to reach its
	// first targets.
	containerStart = 2 * time.Minute
)

// Boots finds the starts of boots in one machine's entries, given in order. The
// zero value is ready to use.
//
// A boot began at an entry's time less its monotonic time. In a container the
// monotonic clock is the host's, so there it began with journald's first entry,
// once PID 1 has shown that this was more than a restart of journald.
type Boots struct {
	seen    []ID
	current ID
	// candidate is the first entry of what may be a container's boot.
	candidate Stamp
}

// Resume says that the entries up to here, of that boot, were read before.
func (b *Boots) Resume(boot ID) {
	const remembered = 16
	if b.current = boot; boot != (ID{}) && !slices.Contains(b.seen, boot) {
		b.seen = append(b.seen[max(len(b.seen)-remembered, 0):], boot)
	}
}

// Observe takes every entry, whoever wrote it, and returns an event for the one
// that shows a boot, or else nil. The event names no node.
func (b *Boots) Observe(e *Entry) *model.Event {
	if e.Boot == b.current || e.Boot == (ID{}) {
		// A soft reboot keeps the boot's ID, and so may a container's restart.
		if b.candidate.Realtime == 0 && e.FromJournald() && microseconds(e.Monotonic) > stillBooting {
			if message, _ := e.Message(); string(message) == "Journal started" {
				b.candidate = e.Stamp
			}
		}
		if b.candidate.Realtime == 0 || !b.confirms(e) {
			return nil
		}
		began := b.candidate.Time()
		b.candidate = Stamp{}
		return bootEvent(b.current, began)
	}
	rebooted, known := len(b.seen) > 0, slices.Contains(b.seen, e.Boot)
	b.Resume(e.Boot)
	b.candidate = Stamp{}
	uptime := microseconds(e.Monotonic)
	switch {
	case known || e.Realtime == 0:
	case e.FromJournald() && uptime > journaldStart:
		b.candidate = e.Stamp
	case rebooted || uptime > 0 && uptime <= stillBooting:
		return bootEvent(e.Boot, e.Time().Add(-uptime))
	}
	return nil
}

func (b *Boots) confirms(e *Entry) bool {
	if microseconds(e.Monotonic)-microseconds(b.candidate.Monotonic) > containerStart {
		b.candidate = Stamp{}
		return false
	}
	if !e.Init {
		return false
	}
	message, err := e.Message()
	target, ok := bytes.CutPrefix(message, []byte("Reached target "))
	// Versions differ in whether they give a unit's name or its description.
	return err == nil && ok && slices.ContainsFunc(
		[]string{"sysinit.target", "System Initialization", "basic.target", "Basic System"},
		func(name string) bool { return bytes.HasPrefix(target, []byte(name)) })
}

func microseconds(count uint64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(min(count, uint64(century/time.Microsecond))) * time.Microsecond
}

func bootEvent(boot ID, began time.Time) *model.Event {
	return &model.Event{
		Stamp:    model.Stamp{Time: began},
		Kind:     model.Boot,
		Subject:  boot.String(),
		Evidence: model.Evidence{Time: began, Source: "journal", Text: "-- Boot " + boot.String() + " --"},
	}
}
