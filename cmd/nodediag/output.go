package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/term"

	"github.com/nodediag/nodediag/internal/page"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/report"
)

// outputFlags declares how a report is shown. The function that it returns
// prints one, and returns errFindings if that holds trouble.
func outputFlags(cmd *kingpin.CmdClause, formats ...string) func(*report.Report) error {
	format := choiceFlag(cmd.Flag("output", "One of "+strings.Join(formats, ", ")+".").Short('o'), formats...)
	verbose := cmd.Flag("verbose", "Show every finding in full.").Short('v').Bool()
	return func(r *report.Report) error {
		out := bufio.NewWriter(os.Stdout)
		if err := errors.Join(writeReport(out, r, *format, *verbose), out.Flush()); err != nil {
			return err
		}
		if r.Troubled() {
			return errFindings
		}
		return nil
	}
}

func writeReport(w io.Writer, r *report.Report, format string, verbose bool) error {
	switch format {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	case "html":
		return page.Write(w, page.Data{Report: r})
	}
	options := terminalOptions()
	options.Verbose, options.VerboseHint = verbose, "--verbose"
	return render.Text(w, r, options)
}

func terminalOptions() render.Options {
	const narrowest, widest = 60, 120
	stdout := int(os.Stdout.Fd())
	if !term.IsTerminal(stdout) {
		return render.Options{}
	}
	options := render.Options{Color: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	if columns, _, err := term.GetSize(stdout); err == nil && columns > 0 {
		options.Width = min(max(columns, narrowest), widest)
	}
	return options
}
