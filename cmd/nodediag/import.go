package main

import (
	"context"
	"fmt"
	"os"
	"path"

	"github.com/alecthomas/kingpin/v2"

	"github.com/nodediag/nodediag/internal/npd"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

func declareRulesImport(cmd *kingpin.CmdClause) func(context.Context) error {
	files := cmd.Arg("FILE", "The JSON files of log monitors and custom plugin monitors; - is standard input.").Required().Strings()
	dir := cmd.Flag("plugin-dir", "What a plugin's relative path starts from on the node, as node-problem-detector's working directory did.").Default("/").String()
	return func(context.Context) error {
		if !path.IsAbs(*dir) {
			return fmt.Errorf("--plugin-dir: %q is not an absolute path", *dir)
		}
		importer := npd.Importer{Dir: *dir}
		for _, name := range restoreDashes(*files) {
			if err := importFile(&importer, name); err != nil {
				return err
			}
		}
		for _, note := range importer.Notes {
			fmt.Fprintln(os.Stderr, "nodediag:", safetext.Line(note))
		}
		for _, lack := range importer.LeftOut {
			fmt.Fprintln(os.Stderr, "nodediag: left out:", safetext.Line(lack))
		}
		pack, err := importer.Pack()
		if err != nil {
			return err
		}
		if _, err := os.Stdout.Write(pack); err != nil || len(importer.LeftOut) == 0 {
			return err
		}
		return errIncomplete
	}
}

func importFile(importer *npd.Importer, name string) error {
	if name == "-" {
		return importer.Add("standard input", os.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return importer.Add(name, file)
}
