package render

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// Timeline writes the events of r, merged with the beginning and the end of
// each finding, oldest first. It stops at until, unless that is zero.
func Timeline(w io.Writer, r *model.Report, until time.Time, options Options) error {
	p := newPrinter(w, options, r.Time)
	title := "Timeline"
	if r.Node != "" {
		title += " of " + r.Node
	}
	entries := timeline(r)
	if until.IsZero() || until.After(r.Time) {
		until = r.Time
	} else {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.time.After(until) })
	}
	p.line(0, cell{bold, title + " until " + Moment(until)})
	if len(entries) == 0 {
		p.line(2, cell{plain, "Nothing was recorded in this period."})
	}
	p.entries(r, entries)
	return p.out.Flush()
}

// shortTimeline keeps the entries that tell the most.
func (p *reportPrinter) shortTimeline() {
	const usual = 30
	entries := timeline(p.report)
	// One finding's own dates have been given already.
	if len(entries) == 0 || len(p.report.Events) == 0 && len(p.report.Findings) == 1 {
		return
	}
	total := len(entries)
	if shown := p.limit(total, usual); shown < total {
		slices.SortStableFunc(entries, func(a, b entry) int {
			return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.rank, b.rank))
		})
		entries = entries[:shown]
		slices.SortFunc(entries, func(a, b entry) int { return a.place - b.place })
	}
	p.heading(cell{bold, "Timeline"})
	p.entries(p.report, entries)
	if len(entries) < total {
		p.omitted(2, model.Count(total-len(entries), "lesser event"))
	}
}

type entry struct {
	time  time.Time
	node  string
	verb  cell
	text  string
	place int
	// weight and then rank say which entries a short timeline keeps.
	weight weight
	rank   int
}

type weight uint8

const (
	routine weight = iota
	notable
	landmark
)

func timeline(r *model.Report) []entry {
	// The first findings are the worst trouble and what it led to.
	const leading = 5
	var entries []entry
	for _, e := range r.Events {
		next := entry{time: e.Time, node: e.Node, text: EventText(e), rank: len(r.Findings)}
		switch e.Kind {
		case model.Started, model.Stopped:
		case model.Crashed:
			next.weight = notable
		default:
			next.weight = landmark
		}
		entries = append(entries, next)
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		began := entry{
			time: f.Since, node: f.Node, weight: notable, rank: i,
			verb: cell{severityStyle(f.Severity), f.Severity.String()},
			text: strings.TrimSpace(string(f.Problem) + " " + f.Subject),
		}
		if i < leading || f.Problem == etcdMemberDown {
			began.weight = landmark
		}
		if !f.Since.IsZero() {
			entries = append(entries, began)
		}
		if !f.Active() && !f.ResolvedAt.IsZero() {
			ended := began
			ended.time, ended.verb = *f.ResolvedAt, cell{green, "ended"}
			if !f.Since.IsZero() {
				ended.text += ", after " + between(f.Since, ended.time)
			}
			entries = append(entries, ended)
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.time.Compare(b.time) })
	for i := range entries {
		entries[i].place = i
	}
	return entries
}

// EventText says what happened, and to what.
func EventText(e model.TimelineEvent) string {
	subject := cmp.Or(e.Subject, string(e.Component))
	switch {
	case e.Summary == "":
		return subject + " " + string(e.Kind)
	case strings.Contains(e.Summary, subject) || e.Kind == model.Boot || e.Kind == model.Shutdown:
		return e.Summary
	}
	return subject + ": " + e.Summary
}

func (p *printer) entries(r *model.Report, entries []entry) {
	var rows [][]cell
	// With more than one day, every row has its date and so its column.
	day := p.now
	if len(entries) > 0 && !isSameDay(entries[0].time, p.now) {
		day = time.Time{}
	}
	several := slices.ContainsFunc(entries, func(e entry) bool { return e.node != entries[0].node })
	for _, e := range entries {
		if !several || e.node == r.Node {
			e.node = ""
		}
		rows = append(rows, []cell{{faint, Clock(e.time, day)}, {plain, e.node}, e.verb, {plain, e.text}})
	}
	p.table(2, rows)
}
