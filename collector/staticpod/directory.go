package staticpod

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/localfile"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
)

// How long an entry must stay as it is before it is believed. Editors make files
// that last for milliseconds, and an installer deletes a manifest, creates it
// empty and only then writes it.
const (
	writtenSettle = 400 * time.Millisecond
	removedSettle = time.Second
	emptySettle   = 2 * time.Second
	// longestSettle keeps a file that never rests from hiding itself or others.
	longestSettle = 2200 * time.Millisecond
)

// directory is the settled view of the static-pod directory.
type directory struct {
	root hostfs.Root
	// configured is the staticPodPath. path is the same, unless that names a file.
	configured, path string

	exists   bool
	modified time.Time
	settled  map[string]*file
	pending  map[string]*pending
	// hasSettled is false until the first scan has been believed.
	hasSettled bool
	// unlisted counts the entries past maxFiles.
	unlisted int
	// known names the files that the history has pods for. They come first where a limit is reached.
	known map[string]bool
	// sameDevice compares the file systems of two real paths.
	sameDevice func(a, b string) bool
}

type file struct {
	stat stat
	content
	// since is when it got its present content.
	since time.Time
}

func (f *file) isUnexamined() bool { return f != nil && f.document != nil && f.document.Unexamined }

// pending is an entry that differs from its settled state.
type pending struct {
	stat       stat
	first, due time.Time
	// blinked says that the entry was seen missing on the way.
	blinked bool
	// isRetry says that it is unchanged, but that there is now room to read it.
	isRetry bool
}

// changes is one step from a settled view to the next.
type changes struct {
	// at is when the first of them was noticed.
	at       time.Time
	files    []change
	oversize int
}

// change has no before for a new file, and no after for a removed one.
type change struct {
	name          string
	before, after *manifest.Document
	blinked       bool
}

// added reports whether the file with this name is new.
func (step *changes) added(name string) bool {
	return slices.ContainsFunc(step.files, func(c change) bool { return c.name == name && c.before == nil })
}

// removed reports whether the file with this name has gone.
func (step *changes) removed(name string) bool {
	return slices.ContainsFunc(step.files, func(c change) bool { return c.name == name && c.after == nil })
}

func newDirectory(root hostfs.Root, configured string) *directory {
	return &directory{
		root: root, configured: configured, path: configured,
		settled: map[string]*file{}, pending: map[string]*pending{}, sameDevice: sameDevice,
	}
}

// scan lists the directory, and returns the changes that have settled, if any.
// They settle together, or a rename would look like a copy for a moment.
func (d *directory) scan(now time.Time) (*changes, error) {
	stats, err := d.listing()
	if err != nil {
		return nil, err
	}
	for name := range d.settled {
		d.note(name, stats[name], now)
	}
	for name := range d.pending {
		d.note(name, stats[name], now)
	}
	for name, found := range stats {
		d.note(name, found, now)
	}
	if len(d.pending) == 0 && d.hasSettled || now.Before(d.dueAt()) {
		return nil, nil
	}
	return d.settle(now)
}

func (d *directory) note(name string, found stat, now time.Time) {
	var believed stat
	if settled := d.settled[name]; settled != nil {
		believed = settled.stat
	}
	p := d.pending[name]
	switch {
	case found.equal(believed) && (p == nil || !p.isRetry):
		delete(d.pending, name)
		return
	case p == nil:
		p = &pending{first: now}
		d.pending[name] = p
	case found.equal(p.stat):
		return
	}
	p.stat, p.blinked = found, p.blinked || !found.exists()
	switch {
	case !manifest.IsRead(name):
		p.due = now
	case !found.exists():
		p.due = now.Add(removedSettle)
	default:
		wait := writtenSettle
		if found.info.Size() == 0 && found.info.Mode().IsRegular() {
			wait = emptySettle
		}
		if !d.hasSettled {
			wait -= max(now.Sub(changeTime(found.info)), 0) // it has been resting since before the start
		}
		p.due = now.Add(wait)
	}
}

// dueAt returns when the pending entries are to be believed.
func (d *directory) dueAt() (due time.Time) {
	var latest time.Time
	for _, p := range d.pending {
		if p.due.After(due) {
			due = p.due
		}
		if limit := p.first.Add(longestSettle); latest.IsZero() || limit.Before(latest) {
			latest = limit
		}
	}
	return model.Earlier(due, latest)
}

// wait shortens interval to when something is due.
func (d *directory) wait(now time.Time, interval time.Duration) time.Duration {
	if len(d.pending) == 0 {
		return interval
	}
	return min(interval, d.dueAt().Sub(now))
}

// settle believes the entries that are due: all of them or, after an error, none.
func (d *directory) settle(now time.Time) (*changes, error) {
	step, b, loaded := &changes{at: now}, d.budget(), map[string]content{}
	for _, name := range d.readingOrder(slices.Collect(maps.Keys(d.pending))) {
		p := d.pending[name]
		if now.Before(p.due) && now.Before(p.first.Add(longestSettle)) {
			continue
		}
		c := change{name: name, blinked: p.blinked}
		if p.stat.exists() {
			var err error
			if loaded[name], err = d.load(name, p.stat, b); errors.Is(err, fs.ErrNotExist) || errors.Is(err, localfile.ErrNotRegular) {
				return nil, nil // it has just changed again, which the next scan shows
			} else if err != nil {
				return nil, err
			}
			c.after = loaded[name].document
		}
		step.at, step.files = model.Earlier(step.at, p.first), append(step.files, c)
	}
	slices.SortFunc(step.files, func(a, b change) int { return strings.Compare(a.name, b.name) })
	for i := range step.files {
		c := &step.files[i]
		d.apply(c, loaded[c.name], now)
		if c.after != nil && c.after.Unexamined {
			step.oversize++
		}
	}
	d.hasSettled = true
	d.retryDeferred(now)
	return step, nil
}

// retryDeferred has the next scan read the files for which there is room again.
func (d *directory) retryDeferred(now time.Time) {
	b := d.budget()
	for name, f := range d.settled {
		if f.isDeferred && d.pending[name] == nil && b.fits(f.cost) {
			b.used += f.cost
			d.pending[name] = &pending{stat: f.stat, first: now, due: now, isRetry: true}
		}
	}
}

func (d *directory) apply(c *change, loaded content, now time.Time) {
	found, before := d.pending[c.name].stat, d.settled[c.name]
	delete(d.pending, c.name)
	delete(d.settled, c.name)
	if before != nil {
		c.before = before.document
	}
	if !found.exists() {
		return
	}
	after := &file{stat: found, content: loaded, since: model.Earlier(changeTime(found.info), now)}
	if c.before != nil && c.after != nil && c.before.Text == c.after.Text && c.before.Rejection == c.after.Rejection {
		after.since = before.since // only touched
	}
	d.settled[c.name] = after
}

func (d *directory) list() []manifest.File {
	files := make([]manifest.File, 0, len(d.settled))
	for name, f := range d.settled {
		files = append(files, manifest.File{Name: name, Document: f.document, Size: f.stat.info.Size(), Modified: f.stat.info.ModTime(), Since: f.since})
	}
	return files
}

// at returns the settled file with the given host path, or nil.
func (d *directory) at(hostPath string) *file {
	if path.Dir(hostPath) != d.path {
		return nil
	}
	return d.settled[path.Base(hostPath)]
}

// unseen says what part of the directory was not examined, if any.
func (d *directory) unseen() string {
	if d.unlisted > 0 {
		return fmt.Sprintf("%s has %d entries beyond the limit of %d, which are not examined", d.path, d.unlisted, maxFiles)
	}
	first, reason := "", ""
	for name, f := range d.settled {
		if f.isUnexamined() && (first == "" || name < first) {
			if first, reason = name, cmp.Or(f.stat.broken, "it is too large"); f.isDeferred {
				reason = fmt.Sprintf("the files together are beyond the limit of %d MiB", maxMemory>>20)
			}
		}
	}
	if first == "" {
		return ""
	}
	return fmt.Sprintf("%s is not examined: %s", path.Join(d.path, first), reason)
}
