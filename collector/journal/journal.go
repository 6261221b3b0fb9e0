// Package journal follows the systemd journal, and passes on the messages of the
// node's own components.
//
// It reads each entry once, across rotation, the flush from /run to /var and its
// own restarts. What was vacuumed or damaged before its turn is counted as a gap
// when the next entry shows how much is missing.
//
// On a host that keeps no journal, the source reads syslog's files instead.
package journal

import (
	"context"
	"fmt"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/sleep"
)

// DefaultLookBack is how far back reading starts without a saved position.
const DefaultLookBack = 15 * time.Minute

const (
	// journald announces writes to inotify only after a quarter of a second or more.
	// Reading the active files' headers is as soon on average, and needs no watches.
	pollInterval   = 500 * time.Millisecond
	statusInterval = model.StatusInterval / 2
)

// Reader names a way to read journal files.
type Reader string

// Libsystemd needs a binary that was built with cgo and the tag sdjournal.
const (
	Native     Reader = "native"
	Libsystemd Reader = "libsystemd"
)

// Config says what to read.
type Config struct {
	Root hostfs.Root
	// Reader is Native if empty.
	Reader Reader
	// LookBack is DefaultLookBack if zero.
	LookBack time.Duration
	// ExtraUnits are units or identifiers to read beside the node's components.
	ExtraUnits []string
	// Syslog is read while the journal is missing or out of date. If it is nil,
	// the source judges only the journal's files.
	Syslog Syslog
	// IsNode reports whether the host must have a system log. It goes with Syslog.
	IsNode func() bool
	// Procfs is the host's /proc, which tells the current boot. It may be empty.
	Procfs string
}

// Validate says what is wrong with c, without looking at the node.
func (c Config) Validate() error {
	if c.LookBack < 0 {
		return fmt.Errorf("the journal's look-back is negative: %s", c.LookBack)
	}
	_, err := c.Reader.opener()
	return err
}

// New returns the journal source.
func New(config Config) model.Source { return source{config} }

type source struct{ config Config }

func (s source) Run(ctx context.Context, sink model.Sink) error {
	feed, err := newFeed(s.config, sink, time.Now())
	if err != nil {
		return err
	}
	defer feed.close()
	for ctx.Err() == nil {
		if caughtUp := feed.step(time.Now()); caughtUp {
			sleep.For(ctx, sleep.Aligned(pollInterval))
		}
	}
	return nil
}
