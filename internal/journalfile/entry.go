package journalfile

import (
	"bytes"
	"math"
	"time"
)

// MaxMessage is the size of the largest message that is read. journald itself
// splits a service's output at 48 KiB.
const MaxMessage = 1 << 20

// Stamp places an entry in the journal.
type Stamp struct {
	Seqnum uint64
	// Realtime counts microseconds since 1970, and Monotonic since Boot began.
	Realtime, Monotonic uint64
	Boot                ID
	// Hash is a digest of the fields, the same in every copy of the entry.
	Hash uint64
}

// Time is when journald received the entry, in UTC.
func (s *Stamp) Time() time.Time {
	return time.UnixMicro(int64(min(s.Realtime, math.MaxInt64))).UTC()
}

// Sender is what an entry says of who logged it. The sender chooses Identifier;
// journald vouches for the rest.
type Sender struct {
	Unit, Identifier, Transport string
	// Init is set for PID 1, and Unprivileged for a user other than root.
	Init, Unprivileged bool
	// InPod is set for a process in a pod's cgroup, and Relayed for a
	// container's output that its runtime passed on.
	InPod, Relayed bool
}

// Entry holds those fields of a journal entry that diagnosis uses.
type Entry struct {
	Stamp
	Sender
	Hostname string
	// AfterDamage is set if a part of the file just before could not be read.
	AfterDamage bool

	message []byte
	// pending is the reader that has yet to fetch the message.
	pending *Reader
}

// Message returns the MESSAGE field, which a Reader fetches only when asked. It
// is valid until the next entry or message is read with the same Buffers.
func (e *Entry) Message() ([]byte, error) {
	if e.pending != nil {
		message, err := e.pending.fetchMessage()
		if err != nil {
			return nil, err
		}
		e.message, e.pending = message, nil
	}
	return e.message, nil
}

type fieldKind uint8

const (
	fieldIgnored fieldKind = iota
	fieldMessage
	fieldUnit
	fieldIdentifier
	fieldTransport
	fieldHostname
	fieldInit
	fieldUnprivileged
	fieldInPod
	fieldRelayed
	// fieldPacked is a large compressed field, whose name is not known yet.
	fieldPacked
)

// field is what one NAME=value contributes to an Entry.
type field struct {
	kind fieldKind
	text string
}

// maxName is the longest unit, identifier or host name that is kept whole.
const maxName = 256

// names hands out one string for each name, so that a repeat costs no allocation.
type names map[string]string

func (n *names) intern(name []byte) string {
	const limit = 512
	name = name[:min(len(name), maxName)]
	if known, ok := (*n)[string(name)]; ok {
		return known
	}
	if *n == nil || len(*n) >= limit {
		*n = names{}
	}
	text := string(name)
	(*n)[text] = text
	return text
}

func (n *names) parseField(name, value []byte) field {
	when := func(holds bool, kind fieldKind) field {
		if holds {
			return field{kind: kind}
		}
		return field{}
	}
	switch string(name) {
	case "MESSAGE":
		return field{kind: fieldMessage}
	case "_SYSTEMD_UNIT":
		return field{fieldUnit, n.intern(value)}
	case "SYSLOG_IDENTIFIER":
		return field{fieldIdentifier, n.intern(value)}
	case "_TRANSPORT":
		return field{fieldTransport, n.intern(value)}
	case "_HOSTNAME":
		return field{fieldHostname, n.intern(value)}
	case "_PID":
		return when(string(value) == "1", fieldInit)
	case "_UID":
		return when(string(value) != "0", fieldUnprivileged)
	case "_SYSTEMD_CGROUP":
		return when(bytes.Contains(value, []byte("kubepods")), fieldInPod)
	case "CONTAINER_ID_FULL":
		return field{kind: fieldRelayed}
	}
	return field{}
}

func (e *Entry) apply(f *field) {
	switch f.kind {
	case fieldUnit:
		e.Unit = f.text
	case fieldIdentifier:
		e.Identifier = f.text
	case fieldTransport:
		e.Transport = f.text
	case fieldHostname:
		e.Hostname = f.text
	case fieldInit:
		e.Init = true
	case fieldUnprivileged:
		e.Unprivileged = true
	case fieldInPod:
		e.InPod = true
	case fieldRelayed:
		e.Relayed = true
	case fieldIgnored, fieldMessage, fieldPacked:
	}
}
