package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/nodediag/nodediag/exporter/debug"
)

func declareStatus(cmd *kingpin.CmdClause) func(context.Context) error {
	socket, show := socketFlag(cmd), outputFlags(cmd, "text", "json")
	return func(ctx context.Context) error {
		r, err := debug.Client{Socket: *socket}.Report(ctx)
		if errors.Is(err, debug.ErrNoAgent) {
			return fmt.Errorf("%w; `nodediag check` looks at the node without one", err)
		} else if err != nil {
			return err
		}
		return show(&r)
	}
}
