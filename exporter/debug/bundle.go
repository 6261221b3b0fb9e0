package debug

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	// bundleTimeout allows for a struggling disk, and for a slow link.
	bundleTimeout = 5 * time.Minute
	// maxHeldBytes is how much of earlier bundles slow clients may keep in memory
	// while another is made. Beyond it they get evictionGrace to finish.
	maxHeldBytes  = 8 << 20
	evictionGrace = 5 * time.Second
)

// bundleCommand saves a bundle for root alone, under a new name, and only if it came whole.
func bundleCommand(socket string) string {
	return "sudo sh -c " + safetext.ShellQuote("f=$(mktemp nodediag-XXXXXX) && curl -fsS --unix-socket "+safetext.ShellQuote(socket)+
		" http://localhost/debug/bundle -o $f && mv -nv $f $f.tar.gz")
}

func (v *view) bundle(w http.ResponseWriter, r *http.Request) {
	describe := func() {
		w.Header().Set("Content-Type", "application/gzip")
		w.Header().Set("Content-Disposition", `attachment; filename="nodediag-bundle.tar.gz"`)
	}
	if r.Method == http.MethodHead {
		describe()
		return
	}
	// A connection whose deadline cannot be moved is closed, and so holds nothing.
	connection := http.NewResponseController(w)
	_ = connection.SetWriteDeadline(time.Now().Add(bundleTimeout))
	made, err := v.bundles.make(v.config.Bundle)
	if err != nil {
		http.Error(w, "cannot write a bundle: "+err.Error(), http.StatusInternalServerError)
		return
	}
	defer v.bundles.hold(made, func() { _ = connection.SetWriteDeadline(time.Now()) })()
	describe()
	// The length keeps half an archive from passing for a whole one.
	w.Header().Set("Content-Length", strconv.Itoa(made.size))
	for _, chunk := range made.chunks {
		if _, err := w.Write(chunk); err != nil {
			if v.config.Logger != nil {
				v.config.Logger.WithError(err).Warn("A client did not take the whole of its bundle")
			}
			return
		}
	}
}

// bundles makes one bundle at a time, since that is the costliest thing the agent
// does. It is made in memory, so no client sets the pace for another.
type bundles struct {
	making singleflight.Group
	mu     sync.Mutex
	// sending is oldest first.
	sending []*download
}

// download is a bundle on its way to one client.
type download struct {
	bundle *spool
	abort  func()
	done   chan struct{}
}

// make returns a new bundle, or the one that is being made.
func (b *bundles) make(write func(io.Writer) error) (*spool, error) {
	made, err, _ := b.making.Do("", func() (any, error) {
		b.evict()
		made := &spool{}
		return made, write(made)
	})
	return made.(*spool), err
}

// hold counts a bundle as in use until release is called. Until then abort may be.
func (b *bundles) hold(bundle *spool, abort func()) (release func()) {
	d := &download{bundle, abort, make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sending = append(b.sending, d)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.sending = slices.DeleteFunc(b.sending, func(other *download) bool { return other == d })
		close(d.done)
	}
}

// evict ends the oldest downloads until the rest are within maxHeldBytes.
func (b *bundles) evict() {
	grace, cancel := context.WithTimeout(context.Background(), evictionGrace)
	defer cancel()
	for oldest := b.excess(); oldest != nil; oldest = b.excess() {
		select {
		case <-oldest.done:
		case <-grace.Done():
			b.abort(oldest)
			<-oldest.done
		}
	}
}

// abort spares a download that has ended, whose connection may have a new request.
func (b *bundles) abort(d *download) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.Contains(b.sending, d) {
		d.abort()
	}
}

// excess returns the oldest download if too much is held, and otherwise nil.
func (b *bundles) excess() *download {
	b.mu.Lock()
	defer b.mu.Unlock()
	held, counted := 0, map[*spool]bool{}
	for _, d := range b.sending {
		if !counted[d.bundle] {
			held, counted[d.bundle] = held+d.bundle.size, true
		}
	}
	if held <= maxHeldBytes {
		return nil
	}
	return b.sending[0]
}

// spool is a buffer that grows without copying, which would double its peak.
type spool struct {
	chunks [][]byte
	size   int
}

func (s *spool) Write(data []byte) (int, error) {
	const chunkSize = 64 << 10
	for rest := data; len(rest) > 0; {
		if s.size%chunkSize == 0 {
			s.chunks = append(s.chunks, make([]byte, 0, chunkSize))
		}
		last := &s.chunks[len(s.chunks)-1]
		n := min(len(rest), chunkSize-len(*last))
		*last, rest, s.size = append(*last, rest[:n]...), rest[n:], s.size+n
	}
	return len(data), nil
}
