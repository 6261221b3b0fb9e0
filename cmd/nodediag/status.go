package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/nodediag/nodediag/exporter/debug"
	"github.com/nodediag/nodediag/internal/model"
)

func declareStatus(cmd *kingpin.CmdClause) func(context.Context) error {
	socket, show := socketFlag(cmd), outputFlags(cmd, "text", "json")
	cluster := cmd.Flag("cluster", "Have the agent ask the control plane's agents too, and join their findings.").Bool()
	workers := cmd.Flag("workers", "The same as --cluster, with the workers' agents.").Bool()
	return func(ctx context.Context) error {
		client := debug.Client{Socket: *socket}
		ask := client.Report
		if *cluster || *workers {
			ask = func(ctx context.Context) (model.Report, error) { return client.Cluster(ctx, *workers) }
		}
		r, err := ask(ctx)
		if errors.Is(err, debug.ErrNoAgent) {
			return fmt.Errorf("%w; `nodediag check` looks at the node without one", err)
		} else if err != nil {
			return err
		}
		return show(&r)
	}
}
