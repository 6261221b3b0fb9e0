package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kingpin/v2"

	"github.com/nodediag/nodediag/internal/agent"
)

func declareRun(cmd *kingpin.CmdClause) func(context.Context) error {
	var o agent.Options
	node := nodeFlags(cmd, "info")
	cmd.Flag("web.listen-address", "Where to serve /metrics and /healthz.").Default(":9743").StringVar(&o.WebAddress)
	cmd.Flag("web.config.file", "TLS and authentication for that address, in exporter-toolkit's format.").PlaceHolder("FILE").StringVar(&o.WebConfigFile)
	cmd.Flag("debug.listen-address", "Where to serve the debug endpoint and the page. Any local user can read it.").
		Default("127.0.0.1:9744").StringVar(&o.DebugAddress)
	cmd.Flag("debug.tcp-full", "Also serve bundles, pprof, diffs and full command lines on that address.").BoolVar(&o.DebugTCPFull)
	socket := socketFlag(cmd)
	cmd.Flag("state.dir", "Where to keep the history and the last good settings.").Default("/var/lib/nodediag").StringVar(&o.StateDir)
	cmd.Flag("cluster.peer", "An agent for the cluster view to ask, beside those that etcd and the API server name. Repeat it for more.").
		PlaceHolder("HOST[:PORT]").StringsVar(&o.ClusterPeers)
	cmd.Flag("cluster.http-config.file", "TLS and a password for asking other agents, in Prometheus' HTTP client format.").
		PlaceHolder("FILE").StringVar(&o.ClusterHTTPConfig)
	cmd.Flag("alertmanager.url", "Post root causes straight to this Alertmanager. Repeat it for every instance.").
		PlaceHolder("URL").StringsVar(&o.AlertmanagerURLs)
	cmd.Flag("alertmanager.http-config.file", "TLS and credentials for Alertmanager, in Prometheus' HTTP client format.").
		PlaceHolder("FILE").StringVar(&o.AlertmanagerHTTPConfig)
	o.AlertmanagerLabels = map[string]string{}
	cmd.Flag("alertmanager.label", "A label for every direct alert, such as cluster=prod. Repeat it for more.").
		PlaceHolder("NAME=VALUE").StringMapVar(&o.AlertmanagerLabels)
	cmd.Flag("alertmanager.runbook-base", "What a direct alert links to, before the problem's name. The default is this agent's metrics port.").
		PlaceHolder("URL").StringVar(&o.RunbookBase)
	cmd.Flag("node-address", "The node's address in that default link, if its name does not resolve.").
		Envar("NODE_IP").PlaceHolder("HOST").StringVar(&o.NodeAddress)
	cmd.Flag("node-conditions", "Write node conditions and Events to the API server.").BoolVar(&o.NodeConditions)
	cmd.Flag("standby", "Run only while no other agent is on the node, with that one's last settings.").BoolVar(&o.Standby)
	cmd.Flag("config.check", "Check the flags and the files that they name, then exit.").BoolVar(&o.Strict)

	return func(ctx context.Context) (err error) {
		reload := make(chan os.Signal, 1)
		signal.Notify(reload, syscall.SIGHUP)
		o.DebugSocket, o.Reload = *socket, reload
		if o.NodeOptions, err = node(); err != nil {
			return err
		}
		a, err := agent.New(o)
		if err != nil {
			return err
		}
		if o.Strict {
			fmt.Println("The configuration is valid.")
			return nil
		}
		tuneForIdling()
		if o.Standby {
			return agent.Standby(ctx, o)
		}
		return a.Run(ctx)
	}
}
