package main

import (
	"context"

	"github.com/alecthomas/kingpin/v2"

	"github.com/nodediag/nodediag/internal/agent"
)

func declareCheck(cmd *kingpin.CmdClause) func(context.Context) error {
	node, show := nodeFlags(cmd, "error"), outputFlags(cmd, "text", "json")
	return func(ctx context.Context) error {
		options, err := node()
		if err != nil {
			return err
		}
		r, err := agent.Check(ctx, options)
		if err != nil {
			return err
		}
		return show(&r)
	}
}
