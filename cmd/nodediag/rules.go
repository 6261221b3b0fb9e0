package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/nodediag/nodediag/internal/agent"
	"github.com/nodediag/nodediag/internal/analyze"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

func declareRulesTest(cmd *kingpin.CmdClause) func(context.Context) error {
	path := cmd.Arg("PACK", "A rule pack, or a settings file.").Required().String()
	logs := cmd.Arg("LOG", "Files, directories and archives to try it on; - is standard input.").Strings()
	verbose := cmd.Flag("verbose", "Show every matching line, and not only each signature's first.").Short('v').Bool()
	paths := rulesFlags(cmd)
	return func(ctx context.Context) error {
		settings, pack, err := rules.LoadWith(*paths, *path, agent.SourceNames())
		if err != nil {
			return err
		}
		warn(settings)
		out := packPrinter{bufio.NewWriter(os.Stdout), pack}
		defer out.w.Flush()
		out.summary(settings.Catalog)
		if len(*logs) == 0 {
			return nil
		}
		matches := map[string]*matchList{}
		for _, s := range pack.Signatures {
			matches[s.Name] = &matchList{}
		}
		r, err := analyze.Run(ctx, analyze.Options{
			Paths: restoreDashes(*logs), Stdin: os.Stdin,
			Catalog: settings.Catalog, Matcher: settings.Matcher, Ignore: settings.Ignore, ExtraUnits: settings.Units,
			OnMatch: func(match analyze.Match) {
				if list := matches[match.Origin().Signature]; list != nil {
					list.add(match, *verbose)
				}
			},
		})
		if err != nil {
			return err
		}
		out.matches(matches)
		out.findings(&r)
		return nil
	}
}

// matchList holds the lines that one signature has matched.
type matchList struct {
	count int
	shown []analyze.Match
}

func (l *matchList) add(match analyze.Match, all bool) {
	const first = 10
	if l.count++; all || l.count <= first {
		l.shown = append(l.shown, match)
	}
}

type packPrinter struct {
	w    *bufio.Writer
	pack *rules.Pack
}

func (p packPrinter) line(indent int, parts ...string) {
	_, _ = io.WriteString(p.w, strings.Repeat("  ", indent)+safetext.Line(strings.Join(parts, ""))+"\n")
}

func (p packPrinter) summary(all *catalog.Catalog) {
	examples := 0
	for _, s := range p.pack.Signatures {
		examples += len(s.Examples) + len(s.Harmless)
	}
	p.line(0, p.pack.Name(), " is valid: ", model.Count(len(p.pack.Components), "component"), ", ", model.Count(len(p.pack.Problems), "problem"),
		", ", model.Count(len(p.pack.Signatures), "signature"), " and ", model.Count(examples, "example line"), ".")
	if p.pack.HasSettings() {
		p.line(0, "It holds settings too, so it is for --config.file and not for --rules.dir.")
	}
	for _, declared := range p.pack.Problems {
		problem, _ := all.Lookup(declared.Name)
		var effects []string
		for _, other := range all.Problems() {
			if slices.Contains(other.CauseNames(), string(problem.Name)) {
				effects = append(effects, string(other.Name))
			}
		}
		p.line(0)
		p.line(0, string(problem.Name))
		p.line(1, "Can follow from: ", listOrNothing(problem.CauseNames()))
		p.line(1, "Can explain: ", listOrNothing(effects))
	}
}

func listOrNothing(names []string) string {
	if len(names) == 0 {
		return "nothing"
	}
	return strings.Join(names, ", ")
}

func (p packPrinter) matches(matches map[string]*matchList) {
	missed := false
	for _, s := range p.pack.Signatures {
		list := matches[s.Name]
		missed = missed || list.count == 0
		p.line(0)
		p.line(0, s.Name, " matches ", model.Count(list.count, "line"))
		for _, match := range list.shown {
			meaning, text := describeMatch(match.Observation)
			p.line(1, fmt.Sprintf("%s:%d  ", match.Path, match.Line), redact.Text(safetext.Full(meaning)))
			if text != "" {
				p.line(2, redact.Text(text))
			}
		}
		if more := list.count - len(list.shown); more > 0 {
			p.line(1, fmt.Sprintf("... and %d more, which --verbose shows", more))
		}
	}
	if missed {
		p.line(0)
		p.line(0, "A line is read only if its writer is one of the signature's `writers`. A unit that is not the node's own must be")
		p.line(0, "under `units` in --config.file. To learn why a line does not match, add it to the signature's `examples`.")
	}
}

func describeMatch(observation model.Observation) (meaning, text string) {
	switch o := observation.(type) {
	case model.Symptom:
		if len(o.Evidence) > 0 {
			text = o.Evidence[0].Text
		}
		return strings.TrimSpace(string(o.Problem)+" "+o.Subject) + ": " + o.Summary, text
	case model.Recovery:
		return strings.TrimSpace("ends " + string(o.Problem) + " " + o.Subject), ""
	case model.Event:
		return strings.TrimSpace("event " + string(o.Kind) + " " + string(o.Component)), o.Evidence.Text
	}
	return "names a container", ""
}

// findings shows whether the matches meet the thresholds, and what they are linked to.
func (p packPrinter) findings(r *model.Report) {
	p.line(0)
	p.line(0, "With all packs, the logs give ", model.Count(len(r.Findings), "finding"))
	depths := map[string]int{}
	for _, f := range r.Findings {
		arrow := ""
		if !f.IsRoot() {
			depths[f.ID], arrow = depths[*f.CausedBy]+1, "-> "
		}
		p.line(1+depths[f.ID], arrow, string(f.Problem), "  ", f.Subject, "  [", f.Severity.String(), "]")
	}
	for _, warning := range r.Input.Warnings {
		p.line(0, "Unseen: ", warning)
	}
}
