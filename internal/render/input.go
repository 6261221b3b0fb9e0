package render

import (
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

func (p *reportPrinter) input(in *model.Input) {
	p.heading(cell{bold, "Input"})
	p.paragraph(2, "Read     ", plain, amountRead(in))
	p.paragraph(2, "Nodes    ", plain, strings.Join(in.Nodes, ", "))
	p.list(2, "Assumed  ", plain, in.Assumptions)
	p.list(2, "Skipped  ", plain, p.skipped(in.Skipped))
}

// list prints the first few items, each after the label.
func (p *reportPrinter) list(indent int, label string, s style, items []string) {
	const usual = 8
	shown := p.limit(len(items), usual)
	for _, item := range items[:shown] {
		if p.report.Input != nil && !p.Verbose {
			item = shortPaths(item)
		}
		p.paragraph(indent, label, s, item)
	}
	if shown < len(items) {
		p.omitted(indent+len(label), model.Count(len(items)-shown, "other"))
	}
}

// amountRead leaves out a count of no lines, which would say that nothing was
// read: bundles, manifests and objects are not counted in lines.
func amountRead(in *model.Input) string {
	if in.Lines == 0 {
		return model.Count(in.Files, "file")
	}
	return model.Count(in.Lines, "line") + " in " + model.Count(in.Files, "file")
}

// skipped folds the files that share a reason into one entry.
func (p *reportPrinter) skipped(files []model.Skipped) []string {
	const named = 3
	total, seen := map[string]int{}, map[string]int{}
	for _, file := range files {
		total[file.Reason] += file.Files()
	}
	var items []string
	for _, file := range files {
		seen[file.Reason]++
		if n := total[file.Reason]; p.Verbose || n <= named {
			items = append(items, file.Path+": "+file.Reason)
		} else if seen[file.Reason] == 1 {
			items = append(items, file.Path+" and "+model.Count(n-1, "other file")+": "+file.Reason)
		}
	}
	return items
}
