// Package timeline merges what was found in many files into one stream of
// observations, in order of time and with one name for each node.
//
// Files are read once, and often say too little about themselves: a year, a zone
// or a node may be known only from a file that comes later. So observations
// arrive with their file's own readings, and are placed when all has been read.
package timeline

import (
	"time"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

// Track is those lines of one file that share a host and a clock. Its reader
// fills it in, and must be done with it before Timeline.Place.
type Track struct {
	Path     string
	Place    layout.Place
	Modified time.Time
	Role     Role
	// Host is what its lines' prefixes say, and Named what its messages say.
	Host, Named string

	// Kind says what readings count: see logline.Clock. A Yearless reading
	// moves on by YearStep at each year's end, and NoClock counts lines as seconds.
	Kind logline.ClockKind
	// First and Last are the lowest and the highest reading. FirstLine and LastLine have them.
	First, Last         int64
	FirstLine, LastLine int
	NewestFirst         bool
	// Opening is the phase that a numbered log begins in.
	Opening logline.Phase
	Clues

	node string
	// year, and zone or else shift, turn a reading into a time.
	year  int
	zone  *time.Location
	shift time.Duration
	// placed marks a track that others can be placed by, and guessed one whose
	// times are right only relative to each other.
	placed, guessed bool
	// isOlder marks a file of an archive that lies within a newer one.
	isOlder bool
}

// Role says what kind of file a track is of.
type Role uint8

const (
	// Log is a record of events.
	Log Role = iota
	// Objects is the cluster's state, which says when each condition began.
	Objects
	// Listing is the output of a command, taken to be from the end of the node's logs.
	Listing
	// Manifests carry no time.
	Manifests
)

// YearStep keeps every year of a Yearless track a leap year.
const YearStep = 4

// Clues are what a track's own lines give away about its clock.
type Clues struct {
	// Year is the real year of logline.LeapYear, or 0.
	Year int
	// LeapDay is a reading on 29 February, or 0.
	LeapDay int64
	// NotBefore and NotAfter come from journalctl's heading.
	NotBefore, NotAfter time.Time
	// Offset is the zone of the readings, if HasOffset.
	Offset    time.Duration
	HasOffset bool
	// Skew is how far the readings are ahead of the kubelet's own headers.
	Skew time.Duration
	// HostZone is a zone other than UTC that the host's programs wrote.
	HostZone time.Duration
	// Boot is the reading at which the host last booted, if HasBoot.
	Boot    int64
	HasBoot bool
	// An Uptime reading plus AnchorShift is a reading of Anchor.
	Anchor      *Track
	AnchorShift int64
}

// Hit is one observation in a file. Its stamp is replaced, its Since moves with
// the stamp, and evidence without a source is given the file and the line.
type Hit struct {
	Track   *Track
	Reading int64
	// Fraction is the part of a second that a reading in whole seconds lacks, if
	// the message shows it. It refines the time, and never the order.
	Fraction time.Duration
	// Line is for the evidence, and 0 keeps the evidence's own. Order counts up
	// through the file's lines, and Part through one line's observations.
	Line, Order, Part int
	// Digest is the same for each copy of a line, or 0 for what has no copies.
	Digest      uint64
	Observation model.Observation
}

// timeOf places a reading.
func (t *Track) timeOf(reading int64) time.Time {
	if t.Anchor != nil {
		return t.Anchor.timeOf(reading + t.AnchorShift)
	}
	moment := time.Unix(0, reading).UTC()
	if t.Kind == logline.Yearless {
		moment = moment.AddDate(t.year+(moment.Year()-logline.LeapYear)/YearStep-moment.Year(), 0, 0)
	}
	if t.zone != nil {
		year, month, day := moment.Date()
		hour, minute, second := moment.Clock()
		return time.Date(year, month, day, hour, minute, second, moment.Nanosecond(), t.zone).UTC()
	}
	return moment.Add(t.shift)
}

func (t *Track) start() time.Time { return t.timeOf(t.First) }
func (t *Track) end() time.Time   { return t.timeOf(t.Last) }

// hasTimes is false for a file that is no log and names no moment.
func (t *Track) hasTimes() bool { return t.Role == Log || t.Role == Objects && t.Last != 0 }
