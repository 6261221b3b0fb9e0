package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// unknownError sums up the lines of one shape that no signature knows.
type unknownError struct {
	component   model.Component
	first, last time.Time
	count       int
	evidence    model.Evidence
}

func (n *node) noteUnexplained(line *model.ErrorLine) {
	if line.Known || line.Gravity == model.Fatal || line.Component == model.Platform || line.Component == model.Application {
		return
	}
	key := string(line.Component) + "\x00" + model.Shape(line.Message)
	known, found := n.unknownErrors.get(key)
	if !found || line.Time.Sub(known.last) > recurrenceWindow {
		known = &unknownError{component: line.Component, first: line.Time}
	}
	// One line may be told of twice, and redacting each of a flood is costly.
	if line.Evidence.Text != "" && (known.count == 0 || line.Time.Sub(known.evidence.Time) >= time.Second) {
		known.evidence = cleanEvidence([]model.Evidence{line.Evidence})[0]
	}
	known.last, known.count = line.Time, known.count+1
	n.unknownErrors.put(key, known)
}

func compareUnknown(a, b *unknownError) int {
	return cmp.Or(cmp.Compare(b.count, a.count), a.first.Compare(b.first), cmp.Compare(a.evidence.Text, b.evidence.Text))
}

// telling returns the unknown errors that a component began to log as it got into trouble.
func (e *Engine) telling(it *item) (lines []model.Evidence) {
	const most = 2
	if it.cause != nil || it.problem.SignOf == "" || it.Exit != nil || it.Ended || it.origin != nil || it.isPeer {
		return nil
	}
	n := e.nodes[it.Node]
	if n == nil {
		return nil
	}
	candidates := slices.DeleteFunc(n.unknownErrors.values(), func(u *unknownError) bool {
		return u.component != it.Component && u.component != model.AllInOne || u.evidence.Text == "" ||
			u.first.Before(it.Since.Add(-loggedCauseSlack)) || u.first.After(it.Last)
	})
	slices.SortFunc(candidates, compareUnknown)
	for _, u := range candidates[:min(len(candidates), most)] {
		lines = append(lines, u.evidence)
	}
	return lines
}

// unexplained lists the unknown errors that go on to the end of their saved log.
func (e *Engine) unexplained() (all []model.RepeatedError) {
	const often, mostEachNode = 5, 5
	if e.endOfData == nil {
		return nil
	}
	for _, n := range e.sortedNodes() {
		lasting := slices.DeleteFunc(n.unknownErrors.values(), func(u *unknownError) bool {
			end, known := e.endOfData.Logs[u.evidence.Source]
			return !known || u.count < often || u.last.Sub(u.first) < effectLag || end.Sub(u.last) > time.Minute
		})
		slices.SortFunc(lasting, compareUnknown)
		for _, u := range lasting[:min(len(lasting), mostEachNode)] {
			all = append(all, model.RepeatedError{Node: n.name, Component: u.component, Since: u.first, Count: u.count, Evidence: u.evidence})
		}
	}
	return all
}
