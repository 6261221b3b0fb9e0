package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/term"

	"github.com/nodediag/nodediag/exporter/debug"
	"github.com/nodediag/nodediag/internal/agent"
)

func declareBundle(cmd *kingpin.CmdClause) func(context.Context) error {
	const help = "The file to write, or - for standard output. By default nodediag-NODE-TIME.tar.gz."
	argument := cmd.Arg("FILE", help).String()
	flag := cmd.Flag("output", "The same as FILE.").Short('o').PlaceHolder("FILE").String()
	socket, node := socketFlag(cmd), nodeFlags(cmd, "error")
	return func(ctx context.Context) error {
		options, err := node()
		if err != nil {
			return err
		}
		write := func(w io.Writer) error {
			err := debug.Client{Socket: *socket}.Bundle(ctx, w)
			if !errors.Is(err, debug.ErrNoAgent) {
				return err
			}
			fmt.Fprintln(os.Stderr, "No agent is running, so the bundle will hold one look at the node and no history.")
			return agent.Bundle(ctx, options, w)
		}
		stamp := time.Now().UTC().Format("20060102-150405")
		path := cmp.Or(*argument, *flag, fmt.Sprintf("nodediag-%s-%s.tar.gz", filepath.Base(options.Name), stamp))
		if path == standardStream || path == "-" {
			if term.IsTerminal(int(os.Stdout.Fd())) {
				return errors.New("standard output is a terminal; redirect it, or name a file")
			}
			return write(os.Stdout)
		}
		if err := writeWhole(path, write); err != nil {
			return err
		}
		fmt.Println(path)
		return nil
	}
}

// writeWhole creates a file for its owner alone, and leaves no part of one behind.
func writeWhole(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
