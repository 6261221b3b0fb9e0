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

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/render/page"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// outputFlags declares how a report is shown. The function that it returns
// prints one, and returns errFindings or errIncomplete as its verdict demands. A page
// holds the runbooks of the problems that it is given.
func outputFlags(cmd *kingpin.CmdClause, formats ...string) func(*model.Report, ...*catalog.Problem) error {
	format := choiceFlag(cmd.Flag("output", "One of "+strings.Join(formats, ", ")+".").Short('o'), formats...)
	verbose := cmd.Flag("verbose", "Show every finding in full.").Short('v').Bool()
	return func(r *model.Report, problems ...*catalog.Problem) error {
		out := bufio.NewWriter(os.Stdout)
		verdict := render.Judge(r, render.Trees(r))
		if err := errors.Join(writeReport(out, r, problems, *format, *verbose), out.Flush()); err != nil {
			return err
		}
		switch {
		case r.Troubled():
			return errFindings
		case verdict.Level == render.Incomplete:
			return errIncomplete
		}
		return nil
	}
}

func writeReport(w io.Writer, r *model.Report, problems []*catalog.Problem, format string, verbose bool) error {
	switch format {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(render.WithVerdict(r))
	case "html":
		return page.Write(w, page.Data{Report: r, Problems: problems})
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
