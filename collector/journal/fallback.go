package journal

import (
	"cmp"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	// maxLag is how far syslog may be ahead of a journal that is still written.
	maxLag = time.Minute
	// maxSilence is longer than a running node leaves its system log alone.
	maxSilence = 24 * time.Hour

	keepJournal = "check that journald runs, and that `Storage=` in /etc/systemd/journald.conf is not `none`; " +
		"in a pod, that the host's /var/log and /run/log are mounted"
)

// Syslog reads the text files of a syslog daemon, for one goroutine.
type Syslog interface {
	// Written returns when they were last written, or zero if there are none.
	Written() time.Time
	// Start begins at the sink's position, or else at since. With bySender, a
	// line's source names its program as the journal would, not its file.
	Start(sink model.Sink, since, now time.Time, bySender bool)
	// Step reads and commits one batch, and reports whether that was all there is.
	Step(now time.Time) (caughtUp bool)
	Stop()
}

// fallback decides whether the journal is the host's system log, and reads
// syslog while it is not. It is syslog's sink, so that both share one position.
type fallback struct {
	model.Sink
	config   Config
	journal  *follower
	bySender bool

	// lack says why the journal will not do.
	lack string
	// isExcused says that the host need not have a system log now.
	isExcused bool
	// judged is the newest entry as of judgedAt, and soundAt the last time with no lack.
	judged            journalfile.Stamp
	judgedAt, soundAt time.Time

	isReading bool
	reported  model.SourceStatus
}

// step must follow the journal's own, or a line in both could be read twice.
func (f *fallback) step(now time.Time) (caughtUp bool) {
	if f.config.Syslog == nil {
		return true
	}
	newest := f.journal.newest()
	if now.Sub(f.judgedAt) >= listInterval || newest != f.judged && (f.lack != "" || f.isReading || newest.Realtime == 0) {
		f.judge(newest, now)
	}
	return !f.isReading || f.config.Syslog.Step(now)
}

func (f *fallback) judge(newest journalfile.Stamp, now time.Time) {
	if f.lack == "" && !f.judgedAt.IsZero() {
		f.soundAt = now
	}
	f.judged, f.judgedAt = newest, now
	boot := hostfs.ReadBoot(f.config.Procfs, now)
	isCurrent := func(written time.Time) bool { return written.After(boot.Time) && now.Sub(written) < maxSilence }
	switch {
	case newest.Realtime == 0 && f.journal.status.State == model.SourceAbsent:
		f.lack = f.journal.status.Detail
	case newest.Realtime == 0:
		f.lack = "the journal is empty"
	case newest.Boot.String() != boot.ID && !isCurrent(newest.Time()):
		// The IDs also differ where the node is a container.
		f.lack = "the journal ends at " + newest.Time().Format(time.RFC3339)
	default:
		f.lack = ""
	}
	var written time.Time
	if f.lack != "" || now.Sub(newest.Time()) > maxLag {
		written = f.config.Syslog.Written()
	}
	switch wanted := isCurrent(written) && (f.lack != "" || written.Sub(newest.Time()) > maxLag); {
	case !wanted:
		if f.stop(); f.lack == "" {
			f.Commit("") // what syslog gets from now on is read in the journal
		}
	case !f.isReading:
		since := model.Later(now.Add(-f.journal.lookBack), newest.Time().Add(time.Microsecond))
		f.isReading = true
		f.config.Syslog.Start(f, since, now, f.bySender)
	}
	// A journal can be out of sight for a moment while it is flushed or vacuumed.
	f.isExcused = f.lack != "" && !f.isReading && (boot.IsRecent(now) || now.Sub(f.soundAt).Abs() < creationTime || !f.config.IsNode())
}

func (f *fallback) stop() {
	if f.isReading {
		f.config.Syslog.Stop()
	}
	f.isReading = false
}

// status is that of the system log, wherever it is.
func (f *fallback) status() model.SourceStatus {
	own := f.journal.status
	switch {
	case own.State == model.SourceFailing:
		return own
	case f.isReading && (f.lack != "" || f.reported.State == model.SourceOK):
		detail := cmp.Or(f.lack, "the journal lags behind syslog") + "; " + f.reported.Detail
		return model.SourceStatus{State: f.reported.State, Detail: detail}
	case f.lack == "":
		return own
	case f.isExcused:
		return model.SourceStatus{State: model.SourceAbsent, Detail: f.lack}
	}
	return model.SourceStatus{State: model.SourceFailing, Detail: f.lack + ", and nothing writes to /var/log/syslog or /var/log/messages, " +
		"so the kernel's and the kubelet's messages are unseen: " + keepJournal}
}

// Status implements model.Sink.
func (f *fallback) Status(state model.SourceState, detail string) {
	f.reported = model.SourceStatus{State: state, Detail: detail}
}

// Position implements model.Sink.
func (f *fallback) Position() string { return f.journal.syslog }

// Commit leaves the commit to the end of the journal's step.
func (f *fallback) Commit(position string) {
	if position != f.journal.syslog {
		f.journal.syslog, f.journal.moved = position, true
	}
}

// newest returns the last entry of the system journal, or zero if it has none.
func (f *follower) newest() (newest journalfile.Stamp) {
	for _, s := range f.streams {
		if strings.HasPrefix(s.Name, "user-") {
			continue
		}
		// The last that was read stands for those that have just been vacuumed.
		if len(s.files) > 0 && s.last.Realtime > newest.Realtime {
			newest = s.last
		}
		for _, listed := range s.files {
			if listed.header.Entries > 0 && listed.header.Tail.Realtime > newest.Realtime {
				newest = listed.header.Tail
			}
		}
	}
	return newest
}
