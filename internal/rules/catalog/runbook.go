package catalog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const textWidth = 100

// Runbook explains the problem as text for a terminal.
func (p *Problem) Runbook() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s (%s): %s\n", p.Name, p.Severity, p.Title)
	for _, paragraph := range []string{p.Meaning, p.ThresholdText() + " " + p.remedyText()} {
		if paragraph != "" {
			out.WriteString("\n" + wrap(paragraph, "", ""))
		}
	}
	if steps := p.Steps(); len(steps) > 0 {
		out.WriteString("\nWhat to do\n")
		for i, step := range steps {
			out.WriteString(wrap(step, fmt.Sprintf("  %d. ", i+1), "     "))
		}
	}
	if causes := p.CauseNames(); len(causes) > 0 {
		out.WriteString("\n" + wrap("Can follow from: "+strings.Join(causes, ", ")+".", "", ""))
	}
	return out.String()
}

// Markdown is the manual's page of problems.
func (c *Catalog) Markdown() string {
	var out strings.Builder
	out.WriteString("# Problems\n\n" +
		"<!-- Generated from internal/rules/packs by `make generate`. -->\n\n" +
		"On a node, `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/problems/PROBLEM` prints a runbook,\n" +
		"as does `nodediag explain PROBLEM` where the binary is installed. Replace the words in capitals before you run a command.\n\n" +
		"The severity is the usual one: a finding may differ by what it affects, and a root cause takes the severity of the\n" +
		"worst thing that it explains. The remedy decides which [node condition](conditions.md) it sets.\n\n" +
		"| Area | Problem | Severity | Remedy | Means |\n| --- | --- | --- | --- | --- |\n")
	for _, p := range c.problems {
		remedy := string(p.Remedy)
		if p.ClusterWide {
			remedy += ", cluster-wide"
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s |\n", p.Area, link(string(p.Name)), p.Severity, remedy, p.Title)
	}
	for _, p := range c.problems {
		fmt.Fprintf(&out, "\n## %s\n\n%s\n%s\n", p.Name, wrap(p.Meaning, "", ""), wrap(p.ThresholdText(), "", ""))
		for i, step := range p.Steps() {
			out.WriteString(wrap(step, fmt.Sprintf("%d. ", i+1), "   "))
		}
		if causes := p.CauseNames(); len(causes) > 0 {
			for i, name := range causes {
				causes[i] = link(name)
			}
			out.WriteString("\n" + wrap("Can follow from: "+strings.Join(causes, ", ")+".", "", ""))
		}
	}
	return out.String()
}

func link(name string) string { return "[" + name + "](#" + strings.ToLower(name) + ")" }

// Steps lists all that there is to do, in order.
func (p *Problem) Steps() []string { return slices.Concat(p.Advice, p.Fix) }

// CauseNames lists the problems that can explain this one.
func (p *Problem) CauseNames() []string {
	var names []string
	for _, link := range p.Links {
		for _, name := range link.Problems {
			if !slices.Contains(names, string(name)) {
				names = append(names, string(name))
			}
		}
	}
	slices.Sort(names)
	return names
}

// ThresholdText puts the threshold into words.
func (p *Problem) ThresholdText() string {
	var ways []string
	if p.Count > 1 || p.For > 0 {
		lines := fmt.Sprintf("on %d log lines", max(p.Count, 2))
		if p.For > 0 {
			lines += " over at least " + shortDuration(p.For)
		}
		ways = append(ways, lines)
	}
	if p.Hold > 0 {
		ways = append(ways, "when a check has failed for "+shortDuration(p.Hold))
	}
	opens := "Opens at the first evidence."
	if len(ways) > 0 {
		opens = "Opens " + strings.Join(ways, ", or ") + ", or at once on proof."
	}
	return fmt.Sprintf("%s Ends when the fault is seen to be gone, or after %s without a log line.", opens, shortDuration(p.EndsAfter))
}

func (p *Problem) remedyText() string {
	return map[model.Remedy]string{
		model.Restart: "A restart of the service usually helps.",
		model.Reboot:  "A reboot usually helps.",
		model.Replace: "The machine usually has to be replaced.",
		model.Person:  "It needs a person.",
	}[p.Remedy]
}

func shortDuration(d time.Duration) string {
	if d%time.Minute == 0 {
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%g s", d.Seconds())
}

// wrap breaks text between words, but never inside a command in backquotes,
// which must stay whole to be copied.
func wrap(text, first, rest string) string {
	var words []string
	for _, word := range strings.Fields(text) {
		if last := len(words) - 1; last >= 0 && strings.Count(words[last], "`")%2 == 1 {
			words[last] += " " + word
		} else {
			words = append(words, word)
		}
	}
	var out strings.Builder
	line := first
	for i, word := range words {
		switch {
		case i == 0:
			line += word
		case len(line)+1+len(word) > textWidth:
			out.WriteString(line + "\n")
			line = rest + word
		default:
			line += " " + word
		}
	}
	return out.String() + line + "\n"
}
