package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

// writeWhole creates a file for its owner alone. The file gets its name only when
// it is whole, and never takes the place of another.
func writeWhole(path string, write func(io.Writer) error) error {
	if err := requireFree(path); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".nodediag-*.partial")
	if err != nil {
		return fmt.Errorf("creating %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link fails if the name has been taken meanwhile.
	if os.Link(file.Name(), path) == nil {
		return nil
	}
	if err := requireFree(path); err != nil {
		return err
	}
	return os.Rename(file.Name(), path) // Some file systems, such as a USB stick's, have no links.
}

func requireFree(path string) error {
	_, err := os.Lstat(path)
	switch {
	case err == nil:
		return fmt.Errorf("%s exists already, and is left as it is; name another file", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}
