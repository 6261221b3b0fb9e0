// Command nodediag says what broke first on a Kubernetes or OpenShift node.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kingpin/v2"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// The exit codes.
const (
	exitHealthy    = 0
	exitFindings   = 1
	exitFailed     = 2
	exitIncomplete = 3
)

// A command that has printed its report returns one of these for a verdict that is not OK.
var (
	errFindings   = errors.New("findings at warning or above")
	errIncomplete = errors.New("not everything could be seen")
)

// A command declares its flags and returns what to do once they are parsed.
type command struct {
	name, help string
	declare    func(*kingpin.CmdClause) func(context.Context) error
}

var commands = []command{
	{"run", "Run the agent.", declareRun},
	{"status", "Print the running agent's report.", declareStatus},
	{"check", "Look at this node once, without an agent.", declareCheck},
	{"analyze", "Diagnose saved logs, manifests, archives and bundles.", declareAnalyze},
	{"bundle", "Write a redacted archive of this node's state, which analyze reads.", declareBundle},
	{"explain", "Print a problem's runbook, or list the problems.", declareExplain},
	{"static-pod", "Print a static pod that runs the agent after a reboot with no API server.", declareStaticPod},
}

func main() {
	limitMemory()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(exitCode(execute(ctx, os.Args[1:]), os.Stderr))
}

func execute(ctx context.Context, args []string) error {
	app := kingpin.New("nodediag", "Says what broke first on a Kubernetes or OpenShift node, on what evidence, and what to do.\n\n"+
		"status, check and analyze exit 0 with nothing at warning or above, 1 with such findings, 2 if they could not do the job, "+
		"and 3 if they found nothing but could not see everything (INCOMPLETE).")
	app.Version(versionLine()).UsageWriter(os.Stdout)
	app.HelpFlag.Short('h')
	kingpin.EnableFileExpansion = false // a path may begin with @
	actions := map[string]func(context.Context) error{}
	for _, c := range commands {
		actions[c.name] = c.declare(app.Command(c.name, c.help))
	}
	packs := app.Command("rules", "Work with rule packs.")
	actions["rules test"] = declareRulesTest(packs.Command("test", "Check a rule pack, and show which lines of some logs it matches."))
	actions["rules import"] = declareRulesImport(packs.Command("import", "Print a pack made from node-problem-detector's monitor files."))
	args = protectDashes(args)
	if parsed, err := app.ParseContext(args); err == nil && parsed.SelectedCommand == nil && len(parsed.Elements) == 0 {
		app.UsageWriter(os.Stderr).Usage(nil)
		return errors.New("no command given")
	}
	name, err := app.Parse(args)
	if err != nil {
		return fmt.Errorf("%w (see nodediag --help)", err)
	}
	return actions[name](ctx)
}

// standardStream stands for a lone "-", which the flag parser would take for a flag.
const standardStream = "\x00-"

func protectDashes(args []string) []string {
	protected := make([]string, len(args))
	for i, arg := range args {
		if protected[i] = arg; arg == "-" {
			protected[i] = standardStream
		}
	}
	return protected
}

func restoreDashes(paths []string) []string {
	for i, path := range paths {
		if path == standardStream {
			paths[i] = "-"
		}
	}
	return paths
}

func exitCode(err error, stderr io.Writer) int {
	switch {
	case err == nil:
		return exitHealthy
	case errors.Is(err, errFindings):
		return exitFindings
	case errors.Is(err, errIncomplete):
		return exitIncomplete
	}
	message := strings.NewReplacer(standardStream, "-", "\n", "; ").Replace(err.Error())
	fmt.Fprintln(stderr, "nodediag:", safetext.Line(message))
	return exitFailed
}
