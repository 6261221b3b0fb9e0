package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/internal/agent"
	"github.com/nodediag/nodediag/internal/agent/agentlog"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules"
)

// rulesFlags declares where the user's settings and rule packs are.
func rulesFlags(cmd *kingpin.CmdClause) *rules.Paths {
	var paths rules.Paths
	cmd.Flag("config.file", "Optional YAML file of thresholds, ignore rules, extra logs and signatures.").PlaceHolder("FILE").StringVar(&paths.Settings)
	cmd.Flag("rules.dir", "Optional directory of rule packs, named *.yaml or *.yml.").PlaceHolder("DIR").StringVar(&paths.Packs)
	return &paths
}

// loadSettings is for the commands that keep no log.
func loadSettings(paths rules.Paths) (*rules.Settings, error) {
	settings, err := agent.LoadSettings(paths)
	if err != nil {
		return nil, err
	}
	warn(settings)
	return settings, nil
}

func warn(settings *rules.Settings) {
	for _, warning := range settings.Warnings {
		fmt.Fprintln(os.Stderr, "nodediag: warning:", safetext.Line(warning))
	}
}

func socketFlag(cmd *kingpin.CmdClause) *string {
	return cmd.Flag("debug.socket", "The agent's socket, which serves every route and needs no loopback.").Default("/run/nodediag/debug.sock").String()
}

// nodeFlags declares the flags of the commands that look at this node.
func nodeFlags(cmd *kingpin.CmdClause, defaultLevel string) func() (agent.NodeOptions, error) {
	var o agent.NodeOptions
	cmd.Flag("path.rootfs", "Where the host's / is mounted.").Default("/").StringVar(&o.Rootfs)
	cmd.Flag("path.procfs", "Where the host's /proc is mounted.").Default("/proc").StringVar(&o.Procfs)
	cmd.Flag("node-name", "The node's name. By default $NODE_NAME, or the host name.").PlaceHolder("NAME").StringVar(&o.Name)
	cmd.Flag("apiserver.address", "The local API server. Probed on control-plane nodes, or always once this is given.").
		Default("127.0.0.1:6443").IsSetByUser(&o.APIServerExplicit).StringVar(&o.APIServerAddress)
	cmd.Flag("manifests.dir", "The kubelet's staticPodPath on the host. By default it is found.").PlaceHolder("DIR").StringVar(&o.ManifestsDir)
	cmd.Flag("runtime.endpoint", "The container runtime's socket on the host. By default it is found.").PlaceHolder("SOCKET").StringVar(&o.RuntimeEndpoint)
	cmd.Flag("journal.reader", "native, or libsystemd in a build with the tag sdjournal.").Default("native").StringVar(&o.JournalReader)
	cmd.Flag("kubeconfig", "Credentials for watching this node's pods. By default the pod's own, or none.").PlaceHolder("FILE").StringVar(&o.Kubeconfig)
	cmd.Flag("plugin", "A program that a pack's check may run. Repeat it for more. No other is ever run.").PlaceHolder("PATH").StringsVar(&o.Plugins)
	paths := rulesFlags(cmd)
	level := cmd.Flag("log.level", "debug, info, warn or error.").Default(defaultLevel).String()
	format := choiceFlag(cmd.Flag("log.format", "text or json."), "text", "json")

	return func() (agent.NodeOptions, error) {
		o.Rules = *paths
		o.Version, o.Revision = buildVersion()
		parsed, err := logrus.ParseLevel(*level)
		if err != nil {
			return o, fmt.Errorf("--log.level: %q is not one of debug, info, warn, error", *level)
		}
		o.Logger = agentlog.New(parsed, *format == "json")
		if o.Name = cmp.Or(o.Name, os.Getenv("NODE_NAME")); o.Name == "" {
			host, err := os.Hostname()
			if err != nil {
				return o, fmt.Errorf("no host name; give --node-name: %w", err)
			}
			o.Name = strings.ToLower(host) // as the kubelet does
		}
		return o, nil
	}
}

// choice is a flag's value from a list. Unlike kingpin's, its error names the flag.
type choice struct {
	flag, value string
	allowed     []string
}

// choiceFlag declares such a flag, with the first of allowed as its default.
func choiceFlag(flag *kingpin.FlagClause, allowed ...string) *string {
	c := &choice{flag: flag.Model().Name, allowed: allowed}
	flag.Default(allowed[0]).SetValue(c)
	return &c.value
}

func (c *choice) String() string { return c.value }

func (c *choice) Set(value string) error {
	if c.value = value; !slices.Contains(c.allowed, value) {
		return fmt.Errorf("--%s: %q is not one of %s", c.flag, value, strings.Join(c.allowed, ", "))
	}
	return nil
}
