// Package analyze diagnoses saved logs, manifests, cluster objects and bundles,
// with the signatures and the engine of the live agent.
//
// The packages below it each do one step: walk opens archives, plaintext cleans
// text, layout reads paths, scan, cluster and processes read the kinds of file,
// and timeline merges what they find.
package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// Options says what to analyse. Only Paths is required.
type Options struct {
	// Paths are files, directories and archives. "-" stands for Stdin.
	Paths []string
	Stdin io.Reader

	// Catalog and Matcher are the built-in ones by default.
	Catalog *catalog.Catalog
	Matcher *signature.Matcher
	Ignore  []model.Ignore
	// ExtraUnits are further units or identifiers whose lines are the node's.
	ExtraUnits []string

	// Since, Until and Nodes narrow the analysis.
	Since, Until time.Time
	Nodes        []string

	// Year is the year in which logs without one begin, and Zone the zone of logs
	// without one. Both override what would be worked out or assumed.
	Year int
	Zone *time.Location
	// Now bounds an assumed year. It is the present by default.
	Now time.Time

	// Progress is called a few times a second, from Run's own goroutine.
	Progress func(Progress)
	// OnMatch is called likewise, with all that the lines are found to mean.
	OnMatch func(Match)
}

// Match is what one line of a file means.
type Match struct {
	model.Observation
	Path string
	Line int
}

// Progress says how far an analysis is.
type Progress struct {
	// Bytes of TotalBytes have been read, counted as they lie on disk. What comes
	// from a pipe is not in the total.
	Bytes, TotalBytes int64
	// Path is the file or archive that is being read.
	Path string
}

// ErrNothingUnderstood means that no file was of a known kind. It is never a
// sign of health.
var ErrNothingUnderstood = errors.New("found no logs, manifests, cluster objects or bundles")

// Run reads everything once and reports on it. With ErrNothingUnderstood, the
// report's Input still says what was skipped.
func Run(ctx context.Context, options Options) (model.Report, error) {
	if err := options.complete(); err != nil {
		return model.Report{}, err
	}
	sources, err := walk.List(options.Paths, options.Stdin)
	if err != nil {
		return model.Report{}, err
	}
	gathered := newGathering(options)
	if err := readAll(ctx, sources, &options, gathered); err != nil {
		return model.Report{}, err
	}
	return gathered.conclude(ctx)
}

func (o *Options) complete() error {
	const firstYear, lastYear = 1971, 2150
	switch {
	case len(o.Paths) == 0:
		return errors.New("no path to analyse")
	case o.Year != 0 && (o.Year < firstYear || o.Year > lastYear):
		return fmt.Errorf("--year: %d is not a year between %d and %d", o.Year, firstYear, lastYear)
	case !o.Since.IsZero() && !o.Until.IsZero() && o.Until.Before(o.Since):
		return errors.New("--until is before --since")
	}
	o.Now = cmp.Or(o.Now, time.Now())
	if o.Matcher == nil {
		o.Catalog, o.Matcher = rules.Default().Catalog, rules.Default().Matcher
	}
	o.Catalog = cmp.Or(o.Catalog, rules.Default().Catalog)
	return nil
}

func (o *Options) timeline() timeline.Options {
	return timeline.Options{Year: o.Year, Zone: o.Zone, Now: o.Now, Since: o.Since, Until: o.Until, Nodes: o.Nodes}
}
