// Package scan reads one log, in any of its forms, and finds what the signatures
// see in it.
//
// Text is cut into chunks that are searched side by side. Only the lines that
// hold a signature's literal are parsed, and the few that show a host, a boot or
// the time. One goroutine then takes each chunk's records in order and keeps
// what depends on earlier lines, so the result is the same on any number of cores.
package scan

import (
	"fmt"
	"hash/maphash"
	"io"
	"runtime"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// Scanner reads logs. It is safe for concurrent use.
type Scanner struct {
	matcher    *signature.Matcher
	extraUnits []string
	seed       maphash.Seed
}

// New returns a scanner that also reads the lines of extraUnits.
func New(matcher *signature.Matcher, extraUnits []string) *Scanner {
	return &Scanner{matcher: matcher, extraUnits: extraUnits, seed: maphash.MakeSeed()}
}

// Log is a file to read.
type Log struct {
	Path     string
	Place    layout.Place
	Modified time.Time
	// Emit receives the hits in the order of the file.
	Emit func(timeline.Hit)
}

// Result accounts for one log. It has no tracks if nothing in it was understood.
type Result struct {
	Lines    int64
	Tracks   []*timeline.Track
	Warnings []string
	// Leftovers are what the log holds besides its own lines.
	Leftovers []Leftover
	// OfNode is set if any line was seen to come from a part of a node.
	OfNode bool
	// Err is what ended the reading early.
	Err error
}

func (r *Result) warnOfUnreadable(messages int) {
	if messages > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("messages that are damaged or too large to read: %d", messages))
	}
}

// A record is what one line, or one part of a line, adds to the analysis.
type record struct {
	// number counts from the start of the chunk.
	number       int
	form         logline.Form
	clock, inner logline.Clock
	// mention is a date in the message that agrees with a yearless clock.
	mention logline.Clock
	// fromKubelet marks an inner clock that is in the host's zone.
	fromKubelet bool
	ofNode      bool
	origin      origin
	// named is the node that the message calls its own.
	named  string
	bootID string
	// phase is known in the first chunk of a numbered log.
	phase logline.Phase
	entry *bootClue

	fraction     time.Duration
	digest       uint64
	observations []model.Observation
}

// fractionOf is how far into a clock's whole second a message says it was written.
func fractionOf(clock, message logline.Clock) time.Duration {
	outer, inner := time.Duration(clock.Nanos)%time.Minute, time.Duration(message.Nanos)%time.Minute
	if clock.Kind < logline.Yearless || message.Kind < logline.Yearless || inner.Truncate(time.Second) != outer {
		return 0
	}
	return inner - outer
}

// origin tells apart the sources that one file mixes.
type origin struct {
	host string
	lead logline.Lead
}

// placeholder is the time at which lines are matched. The timeline moves what
// they give to the real one.
var placeholder = time.Unix(1e9, 0).UTC()

func (s *Scanner) match(line *model.Line, into *record) {
	line.Stamp, line.Source = model.Stamp{Time: placeholder}, ""
	var found []model.Observation
	s.matcher.Match(line, func(observation model.Observation) { found = append(found, observation) })
	if into.observations = found; len(found) > 0 {
		// A digest of 0 would say that the line has no copies.
		into.digest = maphash.Bytes(s.seed, line.Text) | 1
	}
}

// maxInFlight bounds the memory of one file on a machine with many cores.
const maxInFlight = 32

// Text reads a log of lines, whose start gave the profile.
func (s *Scanner) Text(log Log, profile Profile, text io.Reader) Result {
	log.Place.Writer = profile.writerIn(log.Place)
	folder := newFolder(log)
	chunker := plaintext.Chunker{Text: text, Continues: profile.continues()}
	searchers := newWorkerPool(min(runtime.GOMAXPROCS(0), maxInFlight))
	defer searchers.close()
	var inFlight []chan *chunk
	// spare is a folded chunk's records, for the next chunk to fill.
	var spare []record
	var found leftovers
	unreadable := 0
	foldOldest := func() {
		done := <-inFlight[0]
		inFlight = inFlight[1:]
		for _, leftover := range done.leftovers {
			leftover.Line += folder.lines
			found.add(leftover)
		}
		unreadable += done.unreadable
		folder.fold(done.records, done.lines)
		spare = done.records[:0]
	}
	for first := true; ; first = false {
		data, err := chunker.Next()
		if err != nil {
			break
		}
		searched := make(chan *chunk, 1)
		c := &chunk{scanner: s, log: &log, profile: &profile, thorough: first, isLast: chunker.AtEnd(), records: spare}
		spare = nil
		searchers.run(func() {
			c.search(plaintext.Clean(data))
			plaintext.Release(data)
			searched <- c
		})
		if inFlight = append(inFlight, searched); len(inFlight) > min(2*runtime.GOMAXPROCS(0), maxInFlight) {
			foldOldest()
		}
	}
	for len(inFlight) > 0 {
		foldOldest()
	}
	result := folder.finish(chunker.Err())
	result.Leftovers = found
	result.warnOfUnreadable(unreadable)
	if chunker.Cut > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("lines cut at the limit of %d MiB: %d", plaintext.MaxLine>>20, chunker.Cut))
	}
	return result
}
