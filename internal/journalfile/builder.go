package journalfile

import (
	"bytes"
	"strconv"
)

// Builder makes entries from named fields, as journalctl's export and JSON
// forms give them. The zero value is ready to use.
type Builder struct {
	entry Entry
	names names
}

// Reset starts the next entry.
func (b *Builder) Reset() { b.entry = Entry{message: b.entry.message[:0]} }

// Entry returns what was set since the last Reset, and is valid until the next.
func (b *Builder) Entry() *Entry { return &b.entry }

// Set adds a field, and keeps neither slice. It ignores the fields that an Entry
// has no place for, and leaves a malformed number or ID at zero.
func (b *Builder) Set(name, value []byte) {
	switch string(name) {
	case "MESSAGE":
		b.entry.message = append(b.entry.message[:0], value[:min(len(value), MaxMessage)]...)
	case "__REALTIME_TIMESTAMP":
		b.entry.Realtime = parseNumber(value, 10)
	case "__MONOTONIC_TIMESTAMP":
		b.entry.Monotonic = parseNumber(value, 10)
	case "_BOOT_ID":
		b.setBoot(value)
	case "__CURSOR":
		b.setCursor(value)
	default:
		parsed := b.names.parseField(name, value)
		b.entry.apply(&parsed)
	}
}

// setCursor takes from a cursor the parts that other fields may not repeat.
func (b *Builder) setCursor(cursor []byte) {
	for part := range bytes.SplitSeq(cursor, []byte(";")) {
		if digits, ok := bytes.CutPrefix(part, []byte("i=")); ok {
			b.entry.Seqnum = parseNumber(digits, 16)
		} else if digits, ok := bytes.CutPrefix(part, []byte("x=")); ok {
			b.entry.Hash = parseNumber(digits, 16)
		} else if digits, ok := bytes.CutPrefix(part, []byte("b=")); ok {
			b.setBoot(digits)
		}
	}
}

func (b *Builder) setBoot(digits []byte) {
	var boot ID
	if boot.UnmarshalText(digits) == nil {
		b.entry.Boot = boot
	}
}

func parseNumber(digits []byte, base int) uint64 {
	number, err := strconv.ParseUint(string(digits), base, 64)
	if err != nil {
		return 0
	}
	return number
}
