package main

import (
	"context"
	"fmt"
	"os"

	"github.com/alecthomas/kingpin/v2"

	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/render"
)

func declareExplain(cmd *kingpin.CmdClause) func(context.Context) error {
	name := cmd.Arg("PROBLEM", "A problem's or an alert's name.").String()
	format := choiceFlag(cmd.Flag("output", "text, or markdown for a page of all runbooks.").Short('o'), "text", "markdown")
	paths := rulesFlags(cmd)
	return func(context.Context) error {
		settings, err := loadSettings(*paths)
		if err != nil {
			return err
		}
		switch {
		case *name != "":
			problem, err := settings.Catalog.Find(*name)
			if err != nil {
				return err
			}
			_, err = fmt.Print(safetext.Block(problem.Runbook()))
			return err
		case *format == "markdown":
			_, err = fmt.Print(settings.Catalog.Markdown())
			return err
		}
		return render.Problems(os.Stdout, settings.Catalog.Problems(), terminalOptions())
	}
}
