package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/term"

	"github.com/nodediag/nodediag/internal/analyze"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/timeflag"
)

func declareAnalyze(cmd *kingpin.CmdClause) func(context.Context) error {
	const moment = "a time such as 2026-03-01T10:30:00Z or '2026-03-01 10:30', or a duration before now such as 2h."
	o := analyze.Options{Stdin: os.Stdin}
	cmd.Arg("PATH", "Files, directories and archives; - is standard input.").Required().StringsVar(&o.Paths)
	since := cmd.Flag("since", "Leave out what is before "+moment).PlaceHolder("TIME").String()
	until := cmd.Flag("until", "Leave out what is after that time.").PlaceHolder("TIME").String()
	cmd.Flag("node", "Look only at this node. May be repeated.").PlaceHolder("NAME").StringsVar(&o.Nodes)
	cmd.Flag("year", "The year in which logs without one begin.").PlaceHolder("YEAR").IntVar(&o.Year)
	zone := cmd.Flag("timezone", "The zone of logs and flags without one, such as Europe/Berlin or +08:00.").PlaceHolder("ZONE").String()
	paths, show := rulesFlags(cmd), outputFlags(cmd, "text", "json", "html")

	return func(ctx context.Context) (err error) {
		if o.Zone, err = timeflag.Zone(*zone); err != nil {
			return fmt.Errorf("--timezone: %w", err)
		}
		if o.Since, err = timeflag.Moment(*since, o.Zone, time.Now()); err != nil {
			return fmt.Errorf("--since: %w", err)
		}
		if o.Until, err = timeflag.Moment(*until, o.Zone, time.Now()); err != nil {
			return fmt.Errorf("--until: %w", err)
		}
		settings, err := loadSettings(*paths)
		if err != nil {
			return err
		}
		o.Catalog, o.Matcher, o.Ignore, o.ExtraUnits = settings.Catalog, settings.Matcher, settings.Ignore, settings.Units
		o.Paths = restoreDashes(o.Paths)
		var progress progressLine
		if term.IsTerminal(int(os.Stderr.Fd())) {
			o.Progress = progress.show
		}
		r, err := analyze.Run(ctx, o)
		progress.erase()
		if err != nil {
			return err
		}
		return show(&r, o.Catalog.Problems()...)
	}
}

// progressLine rewrites one line of the terminal.
type progressLine struct{ shown bool }

const eraseLine = "\r\x1b[K"

func (p *progressLine) show(progress analyze.Progress) {
	const mebibyte, pathWidth = 1 << 20, 40
	done := fmt.Sprintf("%d MiB", progress.Bytes/mebibyte)
	if progress.TotalBytes >= progress.Bytes && progress.TotalBytes > 0 {
		done = fmt.Sprintf("%d%% of %d MiB", 100*progress.Bytes/progress.TotalBytes, progress.TotalBytes/mebibyte)
	}
	path := []rune(safetext.Line(progress.Path))
	fmt.Fprintf(os.Stderr, "%sReading: %s  %s", eraseLine, done, string(path[max(0, len(path)-pathWidth):]))
	p.shown = true
}

func (p *progressLine) erase() {
	if p.shown {
		fmt.Fprint(os.Stderr, eraseLine)
	}
}
