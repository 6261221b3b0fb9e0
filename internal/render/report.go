package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// Text writes a report: the verdict, each root cause with its effects, and then
// what was and was not seen.
func Text(w io.Writer, r *model.Report, options Options) error {
	p := &reportPrinter{printer: newPrinter(w, options, r.Time), report: r, shownDiffs: map[string]bool{}}
	roots := Trees(r)
	p.verdict(Judge(r, roots))
	p.nodes()
	p.findings(roots)
	p.settling()
	if r.Input != nil {
		p.unexplained()
		p.etcdMembers()
		p.shortTimeline()
		p.input(r.Input)
	}
	p.sourceSummary()
	return p.out.Flush()
}

type reportPrinter struct {
	*printer
	report *model.Report
	// shownDiffs keeps a cause and its effect from showing the same edit.
	shownDiffs map[string]bool
}

func (p *reportPrinter) verdict(v Verdict) {
	color := yellow
	switch v.Level {
	case Critical:
		color = red
	case Healthy:
		color = green
	}
	p.line(0, cell{color.inBold(), strings.ToUpper(string(v.Level))}, cell{bold, v.Headline})
	p.paragraph(0, "", plain, strings.TrimSpace(v.Sentence+" "+v.Extent))
	for _, notice := range v.Notices {
		p.paragraph(0, "", yellow, notice)
	}
	p.line(0, cell{faint, v.Scope})
	p.list(0, "Unseen  ", yellow, v.Unseen)
}

func (p *reportPrinter) settling() {
	if len(p.report.Settling) == 0 {
		return
	}
	p.heading(cell{bold, "Settling"})
	for _, grace := range p.report.Settling {
		p.paragraph(2, "- ", plain, Settling(grace, p.report))
	}
}

func (p *reportPrinter) unexplained() {
	const usual = 5
	lines := p.report.Unexplained
	if len(lines) == 0 {
		return
	}
	p.heading(cell{bold, "Errors that repeat to the end of their log"}, cell{faint, "(not known, and not judged)"})
	shown := p.limit(len(lines), usual)
	for _, line := range lines[:shown] {
		p.line(2, cell{plain, fmt.Sprintf("On %s, at least %s since %s", line.Node, model.Count(line.Count, "time"), p.clock(line.Since))})
		p.exhibit(4, Exhibits(line.Evidence)[0])
	}
	if shown < len(lines) {
		p.omitted(2, model.Count(len(lines)-shown, "other"))
	}
}

// etcdMembers lists when each member was down, so that an overlap can be read off.
func (p *reportPrinter) etcdMembers() {
	const usual = 20
	var outages []*model.Finding
	for i := range p.report.Findings {
		if f := &p.report.Findings[i]; f.Problem == etcdMemberDown {
			outages = append(outages, f)
		}
	}
	if len(outages) == 0 {
		return
	}
	slices.SortStableFunc(outages, func(a, b *model.Finding) int { return a.Since.Compare(b.Since) })
	shown := p.limit(len(outages), usual)
	var rows [][]cell
	for _, f := range outages[:shown] {
		member := f.Node
		if strings.HasPrefix(f.Subject, model.EtcdPeerPrefix) || member == "" {
			member = f.Subject
			if f.Node != "" {
				member += ", seen from " + f.Node
			}
		}
		rows = append(rows, []cell{{plain, member}, {plain, When(f, p.report)}})
	}
	p.heading(cell{bold, "etcd members down"})
	p.table(2, rows)
	if shown < len(outages) {
		p.omitted(2, model.Count(len(outages)-shown, "more interval"))
	}
}

func (p *reportPrinter) sourceSummary() {
	if len(p.report.Sources) == 0 {
		return
	}
	p.heading(cell{bold, "Sources" + onAsker(p.report)}, cell{faint, "(what can be seen, not what is healthy)"})
	for _, source := range p.report.Sources {
		if source.State == model.SourceFailing {
			p.paragraph(2, "FAILING  ", red, source.Name+": "+source.Detail)
		}
	}
	p.paragraph(2, "ok       ", plain, strings.Join(sourceNames(p.report, model.SourceOK), ", "))
	p.paragraph(2, "absent   ", faint, strings.Join(sourceNames(p.report, model.SourceAbsent), ", "))
}
