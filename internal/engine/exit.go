package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// A program's exit is explained by its own last words. They go into the finding about
// its loop or its absence, and make one at once if a start has failed.

const (
	// lastMoments is how long before its end a program's words still explain it.
	lastMoments = 10 * time.Second
	// A run that ends within briefRun is a failed start. One that lasts goodRun may be a good one.
	briefRun, goodRun = 2 * time.Minute, 10 * time.Second
)

// exit is how a program last ended. The tags are the stored form.
type exit struct {
	At time.Time `json:"at"`
	// Who names the program for a reader, and Unit is its service if it has one.
	Who      string         `json:"who"`
	Unit     string         `json:"unit,omitempty"`
	Message  string         `json:"message"`
	Gravity  model.Gravity  `json:"gravity"`
	Evidence model.Evidence `json:"evidence"`
	// Crashed says that the end was seen, and not only words that look like last ones.
	Crashed bool `json:"crashed,omitempty"`
	// FailedStart says that the run was brief, and not for want of another component.
	FailedStart bool      `json:"failed_start,omitempty"`
	RestartedAt time.Time `json:"restarted_at,omitzero"`
}

// program is what is known of the runs of one unit or static container.
type program struct {
	startedAt time.Time
	// words is the likeliest reason among the run's latest complaints, and before the
	// complaint that came before it.
	words, before model.ErrorLine
	exit          *exit
}

func (n *node) programOf(component model.Component, c model.Container, unit string) *program {
	key := n.programKey(component, c, unit)
	p, known := n.programs.get(key)
	if !known {
		p = &program{}
	}
	n.programs.put(key, p)
	return p
}

// programKey is the same for a program's own log, and for systemd's or the kubelet's word of it.
func (n *node) programKey(component model.Component, c model.Container, unit string) string {
	switch {
	case c.Pod != "":
		if writer := crilog.Writer(c); writer.IsControlPlane() {
			return string(writer)
		}
		return n.podKey(c, "") + "/" + c.Name
	case component == model.Platform:
		return model.ProgramOf(unit)
	}
	return string(component)
}

func (e *Engine) complaint(n *node, source string, line model.ErrorLine) {
	line.Time = wall(line.Time)
	n.noteUnexplained(&line)
	p := n.programOf(line.Component, line.Container, line.Unit)
	if x := p.exit; x != nil && x.RestartedAt.IsZero() && line.Gravity == model.Logged && line.Time.Sub(x.At) > effectLag {
		x.RestartedAt = line.Time // It speaks, so it runs.
	}
	old := &p.words
	isStale := old.Gravity == 0 || line.Time.Sub(old.Time) > lastMoments || old.Time.Before(p.startedAt)
	// Of a program's fatal lines the first is the cause, and of its others the last.
	if !isStale && (line.Gravity < old.Gravity || line.Gravity == old.Gravity && line.Gravity != model.Logged && line.Gravity != model.Printed) {
		return
	}
	if p.before = (model.ErrorLine{}); !isStale && old.Gravity > model.ExitStatus && old.Message != line.Message {
		p.before = *old
	}
	p.words = line
	event := model.Event{Stamp: line.Stamp, Kind: model.Crashed, Component: line.Component, Container: line.Container, Evidence: line.Evidence}
	switch {
	case line.Gravity == model.Fatal && (line.Component == model.Kubelet || line.Component.IsControlPlane()):
		e.event(n, source, event)
	case p.exit != nil && p.exit.Crashed && line.Time.Sub(p.exit.At) < sameAttempt && p.exit.RestartedAt.IsZero():
		p.exit.take(p) // The journal may have a program's last line after systemd's.
		e.revision++
	case line.Gravity >= model.Printed && (line.Container.Pod != "" || line.Component.IsControlPlane()):
		e.setExit(n, p, event, false)
	}
}

var (
	// vague is an error that says only that something else went wrong.
	vague = regexp.MustCompile(`^(?:[\w ]+: )?(?:context (?:deadline exceeded|canceled)|timed out waiting for the condition|exit status \d+|EOF)$`)
	// dependent is the error of a program that could not reach another.
	dependent = regexp.MustCompile(`(?i)connection refused|deadline exceeded|timed out|timeout|election lost|lost master|context canceled|is forbidden|\.sock: connect`)
)

func (x *exit) take(p *program) {
	message := p.words.Message
	if vague.MatchString(message) && p.before.Message != "" {
		message += ", after: " + p.before.Message
	}
	x.Message, x.Gravity = clean(message, maxReasonBytes), p.words.Gravity
	if p.words.Evidence.Text != "" {
		x.Evidence = cleanEvidence([]model.Evidence{p.words.Evidence})[0]
	}
}

// setExit makes the program's latest words its reason, in the findings that are about it.
func (e *Engine) setExit(n *node, p *program, ev model.Event, crashed bool) *exit {
	last := p.exit
	x := &exit{At: ev.Time, Who: whoExits(ev, p.words.Unit), Crashed: crashed}
	if ev.Container.Pod == "" && (!ev.Component.IsControlPlane() || slices.Contains(n.units, ev.Component)) {
		x.Unit = cmp.Or(ev.Subject, p.words.Unit, string(ev.Component))
	}
	if ev.Time.Sub(p.words.Time) <= lastMoments {
		x.take(p)
	}
	isBrief := ev.Time.Sub(p.startedAt) < briefRun || last != nil && last.Crashed && ev.Time.Sub(last.At) < failingPace.span
	x.FailedStart = isBrief && x.Gravity > model.ExitStatus && !dependent.MatchString(x.Message) || ev.Component == model.Platform
	p.exit = x
	for _, rec := range e.withRule(n, catalog.UnitLoop, catalog.StaticPodLoop) {
		if _, ended := e.end(rec, ev.Time); !ended {
			e.attachExit(n, rec)
		}
	}
	e.revision++
	return x
}

func whoExits(ev model.Event, unit string) string {
	name := model.ProgramOf(cmp.Or(ev.Subject, unit))
	switch {
	case ev.Container.Name != "":
		return "The container " + ev.Container.Name
	case ev.Component == model.Kubelet:
		return "The kubelet"
	case ev.Component.IsControlPlane():
		return string(ev.Component)
	case name != "":
		return name
	case ev.Component == model.Runtime:
		return "The container runtime"
	}
	return "The Kubernetes service"
}

// attachExit gives a finding about a program that program's last exit, unless it has run well since.
func (e *Engine) attachExit(n *node, rec *record) {
	if !e.problemOf(rec).Has(catalog.UnitLoop, catalog.StaticPodLoop) || e.isPeer(rec) {
		return
	}
	keys := []string{n.programKey(rec.Component, rec.Container, rec.Subject)}
	if rec.Component == model.Kubelet {
		keys = append(keys, string(model.AllInOne))
	}
	for _, key := range keys {
		if p, known := n.programs.get(key); known && p.exit != nil && (rec.Exit == nil || p.exit.At.After(rec.Exit.At)) &&
			(p.exit.Unit != "") == e.problemOf(rec).Has(catalog.UnitLoop) {
			rec.Exit = p.exit
		}
	}
	if x := rec.Exit; x != nil && !x.RestartedAt.IsZero() && rec.First.Sub(x.RestartedAt) > briefRun {
		rec.Exit = nil
	}
}

// exited begins a record, which is a finding only while exitVerdict says so.
func (e *Engine) exited(n *node, source string, ev model.Event) {
	p := n.programOf(ev.Component, ev.Container, ev.Subject)
	if x := p.exit; x != nil && x.Crashed && ev.Time.Sub(x.At) < sameAttempt && x.RestartedAt.IsZero() {
		if ev.Subject != "" { // systemd knows its name best.
			x.Who, x.Unit = whoExits(ev, ""), ev.Subject
		}
		return
	}
	e.setExit(n, p, ev, true)
	s, problem := e.symptomOfLoop(n, ev)
	if problem == nil || problem.Has(catalog.ContainerLoop) {
		return
	}
	rec := e.ongoing(n, &s, false)
	if rec == nil {
		rec = e.begin(n, &s)
	}
	rec.noteTimes(&s)
	rec.Logs.Source, rec.Logs.Last = source, model.Later(rec.Logs.Last, s.Time)
	if rec.Description.Summary == "" {
		rec.describe(&s, rankHint)
	}
	e.attachExit(n, rec)
}

// restarted notes a program's start.
func (e *Engine) restarted(n *node, ev model.Event) {
	p := n.programOf(ev.Component, ev.Container, ev.Subject)
	if x := p.exit; x != nil && x.RestartedAt.IsZero() && !ev.Time.Before(x.At) {
		x.RestartedAt = ev.Time
		e.revision++
	}
	// Several lines tell of one start, some after the program's first words.
	if ev.Time.Sub(p.startedAt) > sameAttempt && (ev.Time.Sub(p.words.Time) > time.Second || p.exit != nil) {
		p.startedAt = ev.Time
	}
}

// restartedAll notes a boot, after which no earlier exit stands.
func (n *node) restartedAll(at time.Time) {
	for _, p := range n.programs.values() {
		if p.exit != nil && p.exit.RestartedAt.IsZero() && at.After(p.exit.At) {
			p.exit.RestartedAt = at
		}
	}
}

// staysDown reports whether the record is of a node's own unit that has not been started again.
func (rec *record) staysDown() bool {
	return rec.Exit != nil && rec.Exit.Crashed && rec.Exit.Unit != "" && rec.Exit.RestartedAt.IsZero() && rec.Component != model.Platform
}

// exitStands reports whether an exit is a finding by itself: in saved logs if no good
// start follows, and live if it was a failed start that no boot excuses.
func (e *Engine) exitStands(n *node, rec *record, now time.Time) bool {
	x := rec.Exit
	switch {
	case x == nil || !x.Crashed || x.Message == "" || !rec.EndedAt.IsZero():
		return false
	case !x.RestartedAt.IsZero() && (now.Sub(x.RestartedAt) > goodRun || e.endOfData != nil && !x.FailedStart && x.RestartedAt.After(x.At)):
		return false
	case e.endOfData == nil:
		_, ended := e.end(rec, now)
		w := n.lastWindow(rec.Component)
		isBooting := w != nil && w.Occasion == booting && !w.Succeeded && x.At.Sub(w.Start) < briefRun
		return x.FailedStart && !ended && !isBooting
	case x.Unit != "":
		return true
	}
	// A container's next run goes unannounced, but its log goes on.
	return !dependent.MatchString(x.Message) && e.endOfData.Logs[x.Evidence.Source].Sub(x.At) < time.Minute
}

// withoutRepeatedExits drops a lone exit that a finding about the same program tells of.
func withoutRepeatedExits(items []*item) []*item {
	type samePod struct{ node, pod string }
	told := map[samePod]bool{}
	for _, it := range items {
		if it.Open && !it.Ended && it.pod != "" && it.problem.Has(catalog.StaticPodLoop, catalog.RefusedCommand) {
			told[samePod{it.Node, it.pod}] = true
		}
	}
	return slices.DeleteFunc(items, func(it *item) bool { return !it.Open && told[samePod{it.Node, it.pod}] })
}

// explainExit puts the reason for an exit in place of a mere symptom.
func (it *item) explainExit(f *model.Finding) {
	x := it.Exit
	if x == nil || x.Message == "" || it.Description.Unexpected && it.SeenByCheck {
		return
	}
	// A mere exit status adds little to what is known otherwise.
	if x.Gravity == model.ExitStatus && it.Open {
		return
	}
	verb := " exits"
	if it.Logs.Loop || it.Open && it.problem.Has(catalog.StaticPodLoop) {
		verb = " keeps exiting"
	}
	f.Summary, f.Public.Summary, f.Reason, f.Count = x.Who+verb+": "+x.Message, x.Who+verb, x.Message, max(f.Count, 1)
	if x.Evidence.Text != "" {
		others := slices.DeleteFunc(f.Evidence, func(line model.Evidence) bool { return line.Text == x.Evidence.Text })
		f.Evidence = append([]model.Evidence{x.Evidence}, others...)
	}
	f.Advice = x.advice()
	f.Public.Advice = f.Advice
}

func (x *exit) advice() []string {
	const mend = "Mend what the error names, and keep a copy of each file before you change it."
	if !strings.HasSuffix(x.Unit, ".service") {
		return []string{mend, "It is then started again by itself, after a wait of up to five minutes."}
	}
	return []string{mend, fmt.Sprintf("If it is not running a minute later, run `sudo systemctl start %s`.", safetext.ShellQuote(x.Unit))}
}

// WorksSince returns the component's last known start, and whether nothing speaks against it now.
func (e *Engine) WorksSince(component model.Component, now time.Time) (started time.Time, works bool) {
	n := e.node("")
	if p, known := n.programs.get(string(component)); known {
		started = p.startedAt
	}
	return started, n.openWindow(component, now) == nil && !slices.ContainsFunc(n.current(), func(rec *record) bool {
		_, ended := e.end(rec, now)
		return rec.Component == component && !ended && rec.severity(e.problemOf(rec)) > model.Info && (rec.Open || rec.Exit != nil || rec.SeenByCheck)
	})
}
