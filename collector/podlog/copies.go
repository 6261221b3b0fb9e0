package podlog

import (
	"hash/maphash"
	"slices"
)

// copies recognises the lines that a syslog daemon wrote to several files. It
// remembers the last maxCopies lines at least, as hashes.
type copies struct {
	seed          maphash.Seed
	recent, older map[uint64]counts
}

const maxCopies = 4 * batchSize * len(syslogNames)

// counts says how often each file has had a line: one may be repeated in a second.
type counts [len(syslogNames)]uint16

// seen records a line of one file, and reports whether another had it first.
func (c *copies) seen(file int, line []byte) bool {
	key := maphash.Bytes(c.seed, line)
	had, ok := c.recent[key]
	if !ok {
		had = c.older[key]
	}
	if c.recent == nil || len(c.recent) >= maxCopies {
		c.recent, c.older = map[uint64]counts{}, c.recent
	}
	isCopy := had[file] < slices.Max(had[:])
	had[file]++
	c.recent[key] = had
	return isCopy
}
